"""The text format of NYT and GDS: two ids, two names, the relation and the sentence."""

from collections.abc import Iterator

from tailrex.formats import grids
from tailrex.formats.rows import Mention, Row, find_names
from tailrex.formats.source import Source

END = "###END###"


def is_nyt(source: Source) -> bool:
    return END.encode() in source.start or any(line.count(b"\t") >= 5 for line in source.start.splitlines()[:2])


def nyt_rows(source: Source) -> Iterator[tuple[int, Row]]:
    separator = next((sep for sep in "\t,;" if _cuts_into_columns(source, sep)), "\t")
    for at, cells in grids.delimited(source, separator):
        if at == 1 and len(cells) == 1 and cells[0].isdecimal():  # HNRE's files start with a count
            continue
        if len(cells) < 6 or cells[5] == END:  # spaces separate some or all of the columns
            cells = " ".join(cells).removesuffix(END).split(maxsplit=5)
        if len(cells) < 6:
            remedy = "Each line needs head id, tail id, head name, tail name, relation and sentence."
            raise source.error(f"this line has {len(cells)} of the 6 columns of the NYT format", remedy, at)
        source.records += 1
        head, tail, head_name, tail_name, relation, *rest = cells
        text = separator.join(rest).partition(END)[0].rstrip()
        if row := underscored_row(source, at, text, (head, head_name), (tail, tail_name), relation):
            yield at, row


def underscored_row(
    source: Source, at: int, text: str, head: tuple[str, str], tail: tuple[str, str], relation: str | None
) -> Row | None:
    """A row from two ids and names whose words are joined by underscores. Those become spaces, in the text too."""
    spans = find_names(source, at, text, head[1], tail[1])
    if spans is None:
        return None
    for name in sorted((head[1], tail[1]), key=len, reverse=True):
        text = text.replace(name, name.replace("_", " "))
    ends = zip((head, tail), spans, strict=True)
    first, second = (Mention(entity, name.replace("_", " "), span) for (entity, name), span in ends)
    return Row(text, first, second, relation)


def _cuts_into_columns(source: Source, separator: str) -> bool:
    return any(len(row) >= 6 and " " not in row[0] for _, row in grids.sample(source, separator)[:2])
