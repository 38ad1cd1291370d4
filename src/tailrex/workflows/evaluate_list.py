"""Measure a file of facts against a table of true ones, and find where each miss was lost."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa

from tailrex.data.tables import ENTITIES, PathArg
from tailrex.errors import InputError
from tailrex.evaluation.lists import ListEvaluation, Names, Triple, evaluate_facts
from tailrex.formats.documents import read_documents
from tailrex.formats.facts import read_facts
from tailrex.formats.graph import read_entities, read_graph
from tailrex.formats.relations import read_relations
from tailrex.formats.true_facts import read_true_facts
from tailrex.progress import log
from tailrex.readers.document.catalogue import default_relations
from tailrex.shards.workspace import workspace
from tailrex.text.graph_values import normal_value
from tailrex.text.spelling import plain_words
from tailrex.text.stored import documents_of
from tailrex.urls import locate
from tailrex.workflows import reading
from tailrex.workflows.hub import GENERAL
from tailrex.workflows.load import load
from tailrex.workflows.model import Search
from tailrex.workflows.reader_model import ReaderModel
from tailrex.workflows.run import ENTITIES_FOUND

_TWO_WAYS = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{4}")


def evaluate_list(
    facts: PathArg | pa.Table,
    gold: PathArg,
    *,
    entities: PathArg | None = None,
    kg: PathArg | None = None,
    relations: PathArg | None = None,
    corpus: PathArg | None = None,
    ner: str | None = None,
    device: str = "auto",
) -> ListEvaluation:
    """`entities` gives further names, `kg` the facts that do not count, and `relations` those that are symmetric.

    With `corpus`, the mentions are found again, which tells the stage of every miss.
    """
    triples, table = read_graph(kg, entities, values=True)
    names = _Naming(table)
    if not (true := [Triple(names(*head), relation, names(*tail)) for head, relation, tail in read_true_facts(gold)]):
        raise InputError("it holds no fact", "Give a table of head, relation and tail.", file=gold)
    if unread := [name for fact in true for name in fact.tail if _TWO_WAYS.fullmatch(name)]:
        log.warning(
            "true facts whose date reads two ways, such as %s: %d. Write it as 1999-12-31.", unread[0], len(unread)
        )
    symmetric = {relation.id for relation in default_relations() if relation.symmetric}
    symmetric |= {row["id"] for row in (read_relations(relations).to_pylist() if relations else ()) if row["symmetric"]}
    folder = None if isinstance(facts, pa.Table) or not isinstance(file := locate(facts), Path) else file.parent
    if corpus is None:
        stage_of = _by_run(folder, names)
    else:
        search = Search(triples, table, entities is not None, ner=ner, device=device)
        stage_of = partial(_stage, _places(corpus, folder, search, names, true))
    known = (Triple(names(row["head"]), row["relation"], names(row["tail"])) for row in triples.to_pylist())
    return evaluate_facts(names.triples(facts), true, known, symmetric, stage_of)


class _Naming:
    def __init__(self, entities: pa.Table) -> None:
        self._others = {row["id"]: (row["name"], *row["aliases"]) for row in entities.to_pylist()}

    def __call__(self, *names: str | None) -> Names:
        """With the further names of any that is an id."""
        given = [each for name in filter(None, names) for each in (name, *self._others.get(name, ()))]
        return frozenset(map(_comparable, filter(None, given)))

    def triples(self, facts: PathArg | pa.Table) -> Iterator[Triple]:
        for fact in read_facts(facts):
            yield Triple(self(fact["head"], fact["head_name"]), fact["relation"], self(fact["tail"], fact["tail_name"]))


@lru_cache(1 << 16)
def _comparable(name: str) -> str:
    """A value in normal form, and any other name without case, punctuation or a legal form."""
    return normal_value(name) or "".join(plain_words(name)) or name


def _by_run(folder: Path | None, names: _Naming) -> Callable[[Triple], str]:
    """What the other files of a run tell, if the list lies among them."""
    is_run = folder is not None and (folder / ENTITIES_FOUND).is_file() and (folder / "suggested.jsonl").is_file()
    found = read_entities(folder / ENTITIES_FOUND) if folder and is_run else ENTITIES.empty_table()
    named = frozenset().union(*(names(row["id"], row["name"], *row["aliases"]) for row in found.to_pylist()))
    suggested = defaultdict(list)
    for fact in names.triples(folder / "suggested.jsonl") if folder and is_run else ():
        for head in fact.head:
            suggested[head].append(fact.tail)

    def stage_of(fact: Triple) -> str:
        if any(fact.tail & tail for head in fact.head for tail in suggested[head]):
            return "scored_too_low"
        # That table has no dates or numbers.
        ends = [end for end in (fact.head, fact.tail) if not any(name[0].isdigit() for name in end)]
        return "name_not_found" if is_run and not all(end & named for end in ends) else "undetermined"

    return stage_of


def _places(
    corpus: PathArg, folder: Path | None, search: Search, names: _Naming, true: Iterable[Triple]
) -> dict[str, list[int]]:
    """Where each name of a true fact is mentioned: the document's number in the upper half, and the offset."""
    own = load(folder / "model", search.device) if folder and (folder / "model" / "memory.json").is_file() else None
    model = own or load(GENERAL, search.device)
    assert isinstance(model, ReaderModel)
    wanted, places = frozenset().union(*(fact.head | fact.tail for fact in true)), defaultdict(list)
    with workspace() as space:
        pieces = reading.store_pieces(read_documents(corpus, mentions=True), space)
        found = reading.find_mentions(model.prepared(search), pieces, search, space)
        for number, document in enumerate(each for table in found for each in documents_of(table)):
            called = [names(entity.id, entity.name) for entity in document.entities]
            for entity, start, end in document.mentions:
                for name in (called[entity] | names(document.text[start:end])) & wanted:
                    places[name].append(number << 32 | start)
    return places


def _stage(places: dict[str, list[int]], fact: Triple) -> str:
    heads, tails = (sorted(at for name in end for at in places.get(name, ())) for end in (fact.head, fact.tail))
    if not heads or not tails:
        return "name_not_found"
    near = (bisect_left(tails, at + reading.PASSAGE) - bisect_left(tails, at - reading.PASSAGE) for at in heads)
    return "scored_too_low" if any(near) else "never_paired"
