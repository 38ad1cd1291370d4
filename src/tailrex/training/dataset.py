"""Bags as numbers: tokenised once, and cut into batches that are bounded by tokens."""

import zlib
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch

from tailrex.data import ragged
from tailrex.data.bags import Bags
from tailrex.data.ragged import Array
from tailrex.embeddings.knowledge import Knowledge
from tailrex.kernels.batches import choose_types, of_instances, of_pairs
from tailrex.kernels.windows import pack
from tailrex.nn.batch import Batch, Rows, Sentences
from tailrex.systems.settings import Preset
from tailrex.training.lexicon import tokenised
from tailrex.training.wording import states_nothing

_NO_TYPES = np.zeros(0, np.int64), np.zeros(1, np.int64)
_SCORED_ON_CPU, _SCORED_ELSEWHERE = 2**19, 2**24
"""Sentences times relations in a batch. A CPU is quickest within its cache, and a GPU with few launches."""


class Dataset:
    def __init__(self, bags: Bags, knowledge: Knowledge, preset: Preset, device: torch.device) -> None:
        self.bags, self.preset, self.device = bags.compact(), preset, device
        self.knowledge, self.relations = knowledge, knowledge.relations
        bags = self.bags
        read = tokenised(knowledge.vocabulary, *bags.text_bytes(), bags.sentence, np.ascontiguousarray(bags.spans))
        self.words, self.roles, self.starts, self.marks = read
        self.entities = knowledge.number_ends(*bags.id_bytes())
        given = _NO_TYPES if (names := bags.given_types()) is None else knowledge.type_numbers(names)
        known = knowledge.entity_types
        types, offsets, self._type_hashes = choose_types(given[0], given[1], known[0], known[1], self.entities)
        self.types = Rows(types, offsets)
        """For each pair's head and tail: the types that its rows give, else those that the model knows, else type 0."""
        self._paths = None
        if bags.syntax is not None:
            self._paths = np.array([zlib.crc32((path or "").encode()) for path in bags.syntax.to_pylist()], np.int64)

    def __len__(self) -> int:
        return len(self.bags)

    @cached_property
    def lengths(self) -> Array:
        """[N]: the tokens of each instance that a batch keeps."""
        return np.minimum(np.diff(self.starts)[self.bags.sentence], self.preset.max_length)

    @property
    def cropped(self) -> int:
        """How many instances lose tokens."""
        if len(self.words) <= self.preset.max_length:
            return 0
        return int(np.count_nonzero(np.diff(self.starts)[self.bags.sentence] > self.preset.max_length))

    def batch(self, pairs: Array, instances: Array, offsets: Array) -> Batch:
        words, starts, preset = self.words, self.starts, self.preset
        sentence, marks, *names = of_instances(instances, words, starts, self.bags.sentence, self.marks)
        entities, *types, context = of_pairs(pairs, offsets, self.entities, *self.types, self._type_hashes)
        if self._paths is not None:
            context[:, 1] = self._paths[instances]
        sentences = Sentences(*pack(words, starts, sentence, marks, preset.max_length, preset.mask_names), context)
        return Batch(sentences, offsets, self.bags, pairs, instances, entities, Rows(*types), Rows(*names), self.device)

    @cached_property
    def states_nothing(self) -> Array:
        """[N]: whether the wording of each instance rules it out as evidence."""
        return states_nothing(self.roles, self.starts, self.bags.sentence, self.marks)

    def stating_shares(self) -> Array:
        """[P]: the share of each bag's sentences whose wording could state a fact."""
        return np.add.reduceat(~self.states_nothing, self.bags.offsets[:-1], dtype=int) / self.bags.sizes

    @cached_property
    def both_ways(self) -> "Dataset":
        return Dataset(self.bags.both_ways(), self.knowledge, self.preset, self.device)

    @cached_property
    def is_both_ways(self) -> bool:
        """Whether its second half reverses its first, as that of a corpus's candidates does."""
        return len(self) % 2 == 0 and _same(self.bags.select(np.arange(len(self) // 2)).both_ways(), self.bags)

    def scoring_batches(self, pairs: Array | None = None, with_reverses: bool = False) -> Iterator[Batch]:
        """Whole bags. Those of one size are scored together, or for a transformer those that share a sentence.

        `with_reverses` takes pairs of the first half of a data set that goes both ways, and follows them with theirs.
        """
        if pairs is None and len(self) == 1:
            yield self.batch(np.arange(1), np.arange(len(self.marks)), self.bags.offsets)
            return
        pairs = np.arange(len(self)) if pairs is None else pairs
        key = self.bags.sentence[self.bags.offsets[pairs]] if self.preset.transformer else self.bags.sizes[pairs]
        pairs = pairs[np.argsort(key, kind="stable")]
        instances, offsets = ragged.select(self.bags.offsets, pairs)
        # These keep far more than a row of scores for each sentence.
        heavy = self.preset.transformer or self.preset.aggregator == "dpen"
        scores = _SCORED_ON_CPU if self.device.type == "cpu" or heavy else _SCORED_ELSEWHERE
        sentences = min(max(scores // len(self.relations), 256), scores // 128)
        # A bag's clues outweigh a sentence, and glibc unmaps a worker's memory beyond 64 MB after every batch.
        is_joint_on_cpu = self.preset.aggregator == "joint" and self.device.type == "cpu" and not heavy
        bags = sentences // (6 if with_reverses else 3) if is_joint_on_cpu else len(pairs)
        for part in ragged.cut(offsets, sentences, bags):
            if with_reverses:
                both = np.append(pairs[part], pairs[part] + len(self) // 2)
                yield self.batch(both, *ragged.select(self.bags.offsets, both))
            else:
                yield self.part(pairs, instances, offsets, part)

    def part(self, pairs: Array, instances: Array, offsets: Array, part: slice) -> Batch:
        start, end = offsets[part.start], offsets[part.stop]
        return self.batch(pairs[part], instances[start:end], offsets[part.start : part.stop + 1] - start)


def _same(first: Bags, second: Bags) -> bool:
    arrays = (np.array_equal(getattr(first, name), getattr(second, name)) for name in ("offsets", "sentence", "spans"))
    return all(arrays) and first.pairs.equals(second.pairs)
