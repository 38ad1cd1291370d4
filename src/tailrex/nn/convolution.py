"""The CNN and PCNN sentence encoders (Zeng et al. 2014, 2015)."""

from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data.ragged import Array
from tailrex.kernels import piecewise
from tailrex.kernels.gpu import uses_triton
from tailrex.kernels.piecewise import WINDOW
from tailrex.kernels.simd import LANES, whole_blocks
from tailrex.kernels.threads import share_threads
from tailrex.kernels.windows import renumber
from tailrex.nn.batch import Sentences
from tailrex.nn.devices import has_bfloat16
from tailrex.nn.tokens import TokenEmbedding, segment_max

Tables = tuple[Array, Array]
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
        training = self.training or torch.is_grad_enabled()
        if not training and len(sentences.words) <= _FEW_TOKENS:
            tokens = sentences.words, sentences.offsets, sentences.anchors
            filters = self.size // self.segments
            return torch.from_numpy(piecewise.forward_few(*self._frozen_tables(), *tokens, self.segments, filters))
        distinct, words = renumber(sentences.words, self.tokens.words.num_embeddings)
        vectors, sentences = self.tokens.words(torch.from_numpy(distinct)), replace(sentences, words=words)
        if training:
            parameters = self.tokens.places, self.window.weight, self.window.bias
            return _Fused.apply(vectors, *parameters, sentences, self.segments)
        return _pool(vectors, self._frozen_tables()[1:], sentences, self.segments, self.window.out_features)[0]

    def _frozen_tables(self) -> tuple[Array, Array, Array]:
        """Every word's vector, and `_tables`. They hold until the mode is next set."""
        if (frozen := self._frozen) is None:
            tables = _tables(self.tokens.places, self.window.weight, self.window.bias)
            frozen = self._frozen = self.tokens.words.weight.detach().numpy(), *tables
        return frozen

    def _in_triton(self, sentences: Resident, half: bool) -> Tensor:
        from tailrex.kernels.gpu.piecewise import Pooling

        parameters = self.tokens.words.weight, self.tokens.places, self.window.weight, self.window.bias
        return Pooling.apply(*parameters, *sentences, self.segments, half)

    def plain(self, sentences: Sentences) -> Tensor:
        """The same in dense PyTorch: the path of every device but the CPU."""
        inputs = functional.pad(self.tokens(sentences), (0, 0, 1, 1))
        windows = torch.cat([inputs[:-2], inputs[1:-1], inputs[2:]], dim=1)
        return segment_max(self.window(windows).relu(), sentences, self.segments)


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, vectors: Tensor, places: Tensor, weight: Tensor, bias: Tensor, sentences: Sentences, segments: int
    ) -> Tensor:
        best, context.winners = _pool(vectors, _tables(places, weight, bias), sentences, segments, len(weight))
        context.save_for_backward(vectors, places, weight, best)
        context.sentences = sentences
        return best

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        vectors, places, weight, best = (tensor.detach() for tensor in context.saved_tensors)
        sentences, filters, size = context.sentences, len(weight), weight.shape[1] // WINDOW
        word_size, place_size, width = vectors.shape[1], places.shape[2], whole_blocks(size)
        columns = [slice(word_size + side * place_size, word_size + (side + 1) * place_size) for side in range(2)]
        rows = [
            functional.pad(vectors, (0, width - word_size)),
            torch.stack([functional.pad(places[side], (at.start, width - at.stop)) for side, at in enumerate(columns)]),
            _blocks(weight.view(filters, WINDOW, size)),
        ]
        shares = [torch.zeros(share_threads(), *tensor.shape) for tensor in rows]
        slopes = gradient.contiguous().view(len(sentences), -1, filters)
        tokens = sentences.words, sentences.offsets, sentences.anchors
        piecewise.backward(*map(Tensor.numpy, (slopes, context.winners, *rows)), *tokens, *map(Tensor.numpy, shares))  # type: ignore[call-arg]
        d_vectors, d_places, d_weight = (reduce(Tensor.add_, share) for share in shares)
        return (
            d_vectors[:, :word_size],
            torch.stack([d_places[side, :, at] for side, at in enumerate(columns)]),
            d_weight.movedim(0, 2).flatten(2)[..., :size].flatten(1),
            (gradient * best.sign()).view(-1, filters).sum(0),
            None,
            None,
        )


def _blocks(tensor: Tensor) -> Tensor:
    """[..., N] to [N / LANES, ..., LANES], padded with zeros."""
    return functional.pad(tensor, (0, -tensor.shape[-1] % LANES)).unflatten(-1, (-1, LANES)).movedim(-2, 0).contiguous()


def _tables(places: Tensor, weight: Tensor, bias: Tensor) -> Tables:
    """The weights that meet a word's vector, and what each position adds over the whole window."""
    by_input = weight.view(len(weight), WINDOW, -1).permute(2, 1, 0)
    word_size = len(by_input) - 2 * places.shape[2]
    table = places.unfold(1, WINDOW, 1).flatten(2) @ by_input[word_size:].reshape(2, -1, len(weight))
    table[0] += bias
    return _blocks(by_input[:word_size]).detach().numpy(), _blocks(table).numpy()


def _pool(vectors: Tensor, tables: Tables, sentences: Sentences, segments: int, filters: int) -> tuple[Tensor, Tensor]:
    share_threads()
    best, winners = torch.empty(2, len(sentences), segments, whole_blocks(filters))
    tokens = sentences.words, sentences.offsets, sentences.anchors
    piecewise.forward(vectors.detach().numpy(), *tables, *tokens, best.numpy(), winners.numpy())
    return best[..., :filters].clone(memory_format=torch.contiguous_format).flatten(1), winners
