"""Steps that the processes of a team take together, each on its share of the batch."""

import zlib
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel

from tailrex.nn.network import Network
from tailrex.training import team
from tailrex.training.dataset import Dataset
from tailrex.training.objectives import Objective
from tailrex.training.optimizers import sparse_tables
from tailrex.training.steps import Plan, Stepper


class _Dense(nn.Module):
    """What DistributedDataParallel sees. It gets no sparse table, since NCCL cannot sum sparse tensors."""

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)

    def forward(self, loss: Callable[[], Tensor]) -> Tensor:
        return loss()


class ParallelStepper(Stepper):
    """Every process has the same plan and applies the same summed gradient, so the weights stay equal."""

    def __init__(self, network: Network, objective: Objective, data: Dataset) -> None:
        super().__init__(network, objective, data)
        self._tables = sparse_tables(self.trained)
        for table in self._tables:
            distributed.broadcast(table.detach(), 0)
        dense = [weight for weight in self.trained.parameters() if all(weight is not table for table in self._tables)]
        self._averaged = DistributedDataParallel(_Dense(dense), find_unused_parameters=True) if dense else _Dense([])

    def run(self, plan: Plan) -> Iterator[Tensor]:
        # Each process drops other units. Between epochs all have one random state, which a checkpoint can hold.
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(zlib.crc32(plan.examples.tobytes(), team.rank()))
            yield from super().run(plan)

    def _backward(self, plan: Plan, part: slice, progress: float) -> Tensor:
        sizes = np.diff(plan.offsets[part.start : part.stop + 1])
        shares = self.objective.shares(plan.examples[part], sizes)
        first, end = (len(sizes) * rank // team.size() for rank in (team.rank(), team.rank() + 1))
        share = float(shares[first:end].sum() / shares.sum())
        # A process that gets no bag reads its neighbour's at no weight, so that it takes part in every exchange.
        step = self._step(plan, slice(part.start + first, part.start + max(end, first + 1)), progress)
        loss = share * self._averaged(lambda: self.objective.loss(self.network, step))
        (loss * team.size()).backward()
        for table in self._tables:
            _average_rows(table)
        distributed.all_reduce(loss := loss.detach())
        return loss


def _average_rows(table: nn.Parameter) -> None:
    """Average a gradient that is zero in most rows by sending only the others."""
    own = table.grad.to_sparse(1).coalesce() if table.grad is not None else table.detach()[:0].to_sparse(1)
    counts = _gathered(torch.tensor([len(own.values())]))
    if not (most := int(max(counts))):
        return
    rows, values = (
        torch.cat([part[:count] for part, count in zip(_gathered(padded), counts, strict=True)])
        for padded in (
            functional.pad(own.indices()[0], (0, most - len(own.values()))),
            functional.pad(own.values(), (0, 0, 0, most - len(own.values()))),
        )
    )
    table.grad = torch.sparse_coo_tensor(rows[None], values / team.size(), table.shape, check_invariants=False)


def _gathered(own: Tensor) -> list[Tensor]:
    parts = [own.new_empty(own.shape) for _ in range(team.size())]
    distributed.all_gather(parts, own.contiguous())
    return parts
