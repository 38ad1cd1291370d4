"""The recurrent encoders of two baselines."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data import ragged
from tailrex.nn.batch import Sentences
from tailrex.nn.gru import read
from tailrex.nn.linear import Linear
from tailrex.nn.tokens import TokenEmbedding, segment_max


class Gru(nn.Module):
    """The last state of a forward GRU, as in PA-TRP's code."""

    def __init__(self, tokens: TokenEmbedding, units: int) -> None:
        super().__init__()
        self.tokens, self.size = tokens, units
        self.gru = nn.GRU(tokens.size, units)

    def forward(self, sentences: Sentences) -> Tensor:
        states = read(self.gru, self.tokens(sentences), sentences.offsets, backwards=False)
        return states[torch.from_numpy(sentences.offsets[1:] - 2)]


class WordAttentionGru(nn.Module):
    """BGWA (Jat et al. 2018): a bidirectional GRU, attention over the words, and a piecewise maximum."""

    tokens_at_once = 2**13
    """It makes many arrays with a row per token, which the system must map anew if they are large."""

    def __init__(self, tokens: TokenEmbedding, units: int) -> None:
        super().__init__()
        self.tokens, self.size = tokens, 3 * 2 * units
        self.directions = nn.ModuleList(nn.GRU(tokens.size, units) for _ in range(2))
        self.relevance = nn.Sequential(Linear(2 * units, 2 * units), nn.Tanh(), nn.Linear(2 * units, 1, bias=False))

    def forward(self, sentences: Sentences) -> Tensor:
        inputs = self.tokens(sentences)
        directions = enumerate(cast(list[nn.GRU], list(self.directions)))
        states = torch.cat([read(gru, inputs, sentences.offsets, bool(turn)) for turn, gru in directions], 1)
        owner = torch.from_numpy(ragged.owners(sentences.offsets)).to(states.device)
        relevance = self.relevance(states)
        weights = (relevance - segment_max(relevance.detach(), sentences, 1)[owner]).clamp(max=0).exp()
        # Weights average 1 instead of summing to 1, which would shrink a long sentence's vector to nothing.
        total, count = (
            weights.new_zeros(len(sentences), 2).index_add(0, owner, functional.pad(weights, (0, 1), value=1)).T
        )
        return segment_max(states * (weights * (count / total)[owner, None]), sentences, 3).tanh()
