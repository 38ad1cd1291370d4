"""Word vectors: skip-gram from the user's text, or rows of a GloVe or word2vec file."""

import numpy as np

from tailrex.data.ragged import Array
from tailrex.embeddings.edges import embed_edges
from tailrex.embeddings.vocabulary import RESERVED, Vocabulary
from tailrex.kernels.sampling import subsample, window_edges

WINDOW = 5
SUBSAMPLING = 1e-4
RATE, LAST_RATE = 0.05, 0.01
"""A network learns better from vectors whose rate did not fall to zero."""
_CHUNK = 2**18
_FEWEST_STEPS = 20


def skip_gram(words: Array, starts: Array, vocabulary_size: int, size: int, budget: int, seed: int) -> Array:
    """[vocabulary_size, size] vectors (Mikolov et al. 2013) from sentences of word ids that begin at `starts`.

    It makes 1 to 20 passes, to read about `budget` tokens in all.
    """
    rng = np.random.default_rng(seed)
    frequency = np.bincount(words, minlength=vocabulary_size)
    # On a small corpus every word is frequent, and the usual threshold would leave nothing to learn from.
    ratio = max(SUBSAMPLING * len(words), 100) / np.maximum(frequency, 1)
    kept_share = (np.sqrt(ratio) + ratio).astype(np.float32)
    passes = int(np.clip(round(budget / max(len(words), 1)), 1, 20))
    chunks_per_pass = max(-(-len(words) // _CHUNK), -(-_FEWEST_STEPS // passes))
    orders = (rng.permutation(len(starts) - 1).astype(np.int32) for _ in range(passes))
    chunks = [texts for order in orders for texts in np.array_split(order, chunks_per_pass)]

    def sample(step: int, own_rng: np.random.Generator) -> Array:
        kept, offsets = subsample(words, starts, chunks[step], kept_share, own_rng)
        return window_edges(kept, offsets, own_rng.integers(1, WINDOW + 1, len(kept)))

    return embed_edges(sample, np.linspace(RATE, LAST_RATE, len(chunks)), frequency + 1, size, rng, "word vectors")


def match_vectors(vocabulary: Vocabulary, words: list[str], vectors: Array, seed: int) -> tuple[Array, int]:
    """A row for each word of the vocabulary, random where `words` lacks it, and how many it lacks."""
    row_of = {word.lower(): row for row, word in reversed(list(enumerate(words)))}
    rows = np.array([-1] * RESERVED + [row_of.get(word, -1) for word in vocabulary.words])
    table = np.random.default_rng(seed).normal(0, vectors.std(), (len(rows), vectors.shape[1])).astype(np.float32)
    table[rows >= 0] = vectors[rows[rows >= 0]]
    return table, int((rows < 0).sum()) - RESERVED
