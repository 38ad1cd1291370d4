"""The reader's network: a transformer that is shown where the entities are, and the layers on top of it."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from tailrex.data.documents import KINDS
from tailrex.readers.document.batch import NUMBERS, Batch
from tailrex.readers.document.pairs import EvidenceScorer, PairEncoder, Pairs
from tailrex.readers.document.passages import SHAPES
from tailrex.readers.document.relations import RelationVectors

TAGS = 1 + 2 * len(KINDS)
"""Outside a mention, then the start and the inside of each kind."""


class Network(nn.Module):
    """`size` is that of a pair's vector. The tagger reads the first `tagger_layers` of the encoder, or all for 0."""

    def __init__(self, encoder: Any, known_relations: int, size: int = 256, tagger_layers: int = 0) -> None:
        super().__init__()
        self.encoder, self.size, self.tagger_layers = encoder, size, tagger_layers
        words = encoder.get_input_embeddings().requires_grad_(False)
        width = encoder.config.hidden_size
        self.shapes = nn.Embedding(SHAPES, words.embedding_dim)
        self.kinds = nn.Embedding(TAGS + 2, words.embedding_dim, padding_idx=0)
        self.numbers = nn.Embedding(NUMBERS + 1, words.embedding_dim, padding_idx=0)
        with torch.no_grad():
            scale = words.weight[:5000].std().item()
            self.shapes.weight.zero_()
            self.kinds.weight.mul_(scale / 4)
            self.numbers.weight.mul_(scale / 3)
        self.tagger = nn.Sequential(nn.Linear(3 * width, 256), nn.GELU(), nn.Linear(256, TAGS))
        self.pairs = PairEncoder(width, size)
        self.evidence = EvidenceScorer(width, size)
        self.relations = RelationVectors(known_relations, width, 2 * size)

    def forward(self, batch: Batch) -> tuple[Tensor, Pairs]:
        """The tokens' vectors [B, L, width], and the pairs."""
        inputs = self._words(batch) + self.kinds(batch.kinds) + self.numbers(batch.numbers)
        tokens = _encode(self.encoder, inputs, batch.real)
        return tokens, self.pairs(tokens, batch)

    def tag(self, batch: Batch) -> Tensor:
        """[B, L, TAGS] logits. The batch's mentions are not looked at."""
        encoder = _first_layers(self.encoder, self.tagger_layers) if self.tagger_layers else self.encoder
        tokens = _encode(encoder, self._words(batch), batch.real) * batch.real[..., None]
        return self.tagger(torch.cat([tokens.roll(1, 1), tokens, tokens.roll(-1, 1)], dim=-1))

    def _words(self, batch: Batch) -> Tensor:
        return self.encoder.get_input_embeddings()(batch.ids) + self.shapes(batch.shapes)


def _encode(encoder: Any, inputs: Tensor, real: Tensor) -> Tensor:
    return encoder(inputs_embeds=inputs, attention_mask=real.long()).last_hidden_state


def _first_layers(encoder: Any, count: int) -> Any:
    """A view of a BERT that shares its weights."""
    model, stack = copy.copy(encoder), copy.copy(encoder.encoder)
    stack._modules = stack._modules | {"layer": stack.layer[:count]}
    model._modules = model._modules | {"encoder": stack}
    return model
