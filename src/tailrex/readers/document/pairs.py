"""From a passage's token vectors to a vector for each ordered pair of its entities, and the sentences behind it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.readers.document.batch import Batch

_HEADS = 8
_HEAD_SIZE = 32
_REACH = 5
"""Distances in sentences, or in doublings of tokens, are told apart up to this."""


class Pairs(NamedTuple):
    vectors: Tensor
    """[B, E, E, D], from head to tail."""
    real: Tensor
    """[B, E, E]: two different entities, and no padding."""
    attention: Tensor
    """[B, E, E, L]: the tokens that both entities attend to."""
    mentioned: Tensor
    """[B, E, S]: the sentences that mention each entity."""
    in_sentence: Tensor
    """[B, L, S]."""

    @property
    def both_ways(self) -> Tensor:
        """[B, E, E, 2D]: what a relation's vector multiplies. Swapping that vector's halves gives the inverse."""
        return torch.cat([self.vectors, self.vectors.transpose(1, 2)], dim=-1)


class PairEncoder(nn.Module):
    """A pair has its two entities, its distance, and the context that both attend to (as in ATLOP)."""

    def __init__(self, width: int, size: int, rounds: int = 2) -> None:
        super().__init__()
        self.entity = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.LayerNorm(width))
        self.query = nn.Linear(width, _HEADS * _HEAD_SIZE)
        self.key = nn.Linear(width, _HEADS * _HEAD_SIZE)
        self.value = nn.Linear(width, size)
        # Heads begin with different taste for the entity's own sentences.
        self.nearness = nn.Parameter(-torch.arange(_REACH + 1.0)[:, None] * torch.linspace(0, 1.5, _HEADS))
        self.ends = nn.Linear(width, 2 * size)
        self.factors = nn.Linear(width, 4 * size)
        self.product = nn.Linear(2 * size, size)
        self.sentence_gap = nn.Embedding(_REACH + 1, size)
        self.token_gap = nn.Embedding(4 * _REACH + 1, size)
        for gap in (self.sentence_gap, self.token_gap):
            nn.init.normal_(gap.weight, std=0.1)
        self.rounds = nn.ModuleList(Composition(size) for _ in range(rounds))
        self.norm = nn.LayerNorm(size)

    def forward(self, tokens: Tensor, batch: Batch) -> Pairs:
        present = batch.starts.any(-1)
        real = present[:, :, None] & present[:, None] & ~torch.eye(present.shape[1], device=tokens.device).bool()
        in_sentence = functional.one_hot(batch.sentences) * batch.real[..., None].to(tokens.dtype)
        mentioned = batch.starts.to(tokens.dtype) @ in_sentence > 0
        entities = self._entities(tokens, batch)

        steps = torch.arange(mentioned.shape[-1], device=tokens.device)
        apart = (steps[:, None] - steps).abs().clamp(max=_REACH)
        from_entity = torch.where(mentioned[..., None], apart, _REACH).amin(2)  # [B, E, S]
        attention = self._shared_attention(entities, tokens, batch, from_entity, in_sentence)
        context = (attention.flatten(1, 2) @ self.value(tokens)).unflatten(1, real.shape[1:])

        head, tail = self.ends(entities).chunk(2, dim=-1)
        left, right = self.factors(entities).chunk(2, dim=-1)
        sentence_gap = torch.where(mentioned[:, None], from_entity[:, :, None], _REACH).amin(-1)
        vectors = head[:, :, None] + tail[:, None] + context + self.product(left[:, :, None] * right[:, None])
        vectors = vectors + self.sentence_gap(sentence_gap) + self.token_gap(_token_gaps(batch.starts))
        for round in self.rounds:
            vectors = round(vectors, real)
        return Pairs(self.norm(vectors), real, attention, mentioned, in_sentence)

    def _entities(self, tokens: Tensor, batch: Batch) -> Tensor:
        """The log-sum-exp of the mentions' first tokens, and the mean of all their tokens."""
        starts, covered = batch.starts.to(tokens.dtype), batch.covered.to(tokens.dtype)
        peaks = (starts @ tokens.clamp(-20, 20).exp() + 1e-6).log()
        means = covered @ tokens / covered.sum(-1, keepdim=True).clamp(min=1)
        return self.entity(torch.cat([peaks, means], dim=-1))

    def _shared_attention(
        self, entities: Tensor, tokens: Tensor, batch: Batch, from_entity: Tensor, in_sentence: Tensor
    ) -> Tensor:
        queries = self.query(entities).unflatten(-1, (_HEADS, -1))
        keys = self.key(tokens).unflatten(-1, (_HEADS, -1))
        nearness = functional.one_hot(from_entity, _REACH + 1).to(tokens.dtype) @ self.nearness
        logits = torch.einsum("behd,blhd->behl", queries, keys) * _HEAD_SIZE**-0.5
        logits = logits + torch.einsum("besh,bls->behl", nearness, in_sentence)
        weights = logits.masked_fill(~batch.real[:, None, None], -1e4).softmax(-1)
        shared = torch.einsum("behl,bfhl->befl", weights, weights)
        return shared / (shared.sum(-1, keepdim=True) + 1e-12)


def _token_gaps(starts: Tensor) -> Tensor:
    """[B, E, E]: from the head's mention to the tail's nearest one, as a signed number of doublings."""
    places, far = torch.arange(starts.shape[-1], device=starts.device, dtype=torch.int32), 1 << 12
    behind = places - torch.where(starts, places, -far).cummax(-1).values
    ahead = torch.where(starts[:, None], behind[:, :, None], far).amin(-1)
    back = ahead.transpose(1, 2)
    doublings = (torch.minimum(ahead, back) + 1.5).log2().long().clamp(max=2 * _REACH)
    return 2 * _REACH + torch.where(ahead <= back, doublings, -doublings)


class Composition(nn.Module):
    """Lets a pair learn from its paths through a third entity: a town in a county of a country is in that country."""

    def __init__(self, size: int, paths: int = 64) -> None:
        super().__init__()
        self.before, self.between = nn.LayerNorm(size), nn.LayerNorm(size)
        self.steps = nn.Linear(size, 4 * paths)
        self.paths = nn.Linear(paths, size)
        self.mix = nn.Sequential(nn.Linear(size, 2 * size), nn.GELU(), nn.Linear(2 * size, size), nn.Dropout(0.1))

    def forward(self, vectors: Tensor, real: Tensor) -> Tensor:
        forwards, backwards = self.steps(self.before(vectors)).chunk(2, dim=-1)
        first, second = ((forwards + backwards.transpose(1, 2) - 1).relu() * real[..., None]).chunk(2, dim=-1)
        vectors = vectors + self.paths(torch.einsum("bikc,bkjc->bijc", first, second).log1p())
        return vectors + self.mix(self.between(vectors))


class EvidenceScorer(nn.Module):
    """How surely each sentence is part of what a pair's facts rest on."""

    def __init__(self, width: int, size: int, hidden: int = 128) -> None:
        super().__init__()
        self.sentence = nn.Linear(width, hidden)
        self.pair = nn.Linear(2 * size, hidden)
        self.clues = nn.Linear(8, hidden)
        self.out = nn.Sequential(nn.GELU(), nn.Linear(hidden, hidden), nn.GELU(), nn.Linear(hidden, 1))

    def forward(self, tokens: Tensor, pairs: Pairs, chosen: Tensor) -> Tensor:
        """[N, S] logits for `chosen`, which is [3, N]: passages, heads and tails."""
        row, head, tail = chosen
        sizes = pairs.in_sentence.sum(1)
        sentences = self.sentence(pairs.in_sentence.transpose(1, 2) @ tokens / sizes[..., None].clamp(min=1))
        mass = (pairs.attention @ pairs.in_sentence[:, None])[row, head, tail]
        has_head, has_tail = pairs.mentioned[row, head], pairs.mentioned[row, tail]
        both = has_head & has_tail
        flags = has_head, has_tail, both, both.any(-1, keepdim=True).expand_as(both)
        firsts = (has & (has.cumsum(-1) == 1) for has in (has_head, has_tail))
        clues = torch.stack([each.to(mass.dtype) for each in (*flags, *firsts, 3 * mass, (mass + 1e-3).log() / 3)], -1)
        pair = self.pair(torch.cat([pairs.vectors[row, head, tail], pairs.vectors[row, tail, head]], dim=-1))
        logits = self.out(sentences[row] + pair[:, None] + self.clues(clues))[..., 0]
        return logits.masked_fill(sizes[row] == 0, -30)
