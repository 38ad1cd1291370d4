"""A step as a window of fixed size on arrays that a stretch of steps has on the device."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.nn.batch import Batch, Feed
from tailrex.nn.convolution import Resident
from tailrex.nn.lists import Lists
from tailrex.nn.network import Network
from tailrex.training.objectives import Step

_SPARE = 1.5

Key = tuple[Callable[[Any], Any], bool]
"""A feed, and whether it takes a step, not a batch."""


class Shape(NamedTuple):
    sentences: int
    bags: int


class Stretch:
    """What each feed gives for many steps at once, in tensors that stay where they are, as a CUDA graph needs."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._tables: dict[Key, Any] = {}

    def compute(self, step: Step) -> dict[Key, Any]:
        """The feeds that are known so far. Any thread may call it."""
        return {key: self._computed(key, step) for key in list(self._tables)}

    def move_to(self, step: Step, computed: dict[Key, Any]) -> bool:
        """True if a tensor had to grow, and so moved."""
        self._step, self._moved = step, False
        for key, tables in self._tables.items():
            self._tables[key] = _each(self._filled, computed.get(key) or self._computed(key, step), tables)
        return self._moved

    def rows(self, feed: Callable[[Any], Any], rows: Tensor, of_step: bool = False) -> list[Any]:
        if (key := (feed, of_step)) not in self._tables:
            self._tables[key] = _each(self._filled, self._computed(key, self._step))
        return [
            table._replace(bounds=table.bounds[rows]) if isinstance(table, Lists) else table.index_select(0, rows)
            for table in self._tables[key]
        ]

    def _computed(self, key: Key, step: Step) -> list[Any]:
        feed, of_step = key
        return _each(lambda array: staged(array, self.device), feed(step if of_step else step.batch))

    def _filled(self, values: Tensor, table: Tensor | None = None) -> Tensor:
        if table is None or len(table) < len(values):
            table = values.new_empty(int(_SPARE * len(values)) + 1, *values.shape[1:], device=self.device)
            self._moved = True
        table[: len(values)].copy_(values, non_blocking=True)
        return table


def _each(function: Callable[..., Tensor], *results: Sequence[Any]) -> list[Any]:
    """Apply it to the corresponding arrays in some results of one feed."""
    return [
        Lists(*map(function, *parts)) if isinstance(parts[0], Lists) else function(*parts)
        for parts in zip(*results, strict=True)
    ]


def staged(array: Array, device: torch.device) -> Tensor:
    """In memory that a GPU can copy from while the host goes on."""
    values = torch.from_numpy(np.ascontiguousarray(array))
    return values.pin_memory() if device.type == "cuda" else values


class WindowBatch(Batch):
    """It has nothing on the host, so whatever does not come through a feed fails."""

    on_host = is_lone_sentences = False
    _stretch: Stretch
    _bags: Tensor
    _sentences: Tensor

    def __init__(self, stretch: Stretch, bags: Tensor, sentences: Tensor, bag: Tensor) -> None:
        """`bags` and `sentences` are rows of the stretch."""
        vars(self).update(device=bag.device, bag=bag, _stretch=stretch, _bags=bags, _sentences=sentences)

    def __len__(self) -> int:
        return len(self._bags)

    def by_bag(self, feed: Feed) -> list[Any]:
        return self._stretch.rows(feed, self._bags)

    def by_sentence(self, feed: Feed) -> list[Any]:
        return self._stretch.rows(feed, self._sentences)


class WindowStep(Step):
    def __init__(self, stretch: Stretch, resident: Resident, numbers: Tensor, shape: Shape) -> None:
        """`resident` has every instance of the data set. `numbers` and `shape` come from `window`."""
        sentences, bag, self._bags, self._real = numbers.split([shape.sentences] * 2 + [shape.bags] * 2)
        self._stretch, self._resident, self.batch = stretch, resident, WindowBatch(stretch, self._bags, sentences, bag)

    def encode(self, network: Network) -> Tensor:
        return network.encoder(self._resident.select(*self.batch.by_sentence(_instances)))

    def by_example(self, feed: Callable[[Step], Sequence[Array]]) -> list[Tensor]:
        return self._stretch.rows(feed, self._bags, of_step=True)

    def padded(self, values: Tensor, padding: int) -> Tensor:
        return values.masked_fill(self._real == 0, padding)


def _instances(batch: Batch) -> list[Array]:
    return [batch.instances]


def window(offsets: Array, first: int, end: int) -> tuple[Shape, Array]:
    """Of some bags of a stretch, end to end: each sentence's row and bag, each bag's row and whether it is real.

    Added bags and sentences repeat the first, and the added bags share the added sentences.
    """
    own, bags = offsets[first : end + 1], end - first
    shape = Shape(bucket(int(own[-1] - own[0])), bucket(bags + 1))
    sentences = np.arange(own[0], own[-1]), np.full(added := shape.sentences - own[-1] + own[0], own[0])
    owners = ragged.owners(own), bags + np.arange(added) % (shape.bags - bags)
    rows = np.arange(first, end), np.full(shape.bags - bags, first), np.arange(shape.bags) < bags
    return shape, np.concatenate([*sentences, *owners, *rows])


def bucket(size: int) -> int:
    """Rounded up by at most a quarter, to a number with three binary digits."""
    return size + -size % (1 << max(size.bit_length() - 3, 0))
