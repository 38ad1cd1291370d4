"""A pretrained transformer's view of a pair. Each distinct sentence is encoded once, for all of its pairs."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.formats.hub_models import max_tokens
from tailrex.kernels.tokens import cover
from tailrex.nn.batch import Batch
from tailrex.nn.devices import has_bfloat16, keep_few_routines
from tailrex.nn.dropout import Dropout
from tailrex.nn.linear import Linear
from tailrex.nn.operations import Matrix, Operations

_PIECE = 256
"""A longer sentence is encoded in pieces of this many tokens."""
_PIECES_AT_ONCE, _SENTENCES_AT_ONCE = 32, 512
_TOKEN_STEP = 32
"""A group's tokens are a multiple of this, since oneDNN compiles and keeps routines for each shape."""
_GROUP_COST = 64
"""What one more call of the encoder costs, in tokens."""
_WIDTH = 256


class Spans(nn.Module):
    """[S, size]: from the two mentions' vectors, and from the tokens that the pair attends to."""

    size = 4 * _WIDTH

    def __init__(self, pretrained: nn.Module, tokenizer: Any) -> None:
        super().__init__()
        keep_few_routines()
        self.pretrained, self.tokenizer, config = pretrained, tokenizer, pretrained.config
        tokenizer.no_padding()
        self.longest = max_tokens(config, _PIECE)
        tokenizer.enable_truncation(self.longest)
        pretrained.get_input_embeddings().requires_grad_(False)  # type: ignore[operator]
        for module in list(pretrained.modules()):
            for name, child in module.named_children():
                if type(child) is nn.Dropout:
                    setattr(module, name, Dropout(child.p))
                elif type(child) is nn.Linear:
                    child.__class__ = Linear  # the same weights, and only another `forward`
        self.roles = Linear(config.hidden_size, 4 * _WIDTH)  # type: ignore[union-attr, arg-type]
        self.query = Linear(2 * _WIDTH, _WIDTH)
        self.region = nn.Parameter(torch.tensor([0.0, 1.0, 0.0]))
        """Attention's bias for tokens before, between and after the mentions."""

    def forward(self, on: Operations[Matrix]) -> Matrix:
        batch = on.batch
        order = np.argsort(batch.bags.sentence[batch.instances], kind="stable")
        parts = np.array_split(batch.instances[order], -(-len(order) // _SENTENCES_AT_ONCE))
        vectors = torch.cat([self._vectors(batch, instances) for instances in parts])
        return on.given(vectors[batch.tensor(np.argsort(order))])

    def _vectors(self, batch: Batch, instances: Array) -> Tensor:
        distinct, sentence = np.unique(batch.bags.sentence[instances], return_inverse=True)
        encodings = self.tokenizer.encode_batch(batch.bags.texts.take(distinct).to_pylist())
        pieces = [[encoding, *encoding.overflowing] for encoding in encodings]
        flat = [piece for parts in pieces for piece in parts]
        real = np.concatenate([piece.special_tokens_mask for piece in flat]) == 0
        spans = np.array([span for piece in flat for span in piece.offsets], np.int32).reshape(-1, 2)[real]
        starts = ragged.offsets_of(real)[ragged.offsets_of(np.array([sum(map(len, parts)) for parts in pieces]))]
        marks = cover(spans, starts, sentence, batch.bags.spans[instances]) + starts[sentence, None]

        states = self._encode([piece.ids for piece in flat], batch)[batch.tensor(np.flatnonzero(real))]
        as_head, as_tail, keys, values = self.roles(states).chunk(4, dim=1)
        token = np.arange(len(states))

        def within(start: Array, end: Array) -> Tensor:
            return batch.tensor((token >= start[:, None]) & (token < end[:, None]))

        head, tail = (
            (within(start, end) / batch.tensor(end - start).clamp(min=1)[:, None] @ source).tanh()
            for source, start, end in ((as_head, *marks.T[:2]), (as_tail, *marks.T[2:]))
        )
        region = batch.tensor((token >= marks[:, :1]).astype(np.int64) + (token >= marks[:, 2:3]))
        scores = self.query(torch.cat([head, tail], dim=1)) @ keys.T * _WIDTH**-0.5
        scores = scores + (nn.functional.one_hot(region, 3) * self.region).sum(2)
        context = scores.masked_fill(~within(starts[sentence], starts[sentence + 1]), -1e4).softmax(1) @ values
        return torch.cat([head, tail, head * tail, context], dim=1)

    def _encode(self, pieces: list[list[int]], batch: Batch) -> Tensor:
        """[tokens of all pieces, hidden size]. Pieces of like length run together."""
        lengths = np.array([len(piece) for piece in pieces])
        order, states = np.argsort(lengths, kind="stable"), []
        quick = batch.device.type != "cpu" or self.training  # a CPU scores in float32, so a batch cannot sway a score
        with torch.autocast(batch.device.type, torch.bfloat16, enabled=quick and has_bfloat16(batch.device)):
            for part, width in groups(lengths[order].tolist()):
                mask = np.arange(min(width, self.longest)) < lengths[order[part], None]
                ids = np.full(mask.shape, self.pretrained.config.pad_token_id or 0)  # type: ignore[union-attr]
                ids[mask] = np.concatenate([pieces[index] for index in order[part]])
                output = self.pretrained(input_ids=batch.tensor(ids), attention_mask=batch.tensor(mask).long())
                states.append(output.last_hidden_state.float()[batch.tensor(mask)])
        return torch.cat(states)[batch.tensor(np.argsort(ragged.select(ragged.offsets_of(lengths), order)[0]))]


def groups(lengths: list[int]) -> list[tuple[slice, int]]:
    """The cheapest way to cut rising lengths into runs, and the width that each run is padded to."""
    cheapest = [(0, 0, 0)]  # for each number of pieces: their cost, and the size and width of their last run
    for end, longest in enumerate(lengths, 1):
        sizes = range(1, min(end, _PIECES_AT_ONCE) + 1)
        shapes = ((size, longest + -longest % (_TOKEN_STEP // math.gcd(size, _TOKEN_STEP))) for size in sizes)
        cheapest.append(min((cheapest[end - n][0] + n * width + _GROUP_COST, n, width) for n, width in shapes))
    runs, end = [], len(lengths)
    while end:
        _, size, width = cheapest[end]
        runs.append((slice(end - size, end), width))
        end -= size
    return runs[::-1]
