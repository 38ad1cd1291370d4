import threading
from itertools import count

import pyarrow as pa
import pytest

from tailrex.data.parallel import in_parallel


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)


def test_items_run_at_once_and_keep_their_order():
    barrier = threading.Barrier(3, timeout=20)
    assert list(in_parallel(lambda item: (barrier.wait(), item)[1], range(30))) == list(range(30))


def test_it_reads_only_a_little_ahead():
    items = count()
    assert next(in_parallel(str, items)) == "0" and next(items) < 10


def test_the_first_failure_in_order_is_raised():
    with pytest.raises(ValueError, match="'x'"):
        list(in_parallel(int, ["1", "x", "y"]))
