"""Bags as numbers: tokenised once, and cut into batches that are bounded by tokens."""

import zlib
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import torch

from tailrex.data import ragged
from tailrex.data.bags import Bags
from tailrex.data.ragged import Array
from tailrex.data.tables import bytes_of, joined
from tailrex.embeddings.knowledge import Knowledge
from tailrex.kernels.windows import pack
from tailrex.nn.batch import Batch, Rows, Sentences
from tailrex.nn.scoring_batch import ScoringBatch
from tailrex.systems.settings import Preset
from tailrex.training.lexicon import tokenised
from tailrex.training.wording import states_nothing

_WORDED_AT_ONCE = 2**17
_SCORED_ON_CPU, _SCORED_ELSEWHERE = 2**19, 2**24
"""Sentences times relations in a batch. A CPU is quickest within its cache, and a GPU with few launches."""


class Dataset:
    def __init__(self, bags: Bags, knowledge: Knowledge, preset: Preset, device: torch.device) -> None:
        self.bags, self.preset, self.device = bags.compact(), preset, device
        self.knowledge, self.relations = knowledge, knowledge.relations
        self.words, self.roles, self.starts, self.marks = tokenised(
            knowledge.vocabulary, *bytes_of(self.bags.texts), self.bags.sentence, np.ascontiguousarray(self.bags.spans)
        )
        lengths = np.diff(self.starts)[self.bags.sentence]
        self.lengths = np.minimum(lengths, preset.max_length)
        self.cropped = int(np.count_nonzero(lengths > preset.max_length))

        self.entities = knowledge.number_pairs(bags.pairs)
        self.types = _types(bags.pairs, self.entities, knowledge)
        type_hashes = np.add.reduceat((self.types.ids + 1) ** 3, self.types.offsets[:-1]) if len(bags) else np.zeros(0)
        self._pair_types = type_hashes[::2] * 1_000_003 + type_hashes[1::2]
        self._paths = np.zeros(len(lengths), np.int64)
        if bags.syntax is not None:
            self._paths[:] = [zlib.crc32((path or "").encode()) for path in bags.syntax.to_pylist()]

    def __len__(self) -> int:
        return len(self.bags)

    def batch(self, pairs: Array, instances: Array, offsets: Array) -> Batch:
        sentence, preset = self.bags.sentence[instances], self.preset
        packed = pack(self.words, self.starts, sentence, self.marks[instances], preset.max_length, preset.mask_names)
        context = np.stack([np.repeat(self._pair_types[pairs], np.diff(offsets)), self._paths[instances]], axis=1)
        types = self.types.select((2 * pairs[:, None] + np.arange(2)).ravel())
        first, end = self.marks[instances].reshape(-1, 2).T
        mentioned, name_offsets = ragged.ranges(np.repeat(self.starts[sentence], 2) + first, end - first)
        names = Rows(self.words[mentioned], name_offsets)
        sentences = Sentences(*packed, context)
        kind = Batch if torch.is_grad_enabled() else ScoringBatch
        return kind(sentences, offsets, self.bags, pairs, instances, self.entities[pairs], types, names, self.device)

    @cached_property
    def states_nothing(self) -> Array:
        """[N]: whether the wording of each instance rules it out as evidence."""
        parts = np.array_split(np.arange(len(self.marks)), len(self.marks) // _WORDED_AT_ONCE + 1)
        return np.concatenate(
            [states_nothing(self.roles, self.starts, self.bags.sentence[p], self.marks[p]) for p in parts]
        )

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
        pairs = np.arange(len(self)) if pairs is None else pairs
        key = self.bags.sentence[self.bags.offsets[pairs]] if self.preset.transformer else self.bags.sizes[pairs]
        pairs = pairs[np.argsort(key, kind="stable")]
        instances, offsets = ragged.select(self.bags.offsets, pairs)
        # These keep far more than a row of scores for each sentence.
        heavy = self.preset.transformer or self.preset.aggregator == "dpen"
        scores = _SCORED_ON_CPU if self.device.type == "cpu" or heavy else _SCORED_ELSEWHERE
        sentences = min(max(scores // len(self.relations), 256), scores // 128)
        for part in ragged.cut(offsets, sentences, len(pairs)):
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


def _types(pairs: pa.Table, entities: Array, knowledge: Knowledge) -> Rows:
    """For each pair's head and tail: the types that its rows give, else those that the model knows, else type 0."""
    given, count = knowledge.type_numbers(joined(pairs["head_types"], pairs["tail_types"])), entities.size
    known = Rows(*knowledge.entity_types).select(entities.T.ravel())
    sizes = np.concatenate([np.diff(given[1]), np.diff(known.offsets), [1]])
    own = np.arange(count).reshape(2, -1).T.ravel()
    chosen = np.where(sizes[own] > 0, own, np.where(sizes[own + count] > 0, own + count, 2 * count))
    return Rows(np.concatenate([given[0], known.ids, [0]]), ragged.offsets_of(sizes)).select(chosen)
