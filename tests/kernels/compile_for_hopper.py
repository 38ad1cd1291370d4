"""Compile the kernels for an H100 as a training step launches them, which needs no GPU. Prints a line for each."""

import sys
from types import SimpleNamespace

import torch
from triton.backends.compiler import GPUTarget
from triton.runtime import driver
from triton.runtime.jit import JITFunction

from tailrex.kernels.gpu import adam, lists
from tailrex.kernels.gpu.piecewise import Pooling


def compile_only(kernel, grid):
    def launch(*given, **named):
        compiled = kernel.warmup(*given, grid=grid, **named)
        sys.stdout.write(f"{compiled.name} {compiled.metadata.shared} {'mma' in compiled.asm['ptx']}\n")

    return launch


JITFunction.__getitem__ = compile_only
hopper = {"get_current_target": lambda: GPUTarget("cuda", 90, 32), "get_current_stream": lambda _: 0}
driver.set_active(SimpleNamespace(**hopper, get_current_device=lambda: 0))

parameters = [torch.zeros(shape, requires_grad=True) for shape in ((1000, 50), (2, 243, 5), (230, 180), (230,))]
sentences = torch.zeros(100, dtype=torch.int32), torch.zeros(896, 4, dtype=torch.long)
Pooling.apply(*parameters, *sentences, 3, True).sum().backward()
Pooling.apply(*parameters, *sentences, 3, False)
for table, lazy in ((parameters[0], True), (parameters[2], False)):
    adam.step(table, torch.zeros(2, *table.shape), table.grad, torch.zeros(()), torch.tensor(1), 0.3, 0.1, lazy)
for backwards in (False, True):
    lists.exchange(parameters[0], torch.zeros(896, 50), sentences[0], torch.zeros(100), sentences[1][:, :2], backwards)
