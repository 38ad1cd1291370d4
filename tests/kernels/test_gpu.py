"""The Triton kernels: interpreted against the CPU's, and compiled for a GPU."""

import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch

from tailrex.data.ragged import offsets_of
from tailrex.kernels.windows import EDGE
from tailrex.nn.batch import Sentences
from tailrex.nn.convolution import Convolution, Resident
from tailrex.nn.lists import Lists
from tailrex.nn.tokens import TokenEmbedding
from tailrex.systems.settings import Preset
from tailrex.training.optimizers import KernelAdam, TritonAdam
from tests.interpreter import ON_GPU, triton_device  # noqa: F401

# ruff: noqa: F811


def case(word_size, filters, segments, device):
    """Sentences that end before, at and after the edge of a tile, with empty segments and either mention first."""
    torch.manual_seed(0)
    rng, lengths, anchors = np.random.default_rng(0), np.array([1, 32, 40, 7]), [[0, 0], [31, 0], [5, 33], [3, 2]]
    words = np.concatenate([[EDGE, *rng.integers(1, 30, length), EDGE] for length in lengths]).astype(np.int32)
    encoder = Convolution(TokenEmbedding(40, word_size, 5, 40), filters, segments)
    torch.nn.init.normal_(encoder.tokens.words.weight)
    sentences = Sentences(words, offsets_of(lengths + 2), np.array(anchors, np.int32), np.zeros((4, 2), np.int64))
    return encoder.to(device).eval(), sentences


def with_gradients(values, encoder):
    slopes = torch.randn(values.shape, generator=torch.Generator().manual_seed(1)).to(values.device)
    gradients = torch.autograd.grad((values * slopes).sum(), list(encoder.parameters()))
    return [values, *(gradient.to_dense() for gradient in gradients)]


@pytest.mark.parametrize(("word_size", "filters", "segments"), [(57, 130, 3), (7, 3, 1)])
def test_values_and_gradients_equal_the_plain_path(word_size, filters, segments, triton_device, monkeypatch):
    monkeypatch.setattr("tailrex.kernels.gpu.piecewise._SHARES", 3)
    encoder, sentences = case(word_size, filters, segments, triton_device)
    fused, plain = encoder(sentences), encoder.plain(sentences)
    assert "Pooling" in fused.grad_fn.name()
    torch.testing.assert_close(with_gradients(fused, encoder), with_gradients(plain, encoder), atol=1e-4, rtol=1e-4)


def test_products_in_bfloat16_stay_close(triton_device, monkeypatch):
    import triton.language as tl
    from triton.runtime.interpreter import InterpreterBuilder

    monkeypatch.setattr(Convolution, "forward", lambda self, given: self._in_triton(given, half=True))
    dot = InterpreterBuilder.create_dot  # it would multiply the bits of a bfloat16 as integers
    monkeypatch.setattr(
        InterpreterBuilder,
        "create_dot",
        lambda self, a, b, *rest: dot(self, self.cast_impl(a, tl.float32), self.cast_impl(b, tl.float32), *rest),
    )
    encoder, sentences = case(20, 30, 3, triton_device)
    rounded = encoder(Resident.of(sentences.words, sentences.offsets, sentences.anchors, triton_device))
    found, exact = with_gradients(rounded, encoder), with_gradients(encoder.plain(sentences), encoder)
    assert 1e-4 < (found[0] - exact[0]).abs().max() < 0.03
    assert all(torch.cosine_similarity(a.flatten(), b.flatten(), 0) > 0.98 for a, b in zip(found, exact, strict=True))


@pytest.mark.parametrize("kernels", ["0", "1"], ids=["Numba", "Triton"])
def test_sums_of_lists_equal_the_plain_path(kernels, triton_device, monkeypatch):
    monkeypatch.setenv("TAILREX_TRITON", kernels)
    device, rng = triton_device if kernels == "1" else "cpu", np.random.default_rng(0)
    offsets, table = offsets_of(np.array([0, 1, 16, 17, 40, 0])), torch.nn.Embedding(9, 70).to(device)
    lists = Lists.of(rng.integers(9, size=offsets[-1]), offsets, rng.normal(size=offsets[-1]), each=2)
    lists = Lists._make(torch.from_numpy(part).to(device) for part in lists)
    found, expected = lists.embedded(table), lists.plain_sums(table.weight)
    torch.testing.assert_close(with_gradients(found, table), with_gradients(expected, table), atol=1e-4, rtol=1e-4)


def test_adam_equals_the_cpu_s_and_resumes(triton_device):
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Embedding(40, 50, sparse=True), torch.nn.Linear(50, 30))
    theirs, ours = deepcopy(ours), ours.to(triton_device)
    triton, kernel = TritonAdam(ours, Preset()), KernelAdam(theirs, Preset())
    for rate, rows in ((0.1, [1, 2, 39]), (0.05, [2, 20]), (0.02, [1])):
        theirs(torch.tensor(rows)).square().sum().backward()
        for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            own.grad = other.grad.to(triton_device)
        triton.step(rate)
        kernel.step(rate)
        saved, triton = triton.state(), TritonAdam(ours, Preset())
        triton.restore(saved)
    torch.testing.assert_close(ours.state_dict(), theirs.to(triton_device).state_dict(), atol=1e-5, rtol=1e-4)


def test_every_kernel_compiles_for_an_h100(triton_device, monkeypatch):
    monkeypatch.delenv("TRITON_INTERPRET", raising=not ON_GPU)
    script = Path(__file__).with_name("compile_for_hopper.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    names, shared, tensor_cores = zip(*map(str.split, done.stdout.splitlines()), strict=True)
    assert names == ("_forward", "_to_inputs", "_to_weight", "_forward", "_step", "_step", "_exchange", "_exchange")
    assert tensor_cores[:4] == ("True",) * 4 and max(map(int, shared)) <= 99 * 1024  # the least since Ampere
