"""Documents with their mentions as Arrow tables, so that they are found once and read often."""

from collections.abc import Sequence

import pyarrow as pa

from tailrex.data.documents import Document, Entity, Mention

_ENTITY = pa.struct({"id": pa.string(), "name": pa.string(), "types": pa.list_(pa.string()), "is_new": pa.bool_()})
_NUMBERS = pa.list_(pa.list_(pa.int64()))
STORED = pa.schema(
    {
        "id": pa.string(),
        "text": pa.large_string(),
        "sentences": _NUMBERS,
        "entities": pa.list_(_ENTITY),
        "mentions": _NUMBERS,
    }
)


def table_of(documents: Sequence[Document]) -> pa.Table:
    return pa.Table.from_pylist(list(map(vars, documents)), STORED)


def documents_of(table: pa.Table) -> list[Document]:
    return [
        Document(
            id=row["id"],
            text=row["text"],
            sentences=[(start, end) for start, end in row["sentences"]],
            entities=[Entity(**entity | {"types": tuple(entity["types"])}) for entity in row["entities"]],
            mentions=list(map(Mention._make, row["mentions"])),
        )
        for row in table.to_pylist()
    ]
