"""The columns of the Arrow tables that readers return and every stage takes."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tailrex.data.ragged import Array

PathArg = str | PathLike[str]
PathArgs = PathArg | Sequence[PathArg]
"""One file or several."""

NA = "NA"
"""The label of a pair without a relation. Readers map other spellings to it."""

SPAN_COLUMNS = ("head_start", "head_end", "tail_start", "tail_end")

PAIRS = pa.schema(
    [
        ("head", pa.string()),
        ("tail", pa.string()),
        ("head_name", pa.string()),
        ("tail_name", pa.string()),
        ("head_types", pa.list_(pa.string())),
        ("tail_types", pa.list_(pa.string())),
    ]
)

INSTANCES = pa.schema(
    [
        *PAIRS,
        ("text", pa.large_string()),
        *((name, pa.int32()) for name in SPAN_COLUMNS),  # code points of text, end excluded
        ("relation", pa.string()),  # null where the row has no label
        ("document", pa.string()),
        ("syntax", pa.string()),  # the dependency path from head to tail, null without a parse
    ]
)

TRIPLES = pa.schema([("head", pa.string()), ("relation", pa.string()), ("tail", pa.string())])

ENTITIES = pa.schema(
    [("id", pa.string()), ("name", pa.string()), ("aliases", pa.list_(pa.string())), ("types", pa.list_(pa.string()))]
)

RELATIONS = pa.schema(
    [
        ("id", pa.string()),
        ("name", pa.string()),
        ("description", pa.string()),
        ("parent", pa.string()),  # the node above it in the hierarchy, which may have a row of its own
        ("group", pa.string()),  # LeKAN's merged top node, where the user overrides the rule
        ("head_types", pa.list_(pa.string())),  # this and the rest are null where the user does not say
        ("tail_types", pa.list_(pa.string())),
        ("symmetric", pa.bool_()),
        ("inverse", pa.string()),
        ("examples", pa.list_(pa.string())),  # sentences such as "[Ada] was born in {London}."
    ]
)

COOCCURRENCE = pa.schema([("head", pa.string()), ("tail", pa.string()), ("count", pa.int64())])
"""Sentences per unordered pair, each pair once."""

DOCUMENTS = pa.schema([("id", pa.string()), ("text", pa.large_string())])


def positions(values: pa.Array | pa.ChunkedArray, known: pa.Array | pa.ChunkedArray) -> Array:
    """The index in `known` of each value, or -1."""
    return pc.index_in(values, known).fill_null(-1).to_numpy().astype("int64")


def codes(column: pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Number the distinct values in order of appearance."""
    chunks = column.dictionary_encode().chunks or [pa.array([], column.type).dictionary_encode()]
    return pa.concat_arrays([chunk.indices for chunk in chunks]).to_numpy().astype("int64"), chunks[-1].dictionary


def joined(*columns: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Columns of one type, end to end."""
    return pa.concat_arrays([part.combine_chunks() if isinstance(part, pa.ChunkedArray) else part for part in columns])


def bytes_of(texts: pa.Array) -> tuple[Array, Array]:
    """The UTF-8 buffer of some strings, and their offsets in it."""
    _, offsets, data = texts.buffers()
    width = np.int64 if texts.type == pa.large_string() else np.int32
    offsets = np.frombuffer(offsets or bytes(8), width)[texts.offset : texts.offset + len(texts) + 1].astype(np.int64)
    data = np.frombuffer(data or b"", np.uint8)
    data.flags.writeable = False  # one signature, so a kernel is compiled once
    return data, offsets


def trailing_bytes(data: Array) -> Array:
    """Where UTF-8 has a byte 10xxxxxx, which begins no character."""
    return np.flatnonzero(data.view(np.int8) < -64)


def encoded(texts: Iterable[str]) -> tuple[Array, Array]:
    """`bytes_of` for Python's strings."""
    parts = [text.encode() for text in texts]
    return np.frombuffer(b"".join(parts), np.uint8), np.array([0, *accumulate(map(len, parts))])
