"""What a user's encoder may hand to the kernels."""

from functools import partial

import pytest
import torch

from tailrex import InputError, systems
from tailrex.nn.tokens import segment_max
from tailrex.progress import Stopwatch
from tailrex.workflows.train import fit_model
from tests.tiny import TINY


class OwnEncoder(torch.nn.Module):
    def __init__(self, change_tokens, change_vectors, tokens):
        super().__init__()
        self.tokens, self.size, self.changes = tokens, 3 * tokens.size, (change_tokens, change_vectors)

    def forward(self, sentences):
        return self.changes[1](segment_max(self.changes[0](self.tokens(sentences)), sentences, 3))


def fit_with(materials, change_tokens, change_vectors):
    encoder = partial(OwnEncoder, change_tokens, change_vectors)
    preset = systems.resolve("fast", TINY, encoder)
    return fit_model(materials, preset, 0, torch.device("cpu"), Stopwatch(), 1, encoder)


@pytest.mark.parametrize(
    ("change_tokens", "change_vectors", "cause"),
    [
        (lambda rows: rows[2:], torch.clone, "rows for .* tokens"),
        (torch.clone, lambda rows: rows[:, 1:], "result of shape"),
        (torch.clone, lambda rows: rows[1:], "result of shape"),
    ],
)
def test_an_encoders_wrong_shape_reaches_no_kernel(change_tokens, change_vectors, cause, materials):
    with pytest.raises(InputError, match=cause):
        fit_with(materials, change_tokens, change_vectors)


@pytest.mark.parametrize("kind", [torch.bfloat16, torch.float64])
def test_an_encoder_may_pool_in_another_type(kind, materials):
    kinds = set()
    fit_with(materials, lambda rows: rows.to(kind), lambda rows: kinds.add(rows.dtype) or rows.float())
    assert kinds == {kind}
