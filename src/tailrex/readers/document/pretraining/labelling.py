"""A network's scores for whole documents: to store as labels, and to measure it by."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from tailrex.data import ragged
from tailrex.data.documents import KINDS, Document, Entity, Mention
from tailrex.data.ragged import Array
from tailrex.readers.document.batch import Batch
from tailrex.readers.document.catalogue import default_relations
from tailrex.readers.document.encoders import Encoder
from tailrex.readers.document.inference import map_passages
from tailrex.readers.document.learning import Example
from tailrex.readers.document.network import Network
from tailrex.readers.document.passages import split_passages
from tailrex.readers.document.relations import relation_logits
from tailrex.readers.document.tagging import tag_documents

Scores = dict[tuple[int, int, int], float]
"""By head, tail and relation."""

_LEAST = 0.02


def score_documents(network: Network, encoder: Encoder, documents: Sequence[Document]) -> list[Scores]:
    def work(batch: Batch) -> list[tuple[Array, Array]]:
        pairs = network(batch)[1]
        scores = relation_logits(pairs.both_ways, vectors).sigmoid() * pairs.real[..., None]
        cells = (scores > _LEAST).nonzero()
        found, values = cells.cpu().numpy(), scores[tuple(cells.T)].cpu().numpy()
        cuts = np.searchsorted(found[:, 0], np.arange(1, len(scores)))
        return list(zip(np.split(found[:, 1:], cuts), np.split(values, cuts), strict=True))

    with torch.no_grad():
        vectors = network.relations.known()
    split = split_passages(encoder, documents)
    results = iter(map_passages(work, [each for own in split for each in own], encoder.ends, vectors.device))
    scored: list[Scores] = [{} for _ in documents]
    for scores, own in zip(scored, split, strict=True):
        for passage in own:
            cells, values = next(results)
            cells[:, :2] = passage.entities[cells[:, :2]]
            for (head, tail, relation), value in zip(cells.tolist(), values.tolist(), strict=True):
                scores[head, tail, relation] = max(value, scores.get((head, tail, relation), 0))
    return scored


def best_f1(scored: Sequence[Scores], examples: Sequence[Example]) -> tuple[float, float]:
    """Over the default relations: the best F1 of any threshold, and the middle of the thresholds that come close."""
    listed, count = [], len(default_relations())
    for scores, example in zip(scored, examples, strict=True):
        true = set(map(tuple, example.labels[:, :3].astype(int).tolist()))
        listed += [(score, cell in true) for cell, score in scores.items() if cell[2] < count]
    ranked, right = np.array(sorted(listed, reverse=True) or [(0.5, False)]).T
    f1 = 2 * right.cumsum() / (np.arange(1, len(right) + 1) + sum(len(each.labels) for each in examples))
    return float(f1.max()), float(np.median(ranked[f1 >= f1.max() - 0.004]))


def find_further_mentions(network: Network, encoder: Encoder, documents: Sequence[Document]) -> list[Array]:
    """For each document, [N, 3]: the start, the end and the kind of each mention that the tagger finds."""
    found = tag_documents(network, encoder, documents)
    return [np.array([(*span, KINDS.index(kind)) for *span, kind in own], np.int64).reshape(-1, 3) for own in found]


def with_mentions(document: Document, tagged: Array) -> Document:
    """Tagged spans give the document's own mentions their kinds, or become entities where they overlap none."""
    entities, mentions = list(document.entities), list(document.mentions)
    named = {document.text[start:end]: entity for entity, start, end in mentions}
    for start, end, kind in tagged.tolist():
        overlapped = [each.entity for each in document.mentions if each.start < end and start < each.end]
        for entity in overlapped:
            entities[entity] = entities[entity]._replace(types=(KINDS[kind],))
        if not overlapped:
            name = document.text[start:end]
            if (entity := named.setdefault(name, len(entities))) == len(entities):
                entities.append(Entity(str(entity), name, (KINDS[kind],)))
            mentions.append(Mention(entity, start, end))
    return replace(document, entities=entities, mentions=sorted(mentions, key=lambda mention: mention.start))


def as_rows(scores: Scores) -> Array:
    """[K, 4], with the score in thousandths."""
    return np.array([(*cell, round(1000 * score)) for cell, score in scores.items()], np.int64).reshape(-1, 4)


def as_scores(rows: Array) -> Scores:
    return {(head, tail, relation): score / 1000 for head, tail, relation, score in rows.tolist()}


def save_lists(path: Path, **lists: Sequence[Array]) -> None:
    """Each list holds an array of small whole numbers for each document. The file appears whole or not at all."""
    arrays = {name: np.concatenate(each).T.astype(np.int16, order="C") for name, each in lists.items()}
    sizes = {f"{name}_sizes": np.array(list(map(len, each))) for name, each in lists.items()}
    np.savez_compressed(unfinished := path.with_suffix(".part.npz"), allow_pickle=False, **arrays, **sizes)
    unfinished.replace(path)


def load_list(path: Path, name: str) -> list[Array]:
    with np.load(path) as file:
        return np.split(file[name].T.astype(np.int64), ragged.offsets_of(file[f"{name}_sizes"])[1:-1])
