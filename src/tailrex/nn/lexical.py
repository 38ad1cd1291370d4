"""The linear sentence model of Mintz, MultiR and MIML-RE."""

import numpy as np
import torch
from torch import Tensor, nn

from tailrex.kernels.lexical import features
from tailrex.nn.batch import Sentences
from tailrex.nn.lists import Lists


class LexicalFeatures(nn.Module):
    """A weight per hashed feature and relation, so a sentence's vector is already its logits."""

    def __init__(self, rows: int, relations: int) -> None:
        super().__init__()
        self.size = relations
        self.weights = nn.Embedding(rows, relations, sparse=True, _weight=torch.zeros(rows, relations))

    def forward(self, sentences: Sentences) -> Tensor:
        rows, device = self.weights.num_embeddings, self.weights.weight.device
        ids, starts = features(sentences.words, sentences.offsets, sentences.anchors, sentences.context, rows)
        lists = Lists.of(ids, starts, np.ones(len(ids), np.float32))
        return Lists._make(torch.from_numpy(part).to(device) for part in lists).embedded(self.weights)
