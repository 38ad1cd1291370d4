"""A real cluster of two nodes, on 127.0.0.1."""

import os
import signal
import socket
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

import tailrex
from tailrex.corpus import scan, text
from tailrex.shards import cluster
from tailrex.shards.workspace import workspace


@dataclass
class Mortal:
    """A stage whose worker is killed at the second shard, once. Each start leaves a file that names its node."""

    stage: object
    folder: Path

    def __post_init__(self):
        self.records, self.device = self.stage.records, self.stage.device

    def start(self):
        import ray

        work, done = self.stage.start(), []
        (self.folder / f"started-{os.getpid()}").write_text(ray.get_runtime_context().get_node_id())
        deadline = time.monotonic() + 30
        while len(list(self.folder.glob("started-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)  # else a quick worker might finish before the other starts

        def mortal(shard):
            done.append(shard)
            if len(done) == 2 and not (self.folder / "killed").exists():
                (self.folder / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return work(shard)

        return mortal


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # Ray keeps a token there
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(Path(__file__).parents[2]), *sys.path]))


@pytest.fixture
def two_nodes():
    with cluster.loopback_only():
        from ray.cluster_utils import Cluster

        nodes = Cluster(shutdown_at_exit=False)
        try:
            for _ in range(2):
                node = nodes.add_node(
                    node_ip_address="127.0.0.1", resources=dict(cluster.NO_TPU), include_dashboard=False
                )
                assert "dashboard" not in node.all_processes
            yield nodes.address
        finally:
            nodes.shutdown()


def test_a_run_on_two_nodes_equals_a_local_one_though_a_worker_is_killed(two_nodes, world, tmp_path, monkeypatch):
    from tests.tiny import TINY  # it loads torch, and every worker imports this file

    def run(name, **engine):
        options = {"entities": world.entities, "preset": "fast", "settings": TINY, "epochs": 2, **engine}
        result = tailrex.run(world.kg, world.corpus, tmp_path / name, **options)
        assert len(result.facts) + len(result.suggested)
        return result.facts, result.suggested, result.metrics | {"seconds": None}

    def on_ray(folder, stage, inputs, real=cluster._on_ray):
        (notes := tmp_path / ("scoring" if stage.device else "scanning")).mkdir()
        return real(folder, Mortal(stage, notes), inputs)

    monkeypatch.setattr(text, "BATCH_BYTES", 40_000)
    monkeypatch.setattr(scan, "PARTITION", 400)
    monkeypatch.setattr(cluster, "_on_ray", on_ray)
    assert run("ray", engine="ray", ray_address=two_nodes) == run("local")
    for stage in ("scanning", "scoring"):
        nodes = [file.read_text() for file in (tmp_path / stage).glob("started-*")]
        assert (tmp_path / stage / "killed").exists() and len(set(nodes)) == 2 and len(nodes) <= 4


class Broken:
    records, device = (), None

    def start(self):
        raise ModuleNotFoundError("No module named 'absent'")


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as deaf, cluster.loopback_only(), pytest.raises(tailrex.InputError, match="cannot be reached"):
        deaf.bind(("127.0.0.1", 0))
        with workspace(engine="ray", ray_address=f"127.0.0.1:{deaf.getsockname()[1]}"):
            pass


def test_without_an_address_ray_starts_on_loopback_and_stops():
    with workspace(engine="ray") as space:
        import ray

        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        assert "dashboard" not in ray._private.worker._global_node.all_processes
        with pytest.raises(tailrex.InputError, match=r"worker failed .*absent"):
            list(space.map(Broken(), [1]))
    assert not ray.is_initialized()


def test_a_network_gets_the_gpus_and_a_scan_the_cores():
    resources = {"CPU": 64.0, "GPU": 4.0}
    assert cluster.worker_pool(resources, "auto", 100) == (4, {"num_gpus": 1})
    assert cluster.worker_pool(resources, "cpu", 100) == (64, {"num_cpus": 1})
    assert cluster.worker_pool(resources, None, 10) == (10, {"num_cpus": 1})
    with pytest.raises(tailrex.InputError, match="no GPU"):
        cluster.worker_pool({"CPU": 2.0}, "cuda", 10)
