"""The input of every neural encoder: a word vector and two position vectors per token."""

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data.ragged import Array
from tailrex.errors import InputError
from tailrex.nn.batch import Sentences
from tailrex.nn.maxima import maxima
from tailrex.nn.tape import Tape


class TokenEmbedding(nn.Module):
    """Positions are relative to the first token of each mention, and are never clipped."""

    def __init__(self, words: int, word_size: int, place_size: int, max_length: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words, word_size, sparse=True, _weight=torch.zeros(words, word_size))
        self.places = nn.Parameter(torch.randn(2, 2 * max_length + 3, place_size) * 0.3)
        self.size = word_size + 2 * place_size

    def start_from(self, vectors: Array) -> None:
        with torch.no_grad():
            self.words.weight.copy_(torch.from_numpy(vectors))

    def forward(self, sentences: Sentences) -> Tensor:
        """[T, size]."""
        device = self.places.device
        places = torch.from_numpy(sentences.places()).to(device) + self.places.shape[1] // 2
        words = self.words(torch.from_numpy(sentences.words).to(device))
        return torch.cat([words, *(self.places[side].index_select(0, places[:, side]) for side in range(2))], dim=1)


def segment_max(values: Tensor, sentences: Sentences, segments: int) -> Tensor:
    """[T, F] to [S, segments * F], where an empty segment gives 0.

    Three segments follow the order of the text: up to the first mention, up to the second, and the rest.
    """
    if len(values) != len(sentences.words):
        cause = f"segment_max was given {len(values):,} rows for {len(sentences.words):,} tokens"
        raise InputError(cause, "Give it one for each token, the EDGEs included; pad a convolution.")
    if not values.is_cpu or values.dtype != torch.float32 or values.dim() != 2 or segments not in (1, 3):
        return plain_segment_max(values, sentences, segments)
    starts, ends = sentences.offsets[:-1, None], sentences.offsets[1:, None]
    cuts = starts + 2 + np.sort(sentences.anchors)[:, : segments - 1]
    bounds = np.append(np.hstack([starts, starts + 1, cuts, ends - 1]), ends[-1])  # the EDGEs are runs of their own
    tape = Tape()
    (runs,) = tape.tensors(maxima(tape, tape.given(values), bounds))
    return runs.view(len(sentences), segments + 2, -1)[:, 1:-1].nan_to_num(torch.nan, torch.inf, 0).flatten(1)


def plain_segment_max(values: Tensor, sentences: Sentences, segments: int) -> Tensor:
    """The path of other types than float32, and of every device but the CPU."""
    device = values.device
    offsets = torch.from_numpy(sentences.offsets).to(device)
    row = torch.repeat_interleave(offsets.diff(), output_size=len(values)) * segments
    if segments == 3:
        row += torch.from_numpy((sentences.places() > 0).sum(axis=1)).to(device)
    unused = len(sentences) * segments
    row[offsets[:-1]] = row[offsets[1:] - 1] = unused
    pooled = values.new_zeros(unused + 1, values.shape[1])
    pooled = pooled.scatter_reduce(0, row[:, None].expand_as(values), values, "amax", include_self=False)
    return pooled[:-1].view(len(sentences), -1)
