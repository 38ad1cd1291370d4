"""`tailrex serve` under a fixed number of local clients: latency and throughput. Any failed request is an error."""

import http.client
import itertools
import json
import lzma
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from common import TAILREX, parser

LOADS = [("/extract", 1), ("/extract", 8), ("/extract", 32), ("/predict", 1), ("/predict", 32)]
"""A path and its clients. Each client sends one sentence, and the next when it has the answer."""


@contextmanager
def serving(model: Path) -> Iterator[int]:
    with subprocess.Popen([TAILREX, "serve", model, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        if not (found := re.search(r"127\.0\.0\.1:(\d+)", line := server.stderr.readline())):
            server.kill()
            sys.exit(line + server.stderr.read())
        with ThreadPoolExecutor(1) as reader:
            reader.submit(sys.stderr.writelines, server.stderr)
            try:
                yield int(found[1])
            finally:
                server.send_signal(signal.SIGINT)


def client(port: int, path: str, bodies: Iterator[bytes], until: float) -> list[tuple[int, float]]:
    """Each request's status and seconds. A broken connection raises."""
    answers = []
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        while (start := time.perf_counter()) < until:
            connection.request("POST", path, next(bodies), {"Content-Type": "application/json"})
            response = connection.getresponse()
            response.read()
            answers.append((response.status, time.perf_counter() - start))
    return answers


def shared_calls(port: int) -> np.ndarray:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/health")
        health = json.load(connection.getresponse())
    return np.array([health["answered"], health["model_calls"]])


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", type=Path, help="by default the one that main_job.py leaves")
    arguments.add_argument("--seconds", type=float, default=20, help="for all the loads together")
    given = arguments.parse_args()
    with lzma.open(given.data / "wikifb" / "test.jsonl.xz") as lines:
        rows = [json.loads(line) for line in itertools.islice(lines, 0, 20_000, 5)]
    bodies = {
        "/extract": [json.dumps({"text": row["text"]}).encode() for row in rows],
        "/predict": [json.dumps({"pairs": [row]}).encode() for row in rows],
    }
    statuses: Counter[int] = Counter()
    print("| Path | Clients | Requests/s | Median ms | 95% | 99% | Requests a call |\n|---|" + "--:|" * 6)
    with serving(given.model or given.out / "main-job" / "model") as port:
        for path, clients in LOADS:
            before, start, stream = shared_calls(port), time.perf_counter(), itertools.cycle(bodies[path])
            until = start + given.seconds / len(LOADS)
            with ThreadPoolExecutor(clients) as pool:
                jobs = [pool.submit(client, port, path, stream, until) for _ in range(clients)]
                status, seconds = zip(*(answer for job in jobs for answer in job.result()), strict=True)
            rate, (answered, calls) = len(status) / (time.perf_counter() - start), shared_calls(port) - before
            figures = (f"{figure:.1f}" for figure in (rate, *np.percentile(seconds, [50, 95, 99]) * 1000))
            print(f"| `{path}` | {clients} | {' | '.join(figures)} | {answered / max(calls, 1):.1f} |")
            statuses.update(status)
    print(f"\n{statuses.total():,} requests, {statuses.total() - statuses[200]} failed")
    if set(statuses) != {200}:
        sys.exit(f"statuses: {dict(statuses)}")


if __name__ == "__main__":
    main()
