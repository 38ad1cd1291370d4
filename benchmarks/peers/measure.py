"""Time and memory, taken in the same way on both sides. It needs only the standard library."""

import json
import re
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def timed(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start


def median_seconds(function: Callable[[Any], Any], inputs: Iterable[Any]) -> float:
    return statistics.median(timed(function, each)[1] for each in inputs)


def peak_gb() -> float:
    """This process's largest resident size so far. `getrusage` would include that of the process that started it."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**20


def report(**figures: Any) -> None:
    print(json.dumps({"peak_gb": peak_gb()} | figures))
