"""Training texts that are made of unrelated pieces.

In DocRED a place nearly always lies in whatever country its paragraph names. In other text it does not, and only
neighbours that have nothing to do with each other teach that.
"""

from collections.abc import Sequence

import numpy as np

from tailrex.data.documents import Document, Mention
from tailrex.readers.document.excerpts import cut
from tailrex.readers.document.learning import Example
from tailrex.readers.document.pretraining.steps import Draw


def joined(draw: Draw, rng: np.random.Generator, counts: Sequence[int] = (1, 1, 1, 2, 3)) -> Example:
    """As many texts in a row as one of `counts` says."""
    first, *others = (draw(rng) for _ in range(rng.choice(counts)))
    for origin, second in enumerate(others, 1):
        one, two = first.document, second.document
        if {each.name for each in one.entities} & {each.name for each in two.entities}:
            continue
        shift, count = len(one.text) + 1, len(one.entities)
        document = Document(
            one.id,
            f"{one.text} {two.text}",
            [*one.sentences, *((start + shift, end + shift) for start, end in two.sentences)],
            [*one.entities, *two.entities],
            [*one.mentions, *(Mention(row + count, start + shift, end + shift) for row, start, end in two.mentions)],
        )
        labels = np.concatenate([first.labels, second.labels + np.array([count, count, 0, 0, 0])])
        evidence = [(head + count, tail + count, row + len(one.sentences)) for head, tail, row in second.evidence]
        origins = [*(first.origins or [0] * count), *[origin] * len(two.entities)]
        coverage = np.minimum(first.coverage, second.coverage)
        first = Example(document, labels, coverage, [*first.evidence, *evidence], origins)
    return first


def piece_of(draw: Draw, rng: np.random.Generator) -> Example:
    """One or two sentences of a document. A fact that may rest on the others becomes unknown."""
    example = draw(rng)
    document, first = example.document, int(rng.integers(len(example.document.sentences)))
    sentences = document.sentences[first : first + int(rng.integers(1, 3))]
    mentions = [each for each in document.mentions if sentences[0][0] <= each.start < sentences[-1][1]]
    rows = {entity: row for row, entity in enumerate(dict.fromkeys(each.entity for each in mentions))}
    elsewhere = {(head, tail) for head, tail, row in example.evidence if not first <= row < first + len(sentences)}
    labels = [
        (rows[head], rows[tail], relation, *((0, 0) if (head, tail) in elsewhere else certainty))
        for head, tail, relation, *certainty in example.labels.tolist()
        if head in rows and tail in rows
    ]
    return Example(cut(document, sentences, mentions), np.array(labels, float).reshape(-1, 5), example.coverage)
