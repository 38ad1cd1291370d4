"""Rules between relations, mined from fully labelled documents, which fill in the labels of others."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from tailrex.readers.document.learning import Example

Body = tuple[int, ...]
"""One or two steps from a head to a tail. Step 2r follows relation r, and 2r + 1 follows it backwards."""

SURE = 0.75
_SUPPORT = 5


class Rules:
    def __init__(self, complete: Sequence[Example]) -> None:
        seen: Counter[Body] = Counter()
        held: Counter[tuple[Body, int]] = Counter()
        for example in complete:
            facts = defaultdict(list)
            for head, tail, relation in _facts(example):
                facts[head, tail].append(relation)
            for head, tail, body in set(_paths(example)):
                seen[body] += 1
                held.update((body, relation) for relation in facts[head, tail])
        self._heads: dict[Body, list[tuple[int, float]]] = defaultdict(list)
        for (body, relation), count in held.items():
            if count >= _SUPPORT:
                self._heads[body].append((relation, count / (seen[body] + 0.5)))

    def complete(self, example: Example, doubt: float = SURE) -> Example:
        """With the facts that surely follow. Those that follow with a confidence from `doubt` become unknown."""
        follows: dict[tuple[int, ...], float] = defaultdict(float)
        for head, tail, body in _paths(example):
            for relation, confidence in self._heads.get(body, ()):
                follows[head, tail, relation] = max(follows[head, tail, relation], confidence)
        given = set(map(tuple, example.labels[:, :3].astype(int).tolist()))
        rows = [
            (*cell, confidence, 1.0) if confidence >= SURE else (*cell, 0.0, 0.0)
            for cell, confidence in follows.items()
            if confidence >= doubt and cell not in given
        ]
        return example._replace(labels=np.concatenate([example.labels, np.array(rows).reshape(-1, 5)]))


def _facts(example: Example) -> list[list[int]]:
    return example.labels[example.labels[:, 3] > 0.9, :3].astype(int).tolist()


def _paths(example: Example) -> Iterator[tuple[int, int, Body]]:
    steps = defaultdict(list)
    for head, tail, relation in _facts(example):
        steps[head].append((tail, 2 * relation))
        steps[tail].append((head, 2 * relation + 1))
    for start, firsts in steps.items():
        for middle, first in firsts:
            yield start, middle, (first,)
            yield from ((start, end, (first, second)) for end, second in steps[middle] if end != start)
