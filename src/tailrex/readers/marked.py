"""Marked pairs as documents, and the pairs of documents as bags."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
import pyarrow as pa

from tailrex.data import ragged
from tailrex.data.bags import NO_FACTS, Bags
from tailrex.data.documents import Document, Entity, Mention, Span
from tailrex.data.ragged import Array
from tailrex.data.tables import PAIRS, positions
from tailrex.formats.rows import closest

_AT_ONCE = 2**12


def marked_documents(bags: Bags, entities: pa.Table) -> Iterator[Document]:
    """One for each instance, with its head and then its tail. An end without types has those of `entities`."""
    sides = [_ends(bags.pairs, side, entities) for side in ("head", "tail")]
    owners = ragged.owners(bags.offsets)
    for first in range(0, len(owners), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        texts, names = (column.take(bags.sentence[part]).to_pylist() for column in (bags.texts, bags.documents))
        for pair, text, name, spans in zip(owners[part], texts, names, bags.spans[part].tolist(), strict=True):
            mentions = sorted([Mention(0, *spans[:2]), Mention(1, *spans[2:])], key=lambda mention: mention.start)
            yield Document(name or "", text, [(0, len(text))], [side[pair] for side in sides], mentions)


def _ends(pairs: pa.Table, side: str, entities: pa.Table) -> list[Entity]:
    rows = positions(pairs[side], entities["id"]) if len(entities) else np.full(len(pairs), -1)
    listed = entities["types"].take(pa.array(rows, mask=rows < 0))
    columns = (column.to_pylist() for column in (pairs[side], pairs[f"{side}_name"], pairs[f"{side}_types"], listed))
    return [Entity(id, name, tuple(own or other or ())) for id, name, own, other in zip(*columns, strict=True)]


def sentence_bags(document: Document) -> tuple[Bags, Sequence[tuple[int, int]], Array]:
    """A bag for every two entities that share a sentence, those entities, and each instance's sentence and spans."""
    spans: dict[int, dict[int, list[Span]]] = defaultdict(lambda: defaultdict(list))
    starts = np.array([start for start, _ in document.sentences], np.int64)
    for entity, start, end in document.mentions:
        spans[int(np.searchsorted(starts, start, "right")) - 1][entity].append((start, end))
    found = defaultdict(list)
    for sentence, named in spans.items():
        for head, tail in permutations(named, 2):
            if nearest := closest(named[head], named[tail]):
                found[head, tail].append((sentence, *nearest[0], *nearest[1]))
    instances = np.array([row for rows in found.values() for row in rows], np.int64).reshape(-1, 5)
    ends = [(document.entities[head], document.entities[tail]) for head, tail in found]
    cells = [[getattr(pair[side], field) for pair in ends] for field in ("id", "name", "types") for side in (0, 1)]
    bags = Bags(
        pairs=pa.table(cells, schema=PAIRS),
        offsets=ragged.offsets_of(np.array([len(rows) for rows in found.values()], np.int64)),
        sentence=instances[:, 0],
        spans=(instances[:, 1:] - starts[instances[:, :1]]).astype(np.int32),
        texts=pa.array([document.text[start:end] for start, end in document.sentences], pa.large_string()),
        documents=pa.repeat(document.id, len(starts)),
        facts=NO_FACTS,
    )
    return bags, list(found), instances
