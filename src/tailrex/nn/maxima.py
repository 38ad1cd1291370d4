"""The maximum of each run of rows, with a quick backward pass."""

from tailrex.data.ragged import Array
from tailrex.kernels import bagwise
from tailrex.nn.tape import Node, Tape


def maxima(tape: Tape, values: Node, offsets: Array) -> Node:
    """Equal values share the gradient. An empty run gives minus infinity."""
    found = bagwise.maxima(values.values, offsets)
    return tape.step(found, [values], lambda slope: [bagwise.share_among_maxima(slope, offsets, values.values, found)])
