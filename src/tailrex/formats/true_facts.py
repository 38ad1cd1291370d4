"""A table of true facts, to measure a list by."""

from dataclasses import replace

from tailrex.data.tables import PathArg
from tailrex.formats.cells import split_cell
from tailrex.formats.columns import read_rows
from tailrex.formats.graph import TRIPLE_COLUMNS, read_graph
from tailrex.formats.graphs.statements import is_rdf
from tailrex.formats.grids import NO_BREAK
from tailrex.formats.source import Source

_COLUMNS = replace(TRIPLE_COLUMNS, several=("head", "tail"), option="GOLD")


def read_true_facts(path: PathArg) -> list[tuple[list[str], str, list[str]]]:
    """Each end with all of its names. Unlike in a graph, a list in a cell names one entity in several ways."""
    if is_rdf(source := Source(path)):
        triples, entities = read_graph(path, None, values=True)
        names = {row["id"]: [row["id"], row["name"] or "", *row["aliases"]] for row in entities.to_pylist()}
        return [(names[row["head"]], row["relation"], names[row["tail"]]) for row in triples.to_pylist()]
    rows = [
        (split_cell(head, ""), relation.replace(NO_BREAK, " "), split_cell(tail, ""))
        for _, (head, relation, tail) in read_rows(source, _COLUMNS)
    ]
    source.report()
    return rows
