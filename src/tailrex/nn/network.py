"""The one model class."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.errors import InputError
from tailrex.nn.batch import Batch, Scores, Sentences

_TOKENS_AT_ONCE, _TOKENS_OFF_CPU = 2**17, 2**19


class Network(nn.Module):
    """A sentence encoder, and a readout that turns a bag's vectors and its side inputs into scores.

    An encoder has a `size` and maps `Sentences` to [S, size].
    """

    def __init__(self, encoder: nn.Module, readout: nn.Module) -> None:
        super().__init__()
        self.encoder, self.readout = encoder, readout
        self.size = cast(int, encoder.size)

    def encode(self, batch: Batch) -> Tensor:
        """[S, H]. A huge bag is read in parts, so that memory per token stays bounded."""
        sentences, on_cpu = batch.sentences, getattr(self.encoder, "tokens_at_once", _TOKENS_AT_ONCE)
        most = on_cpu if batch.on_host else _TOKENS_OFF_CPU
        if len(sentences.words) <= most:
            return self._encoded(sentences)
        starts = np.unique(sentences.offsets[:-1] // most, return_index=True)[1]
        ends = [*starts[1:], len(sentences)]
        return torch.cat([self._encoded(sentences.part(start, end)) for start, end in zip(starts, ends, strict=True)])

    def _encoded(self, sentences: Sentences) -> Tensor:
        """The encoder may be a user's, and the kernels that read its result check no bounds."""
        vectors = self.encoder(sentences)
        if vectors.shape != (expected := (len(sentences), self.size)):
            cause = f"the encoder gave a result of shape {tuple(vectors.shape)}, not {expected}"
            raise InputError(cause, "Return a row for each sentence, as wide as the encoder's size.")
        return vectors

    def forward(self, batch: Batch, evidence: bool = False) -> Scores:
        return self.readout(self.encode(batch), batch, evidence)

    def influences(self, batch: Batch) -> dict[str, Tensor]:
        """By source, [B, R - 1]: how far the log-odds fall when it is hidden. Only the joint readout can tell."""
        return self.readout.influences(self.encode(batch), batch)  # type: ignore[operator]
