"""Columns as JSON text."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def strung(*pieces: Any) -> Any:
    """Strings and columns of them, end to end. Null where a piece is."""
    columns = (pa.scalar(each, pa.large_string()) if isinstance(each, str) else each for each in (*pieces, ""))
    return pc.binary_join_element_wise(*columns)


def quoted(strings: pa.Array) -> pa.Array:
    """As JSON. Only those with a control character go through Python."""
    strings = strings.cast(pa.large_string())
    plain = strung('"', pc.replace_substring(pc.replace_substring(strings, "\\", "\\\\"), '"', '\\"'), '"')
    odd = pc.match_substring_regex(strings, r"[\x00-\x1f]").fill_null(False)
    escaped = [encode(each) for each in strings.filter(odd).to_pylist()]
    return pc.replace_with_mask(plain, odd, pa.array(escaped, pa.large_string()))
