"""The engine of many machines. Ray Data carries each shard to a worker and its result back, so they share no disk."""

import logging
import os
import re
import socket
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pyarrow as pa

from tailrex.checkpoints import decode, encode, save
from tailrex.errors import InputError
from tailrex.extras import library
from tailrex.shards.engines import CORES, Engine, Stage
from tailrex.shards.spools import Shards

NO_TPU = {"TPU": 0}
"""A node that finds a TPU asks Google's metadata server about it."""


@contextmanager
def ray_engine(address: str | None, folder: Path) -> Iterator[Engine]:
    """On the cluster at `address`, else on the one that this process has joined, else on one of its own."""
    ray = library("ray", "ray", "--engine ray")
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        if not ray.is_initialized():
            options: dict[str, Any] = {"address": address}
            if not address:
                stack.enter_context(loopback_only())
                options = {"address": "local", "num_cpus": CORES, "resources": NO_TPU, "include_dashboard": False}
            stack.callback(ray.shutdown)
            try:
                if head := re.fullmatch(r"([\w.-]+):(\d+)", address or ""):  # Ray would retry for minutes
                    socket.create_connection((head[1], int(head[2])), timeout=10).close()
                ray.init(**options, logging_level=logging.WARNING, log_to_driver=False)
            except (OSError, OverflowError, ValueError) as error:
                remedy = "Give --ray-address the HOST:PORT of the head, from a machine of the cluster."
                raise InputError(f"Ray cannot be reached ({error})", remedy) from None
        yield partial(_on_ray, folder)


@contextmanager
def loopback_only() -> Iterator[None]:
    """Ray nodes that start in this block listen on 127.0.0.1 and call no other address."""
    # Where clusters are enabled, a node learns its own address by connecting a socket to a public one.
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        patch.dict(os.environ, settings),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even without a dashboard or statistics this server asks three clouds' metadata addresses, and has no switch.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def worker_pool(resources: dict[str, float], device: str | None, shards: int) -> tuple[int, dict[str, Any]]:
    """How many workers a stage gets, and what each reserves."""
    on_gpu = device in ("auto", "cuda") and resources.get("GPU", 0) >= 1
    if device == "cuda" and not on_gpu:
        raise InputError("the Ray cluster has no GPU", "Use --device cpu.")
    workers = int(resources["GPU"] if on_gpu else resources.get("CPU", 1))
    return max(1, min(workers, shards)), {"num_gpus": 1} if on_gpu else {"num_cpus": 1}


def _on_ray(folder: Path, stage: Stage, inputs: Iterable[Any]) -> Iterator[Any]:
    import ray
    import ray.data

    with tempfile.TemporaryDirectory(dir=folder) as waiting:
        stored = inputs if isinstance(inputs, Shards) else _saved(inputs, Path(waiting))
        if not len(stored):
            return
        workers, reserved = worker_pool(ray.cluster_resources(), stage.device, len(stored))
        shards = ray.data.from_items(list(range(len(stored))), override_num_blocks=len(stored))
        shards.context.execution_options.preserve_order = True
        shards.context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        results = shards.map_batches(
            partial(_read, stored),
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=workers // 8 + 1),
            num_cpus=0,
            label_selector=here,
        ).map_batches(
            _Worker,
            batch_format="pyarrow",
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=workers, max_size=workers),
            fn_constructor_args=([ray.put(stage)],),
            **reserved,
        )
        try:
            for batch in results.iter_batches(batch_size=None, batch_format="pyarrow"):
                yield from (decode(value.as_buffer(), *stage.records) for value in batch["value"])
        except ray.exceptions.RayError as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise InputError(f"a Ray worker failed ({cause})", "Every node needs this release of tailrex.") from error


def _saved(inputs: Iterable[Any], folder: Path) -> list[Path]:
    files = []
    for number, value in enumerate(inputs):
        files.append(folder / str(number))
        save(files[-1], value)
    return files


def _read(stored: Shards | list[Path], batch: pa.Table) -> pa.Table:
    values = (stored[number] for number in batch["item"].to_pylist())
    return _block([value.read_bytes() if isinstance(value, Path) else encode(value) for value in values])


class _Worker:
    def __init__(self, reference: list[Any]) -> None:
        import ray

        self._stage = ray.get(reference[0])
        self._work = self._stage.start()

    def __call__(self, batch: pa.Table) -> pa.Table:
        inputs = (decode(value.as_buffer(), *self._stage.records) for value in batch["value"])
        return _block([encode(self._work(each)) for each in inputs])


def _block(values: list[bytes]) -> pa.Table:
    return pa.table({"value": pa.array(values, pa.large_binary())})
