"""From the tagger's scores for tokens to mentions."""

from collections.abc import Sequence

import numpy as np

from tailrex.data.documents import KINDS, Document
from tailrex.data.ragged import Array
from tailrex.readers.document.batch import Batch
from tailrex.readers.document.encoders import Encoder
from tailrex.readers.document.inference import map_passages
from tailrex.readers.document.network import Network
from tailrex.readers.document.passages import Passage, split_passages

Tagged = tuple[int, int, str]
"""A span of a text, and one of `KINDS`."""


def tag_documents(network: Network, encoder: Encoder, documents: Sequence[Document]) -> list[list[Tagged]]:
    def work(batch: Batch) -> list[Array]:
        return list(network.tag(batch)[:, 1:].float().softmax(-1).cpu().numpy())

    split = split_passages(encoder, documents, for_pairs=False)
    chances = iter(map_passages(work, [each for own in split for each in own], encoder.ends, network.encoder.device))
    return [
        [span for passage in own for span in _spans(document.text, passage, next(chances)[: len(passage.ids)])]
        for document, own in zip(documents, split, strict=True)
    ]


def _spans(text: str, passage: Passage, chances: Array) -> list[Tagged]:
    """`chances` is [tokens, TAGS]. A word is never cut, and a mention has the kind that its tokens favour in all."""
    begins, insides = chances[:, 1::2], chances[:, 2::2]
    inside, opens = (chances[:, 0] < 0.5).tolist(), (begins.sum(1) > insides.sum(1)).tolist()
    sentence_starts = (np.diff(passage.sentences, prepend=-1) > 0).tolist()
    offsets = passage.offsets.tolist()
    runs: list[list[int]] = []
    for token, (start, _) in enumerate(offsets):
        follows = bool(runs) and runs[-1][1] == token and not sentence_starts[token]
        same_word = start > 0 and text[start - 1 : start + 1].isalnum()
        if follows and (same_word or (inside[token] and not opens[token])):
            runs[-1][1] += 1
        elif inside[token] and not same_word:
            runs.append([token, token + 1])
    votes = begins + insides
    spans = []
    for first, end in runs:
        start, stop = offsets[first][0], offsets[end - 1][1]
        if any(map(str.isalnum, name := text[start:stop])):
            spans.append((stop - len(name.lstrip()), stop, KINDS[votes[first:end].sum(0).argmax()]))
    return spans
