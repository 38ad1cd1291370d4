"""The two products of attention in training, where each bag has K queries of its own."""

from torch import Tensor

from tailrex.data.ragged import Array
from tailrex.kernels import pooling as kernel
from tailrex.nn.batch import Batch
from tailrex.nn.tape import Tape


def dots(queries: Tensor, vectors: Tensor, batch: Batch) -> Tensor:
    """[S, K]: of each sentence [S, H] with its bag's `queries` [B, K, H]."""
    if not batch.suits_kernels(queries, vectors):
        return (batch.spread(queries) * vectors[:, None]).sum(2)
    tape, bag = Tape(), batch.bag.numpy()
    rows, sentences = given = tape.given(queries), tape.given(vectors)

    def backward(gradient: Array) -> list[Array]:
        d_rows = kernel.weighted_sums(gradient, sentences.values, batch.offsets)
        return [d_rows, kernel.weighted_rows(gradient, rows.values, bag)]

    return tape.tensors(tape.step(kernel.dots(rows.values, sentences.values, bag), given, backward))[0]


def weighted_sums(weights: Tensor, vectors: Tensor, batch: Batch) -> Tensor:
    """[B, K, H]: each bag's sentences [S, H], added up under `weights` [S, K]."""
    if not batch.suits_kernels(weights, vectors):
        return batch.sum(weights[:, :, None] * vectors[:, None])
    tape, bag = Tape(), batch.bag.numpy()
    shares, sentences = given = tape.given(weights), tape.given(vectors)

    def backward(gradient: Array) -> list[Array]:
        return [kernel.dots(gradient, sentences.values, bag), kernel.weighted_rows(shares.values, gradient, bag)]

    sums = kernel.weighted_sums(shares.values, sentences.values, batch.offsets)
    return tape.tensors(tape.step(sums, given, backward))[0]
