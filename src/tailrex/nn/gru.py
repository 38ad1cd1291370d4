"""A GRU over sentences that lie end to end."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tailrex.data import ragged
from tailrex.data.ragged import Array
from tailrex.kernels import dense
from tailrex.kernels import gru as kernel
from tailrex.kernels.transpose import transposed
from tailrex.nn.tape import Node, Tape

_GROUP = 256


def read(gru: nn.GRU, inputs: Tensor, offsets: Array, backwards: bool) -> Tensor:
    """[T, units]: the state after each token."""
    if not inputs.is_cpu:
        return plain_read(gru, inputs, offsets, backwards)
    lengths = np.diff(offsets)
    order, running = np.argsort(-lengths, kind="stable"), len(lengths) - np.bincount(lengths).cumsum()[:-1]
    rank, starts = ragged.ranges(np.zeros_like(running), running)
    step = ragged.owners(starts)
    tokens = offsets[order + 1][rank] - 1 - step if backwards else offsets[order][rank] + step
    tape, steps = Tape(), [tokens[start:end] for start, end in pairwise(starts)]
    return tape.tensors(_recorded(tape, [tape.given(each) for each in (inputs, *gru.parameters())], steps))[0]


def plain_read(gru: nn.GRU, inputs: Tensor, offsets: Array, backwards: bool) -> Tensor:
    """The path of every device but the CPU. Sentences of like length run together, padded at the end."""
    lengths = np.diff(offsets)
    states, tokens = [], []
    for group in np.split(np.argsort(lengths), range(len(lengths) % _GROUP or _GROUP, len(lengths), _GROUP)):
        step = np.arange(lengths[group].max())[:, None]
        real = step < lengths[group]
        token = real * (offsets[group + 1] - 1 - step if backwards else offsets[group] + step)
        output, _ = gru(functional.embedding(torch.from_numpy(token).to(inputs.device), inputs))
        states.append(output.flatten(0, 1).index_select(0, torch.from_numpy(np.flatnonzero(real)).to(inputs.device)))
        tokens.append(token[real])
    return torch.cat(states).index_select(0, torch.from_numpy(np.argsort(np.concatenate(tokens))).to(inputs.device))


def _recorded(tape: Tape, given: list[Node], steps: list[Array]) -> Node:
    """Each of `steps` lists a token of every sentence that has not ended, the longest sentence first."""
    inputs, input_weight, state_weight, input_bias, state_bias = (each.values for each in given)
    of_input, of_state, units = transposed(input_weight), transposed(state_weight), state_weight.shape[1]
    states, after, taken = np.empty((len(inputs), units), np.float32), np.zeros((len(steps[0]), units), np.float32), []
    for tokens in steps:
        before, by_input = after[: len(tokens)], dense.affine(inputs[tokens], of_input, 0, input_bias, -np.inf)
        after, gates = kernel.forward(by_input, dense.affine(before, of_state, 0, state_bias, -np.inf), before)
        states[tokens] = after
        if tape.recording:
            taken.append((tokens, before, gates))

    def backward(gradient: Array) -> list[Array]:
        d_inputs, totals = np.empty_like(inputs), [np.zeros_like(each.values) for each in given[1:]]
        carried, wanted = gradient[:0], np.array([[0, inputs.shape[1]], [0, units]])
        for tokens, before, gates in reversed(taken):
            d_after = gradient[tokens]
            d_after[: len(carried)] += carried
            by_input, by_state, carried = kernel.backward(d_after, gates, before)
            *of_input, d_inputs[tokens] = dense.layer_gradients(by_input, inputs[tokens], input_weight, wanted[:1])
            *of_state, recalled = dense.layer_gradients(by_state, before, state_weight, wanted[1:])
            carried += recalled
            for total, part in zip(totals, (of_input[0], of_state[0], of_input[1][0], of_state[1][0]), strict=True):
                total += part
        return [d_inputs, *totals]

    return tape.step(states, given, backward)
