"""The CNN and PCNN sentence encoders (Zeng et al. 2014, 2015)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data.ragged import Array
from tailrex.kernels import layout, piecewise
from tailrex.kernels.gpu import uses_triton
from tailrex.kernels.piecewise import WINDOW
from tailrex.kernels.threads import share_threads
from tailrex.kernels.windows import renumber
from tailrex.nn.batch import Sentences
from tailrex.nn.devices import has_bfloat16
from tailrex.nn.tape import Gradient, Node, SomeRows, Tape
from tailrex.nn.tokens import TokenEmbedding, plain_segment_max

_FEW_TOKENS = 256


class Resident(NamedTuple):
    """Sentences on a device, as the Triton kernels read them."""

    words: Tensor
    rows: Tensor
    """[S, 4]: each one's offset into `words`, length and anchors."""

    @classmethod
    def of(cls, words: Array, offsets: Array, anchors: Array, device: torch.device) -> "Resident":
        rows = np.column_stack([offsets[:-1], np.diff(offsets) - 2, anchors])
        return cls(torch.from_numpy(words).to(device), torch.from_numpy(rows).to(device))

    def select(self, rows: Tensor) -> "Resident":
        return Resident(self.words, self.rows.index_select(0, rows))


class Convolution(nn.Module):
    """A window of three, ReLU, and one maximum per filter and segment: 1 segment for CNN, 3 for PCNN."""

    def __init__(self, tokens: TokenEmbedding, filters: int, segments: int) -> None:
        super().__init__()
        self.tokens, self.segments, self.size = tokens, segments, filters * segments
        self.window = nn.Linear(WINDOW * tokens.size, filters)
        self._frozen: tuple[Array, Array, Array] | None = None

    def train(self, mode: bool = True) -> "Convolution":
        self._frozen = None
        return super().train(mode)

    def forward(self, sentences: Sentences | Resident) -> Tensor:
        """[S, size]."""
        device = self.window.weight.device
        if isinstance(sentences, Resident):
            return self._in_triton(sentences, half=self.training and device.type == "cuda" and has_bfloat16(device))
        if uses_triton(device):
            return self(Resident.of(sentences.words, sentences.offsets, sentences.anchors, device))
        if device.type != "cpu":
            return self.plain(sentences)
        if self.training or torch.is_grad_enabled():
            tape = Tape()
            return tape.tensors(self.recorded(tape, sentences))[0]
        vectors, weight, places = self._frozen_tables()
        rest = sentences.offsets, sentences.anchors, self.segments, self.size // self.segments
        if len(sentences.words) <= _FEW_TOKENS:
            return torch.from_numpy(piecewise.forward_few(vectors, weight, places, sentences.words, *rest))
        share_threads()
        distinct, words = renumber(sentences.words, len(vectors))
        best, _ = piecewise.forward(vectors, distinct, weight, places, words, *rest)
        return torch.from_numpy(best.reshape(len(best), -1))

    def recorded(self, tape: Tape, sentences: Sentences) -> Node:
        parameters = [tape.given(each) for each in self._parameters_in_order()]
        vectors, places, weight, bias = (each.values for each in parameters)
        distinct, words = renumber(sentences.words, len(vectors))
        tables, tokens = layout.forward_tables(places, weight, bias), (words, sentences.offsets, sentences.anchors)
        best, winners = piecewise.forward(vectors, distinct, *tables, *tokens, self.segments, len(weight))

        def backward(gradient: Array) -> list[Gradient]:
            slopes = gradient.reshape(winners.shape)
            tables, shares = layout.backward_tables(vectors, distinct, places, weight, share_threads())
            piecewise.backward(slopes, winners, *tables, *tokens, *shares)
            d_vectors, *others = layout.gradients(shares, vectors.shape[1], places.shape[2])
            return [SomeRows(distinct, d_vectors), *others]

        return tape.step(best.reshape(len(best), -1), parameters, backward)

    def _parameters_in_order(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return self.tokens.words.weight, self.tokens.places, self.window.weight, self.window.bias

    def _frozen_tables(self) -> tuple[Array, Array, Array]:
        """Every word's vector, and the filters as the kernel takes them. They hold until the mode is next set."""
        if (frozen := self._frozen) is None:
            vectors, places, weight, bias = map(Tensor.numpy, self._parameters_in_order())
            frozen = self._frozen = vectors, *layout.forward_tables(places, weight, bias)
        return frozen

    def _in_triton(self, sentences: Resident, half: bool) -> Tensor:
        from tailrex.kernels.gpu.piecewise import Pooling

        return Pooling.apply(*self._parameters_in_order(), *sentences, self.segments, half)

    def plain(self, sentences: Sentences) -> Tensor:
        """The same in dense PyTorch: the path of every device but the CPU."""
        inputs = functional.pad(self.tokens(sentences), (0, 0, 1, 1))
        windows = torch.cat([inputs[:-2], inputs[1:-1], inputs[2:]], dim=1)
        return plain_segment_max(self.window(windows).relu(), sentences, self.segments)
