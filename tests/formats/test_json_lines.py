import gzip
import json

import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tailrex.formats import json_lines

TEXTS = st.none() | st.text('a北😀 "\\\n\x1f\x7f', max_size=3) | st.text("ab", max_size=70)
SCHEMA = pa.schema({'a "name"': pa.string(), "score": pa.float64(), "spans": pa.list_(pa.int32()), "b": pa.string()})
ROWS = st.tuples(TEXTS, st.none() | st.floats(0, 1), st.lists(st.integers(0, 9), max_size=2), TEXTS)


@settings(max_examples=100, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(ROWS, max_size=8))
def test_every_value_comes_back_in_order(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(json_lines, "_ROWS_AT_ONCE", 2)
    records = [dict(zip(SCHEMA.names, row, strict=True)) for row in rows]
    table = pa.Table.from_pylist(records, SCHEMA)
    json_lines.write_json_lines([table[:3], table[3:]], path := tmp_path / "out.jsonl.gz")
    assert list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines())) == records
