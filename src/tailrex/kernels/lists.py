"""Weighted sums of a table's rows. List n has the entries from `bounds[n, 0]` up to `bounds[n, 1]`."""

from numba import njit

from tailrex.data.ragged import Array


@njit(cache=True, nogil=True, fastmath=True)
def exchange(table: Array, sums: Array, ids: Array, weights: Array, bounds: Array, backwards: bool) -> None:
    """Fill `sums` from `table`. Backwards, both are gradients, and `sums` is added to `table`."""
    for row in range(len(sums)):
        if not backwards:
            sums[row] = 0
        for entry in range(bounds[row, 0], bounds[row, 1]):
            source, target = (sums[row], table[ids[entry]]) if backwards else (table[ids[entry]], sums[row])
            weight = weights[entry]
            for column in range(len(target)):
                target[column] += weight * source[column]
