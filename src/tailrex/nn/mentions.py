"""What the names of a pair say."""

from torch import nn

from tailrex.nn.batch import Batch
from tailrex.nn.lists import Lists
from tailrex.nn.operations import Matrix, Operations
from tailrex.nn.tokens import TokenEmbedding


class Names(nn.Module):
    """[S, size]: the mean word vector of the head's mention, then the tail's."""

    def __init__(self, tokens: TokenEmbedding) -> None:
        super().__init__()
        self.size = 2 * tokens.words.embedding_dim
        self._words = (tokens.words,)  # the encoder owns the table, and a tuple keeps it from being saved twice

    def forward(self, on: Operations[Matrix]) -> Matrix:
        return on.embedded(on.by_sentence(_mentions)[0], *self._words)


def _mentions(batch: Batch) -> list[Lists]:
    return [Lists.of(*batch.names, each=2)]
