"""The public data that `general` learns from, and the relations in it."""

import json
import lzma
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from tailrex.data.documents import KINDS, Document, Entity, Mention, Relation
from tailrex.readers.document.catalogue import default_relations, other_names, plain_name, wording
from tailrex.readers.document.learning import Example

HELD_OUT = 5
"""Every fifth document of `valid` is kept for choosing, and is never trained on."""

_KINDS = dict(zip(("PER", "ORG", "LOC", "TIME", "NUM", "MISC"), KINDS, strict=True))
_SENTENCE_SETS = {"fewrel": 1.0, "tekgen": 0.7, "webred": 1.0}
"""How surely a labelled sentence states its fact. People checked all but TekGen's."""


@dataclass(frozen=True)
class Sources:
    relations: list[Relation]
    """The default ones first."""
    wordings: list[list[str]]
    """For each relation, ways to name or describe it."""
    partial: list[Example]
    """DocRED's training documents, which miss most true facts."""
    complete: list[Example]
    held_out: list[Example]
    sentences: list[Example]
    """Each has one labelled pair."""


def read_sources(folder: Path, further: Sequence[tuple[Relation, list[str]]] = ()) -> Sources:
    """`further` relations, with their other names, end the list. Every coverage is still 1."""
    records = {name: _records(folder / "docred" / f"{name}.json.xz") for name in ("train", "valid")}
    sets = {name: _records(folder / "pretraining" / f"{name}.json.xz") for name in _SENTENCE_SETS}
    with lzma.open(folder / "pretraining" / "properties.tsv.xz", "rt", encoding="utf-8") as file:
        properties = {id: rest for id, *rest in (line.rstrip("\n").split("\t") for line in file)}

    relations = default_relations()
    used = {label["r"] for each in sets.values() for row in each for label in row["labels"]}
    others = sorted((used & properties.keys()) - {relation.id for relation in relations})
    relations += [Relation(id, properties[id][0], properties[id][1]) for id in others]
    wordings = [_wordings(relation, properties.get(relation.id)) for relation in relations]
    for relation, names in further:
        relations.append(relation)
        wordings.append(_variants(relation, names, []))

    rows = {relation.id: row for row, relation in enumerate(relations)}
    train, valid = ([_example(record, rows, 1.0) for record in records[name]] for name in ("train", "valid"))
    sentences = [_example(record, rows, _SENTENCE_SETS[name]) for name in sets for record in sets[name]]
    complete = [example for row, example in enumerate(valid) if row % HELD_OUT]
    return Sources(relations, wordings, train, complete, valid[::HELD_OUT], sentences)


def _records(path: Path) -> list[dict[str, Any]]:
    return json.loads(lzma.decompress(path.read_bytes()))


def _wordings(relation: Relation, published: list[str] | None) -> list[str]:
    _, description, aliases = published or ("", "", "")
    own = [name for name in other_names().get(relation.id, []) if not name.startswith("^")]
    return _variants(relation, [*own, *filter(None, aliases.split("|")[:6])], [description])


def _variants(relation: Relation, names: list[str], descriptions: list[str]) -> list[str]:
    described = [text for text in dict.fromkeys([relation.description, *descriptions]) if text]
    names = [plain_name(relation), *names]
    return [wording(relation), *described, *names, *(f"{name}: {text}" for name in names for text in described)]


def _example(record: dict[str, Any], rows: dict[str, int], certainty: float) -> Example:
    words = [word.strip() or "-" for sentence in record["sents"] for word in sentence]
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    firsts = [0, *accumulate(map(len, record["sents"]))]
    mentions = {
        Mention(entity, *(starts[firsts[each["sent_id"]] + word] - end for end, word in enumerate(each["pos"])))
        for entity, group in enumerate(record["vertexSet"])
        for each in group
    }
    document = Document(
        record["title"],
        " ".join(words),
        [(starts[first], starts[end] - 1) for first, end in zip(firsts, firsts[1:], strict=False)],  # noqa: RUF007
        [
            Entity(str(row), group[0]["name"], (_KINDS[group[0]["type"]],) if "type" in group[0] else ())
            for row, group in enumerate(record["vertexSet"])
        ],
        sorted(mentions, key=lambda mention: (mention.start, mention.entity)),
    )
    labels = [
        (label["h"], label["t"], rows[label["r"]], truth, 1.0)
        for key, truth in (("labels", certainty), ("not_labels", 0.0))
        for label in record.get(key, ())
        if label["r"] in rows
    ]
    evidence = {(label["h"], label["t"], sentence) for label in record["labels"] for sentence in label["evidence"]}
    return Example(document, np.array(labels).reshape(-1, 5), np.ones(len(rows), np.float32), sorted(evidence))
