"""Training curves for TensorBoard. Like a log, they go to whatever the caller has set up, or nowhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from torch import nn

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.extras import library
from tailrex.training import team

Draw = Callable[[int, dict[str, float]], None]
"""Adds a point to each named curve, after that many training sentences."""

_runs: ContextVar[tuple[Path, dict[nn.Module, str]] | None] = ContextVar("runs", default=None)


def require_drawable(folder: PathArg | None, replaced: PathArg | None = None) -> None:
    """Refuse before the work starts. `replaced` is an output folder that is written as a whole."""
    if folder is None:
        return
    library("tensorboard", "tensorboard", "--tensorboard")
    if Path(folder).exists() and not Path(folder).is_dir():
        raise InputError("this is a file", "Give --tensorboard a folder.", file=folder)
    if replaced is not None and Path(folder).resolve().is_relative_to(Path(replaced).resolve()):
        raise InputError("the model would replace the curves", "Give --tensorboard a folder outside it.", file=folder)


@contextmanager
def drawing(folder: PathArg | None, network: nn.Module) -> Iterator[None]:
    """Within the block, each stage in the training of `network` is a run in `folder`."""
    members = {member: f"member-{number}" for number, member in enumerate(getattr(network, "members", ()), 1)}
    token = _runs.set(None if folder is None or team.rank() else (Path(folder), {network: "network"} | members))
    try:
        yield
    finally:
        _runs.reset(token)


@contextmanager
def stage(trained: nn.Module, sentences: int) -> Iterator[Draw]:
    """The curves of a stage that starts after `sentences`. TensorBoard hides what an earlier attempt drew past them."""
    if (runs := _runs.get()) is None:
        yield lambda *_: None
        return
    writers, (folder, names) = library("torch.utils.tensorboard", "tensorboard", "--tensorboard"), runs
    with writers.SummaryWriter(folder / names.get(trained, "pretraining"), purge_step=sentences + 1) as writer:

        def draw(at: int, values: dict[str, float]) -> None:
            for name, value in values.items():
                writer.add_scalar(name, value, at)
            writer.flush()

        yield draw
