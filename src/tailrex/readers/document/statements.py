"""From a batch's scores to statements with their evidence."""

from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tailrex.data.documents import Document, Evidence
from tailrex.data.ragged import Array
from tailrex.readers.document.batch import Batch
from tailrex.readers.document.network import Network
from tailrex.readers.document.passages import Passage
from tailrex.readers.document.relations import relation_logits

_CLEARLY_BETTER = 0.2
"""A passage runs from one mention to the other, and on to a sentence that is so much surer evidence."""


class Scored(NamedTuple):
    """N facts of one passage."""

    cells: Array
    """[N, 3]: head and tail, as rows of the passage's entities, and relation."""
    scores: Array
    sentences: Array
    """[N, S]: how surely each sentence is evidence."""


def score_batch(network: Network, vectors: Tensor, min_score: float, batch: Batch) -> list[Scored]:
    tokens, pairs = network(batch)
    scores = relation_logits(pairs.both_ways, vectors).sigmoid()
    cells = ((scores >= min_score) & pairs.real[..., None]).nonzero()
    chosen, pair = cells[:, :3].unique(dim=0, return_inverse=True) if len(cells) else (cells[:, :3], cells[:, 0])
    sentences = network.evidence(tokens, pairs, chosen.T).float().sigmoid()[pair]
    sizes = torch.bincount(cells[:, 0], minlength=len(scores)).tolist()
    parts = (each.cpu().split(sizes) for each in (cells[:, 1:], scores[tuple(cells.T)], sentences))
    return [Scored(*(part.numpy() for part in own)) for own in zip(*parts, strict=True)]


class EvidenceFinder:
    def __init__(self, document: Document, passage: Passage) -> None:
        self._document, self._sentences, rows = document, np.unique(passage.sentences).tolist(), passage.sentence_rows
        self._mentions: list[list[tuple[int, int, int]]] = [[] for _ in passage.entities]
        for entity, token, _, row in passage.mentions.tolist():
            self._mentions[entity].append((int(rows[token]), token, row))

    def __call__(self, head: int, tail: int, sentences: Array, score: float) -> Evidence:
        """The sentences that the network chose, and the two mentions that lie best within them."""
        chances = sentences.tolist()

        def fit(pair: tuple[tuple[int, int, int], ...]) -> float:
            (one, start, _), (other, end, _) = pair
            return chances[one] + chances[other] + 0.3 * (one == other) - abs(start - end) / 1000

        ends = max(product(self._mentions[head], self._mentions[tail]), key=fit)
        chosen = sorted(
            self._sentences[row] for row in {*np.flatnonzero(sentences >= 0.5).tolist(), *(e[0] for e in ends)}
        )
        head_span, tail_span = (self._document.mentions[row][1:] for *_, row in ends)
        shown = [self._sentences[row] for row in (ends[0][0], ends[1][0])]
        if max(chances[ends[0][0]], chances[ends[1][0]]) < max(chances) - _CLEARLY_BETTER:
            shown.append(self._sentences[int(sentences.argmax())])
        start, end = self._document.sentences[min(shown)][0], self._document.sentences[max(shown)][1]
        passage = min(start, head_span[0], tail_span[0]), max(end, head_span[1], tail_span[1])
        return Evidence(passage, head_span, tail_span, tuple(chosen), score)
