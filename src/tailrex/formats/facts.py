"""Extracted facts, read back from a file or a table."""

from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeVar

import pyarrow as pa
from pydantic import Field, FiniteFloat, ValidationError, model_validator

from tailrex.data.tables import PathArg
from tailrex.formats import records
from tailrex.formats.rows import Fields
from tailrex.formats.source import Source

Fact = dict[str, Any]
Checked = TypeVar("Checked", bound=Fields)

_SPAN = pa.list_(pa.int32())
SENTENCE = pa.struct({"document": pa.string(), "text": pa.large_string(), "head_span": _SPAN, "tail_span": _SPAN})
PLACE = pa.schema({"page": pa.int64(), "section": pa.string()})
"""What evidence has too where the corpus tells it, beside `fields`: the rest of its document's record."""
SOURCES = ("text", "types", "graph", "corpus")
"""What an explanation tells apart."""
_PROTOTYPES = pa.list_(pa.struct({"relation": pa.string(), "similarity": pa.float64()}))
FACTS = pa.schema(
    {
        **dict.fromkeys(("head", "tail", "head_name", "tail_name", "relation"), pa.string()),
        "score": pa.float64(),
        "text_score": pa.float64(),
        "evidence": pa.list_(pa.struct([*SENTENCE, ("score", pa.float64()), ("start", pa.int64())])),
        "explanation": pa.struct(dict.fromkeys(SOURCES, pa.float64()) | {"prototypes": _PROTOTYPES}),
        "priority": pa.float64(),
    }
)
_ORIGIN: dict[str, tuple[type, str]] = {
    **dict.fromkeys(("start", "page"), (int, "a whole number")),
    "section": (str, "text"),
    "fields": (dict, "an object"),
}


class Sentence(Fields, extra="allow"):
    document: str | None = None
    text: str
    head_span: tuple[int, int]
    tail_span: tuple[int, int]
    score: FiniteFloat | None = None

    @model_validator(mode="after")
    def _spans_fit(self) -> Self:
        for start, end in (self.head_span, self.tail_span):
            if not 0 <= start < end <= len(self.text):
                raise ValueError(f"the span {start}..{end} is empty or outside the {len(self.text)} characters")
        return self

    @model_validator(mode="after")
    def _origin_fits(self) -> Self:
        for name, (kind, meant) in _ORIGIN.items():
            if not isinstance((self.model_extra or {}).get(name), kind | None):
                raise ValueError(f"{name} must be {meant}")
        return self


class _Fact(Fields, extra="allow"):
    head: str = Field(min_length=1)
    tail: str = Field(min_length=1)
    head_name: str | None = None
    tail_name: str | None = None
    relation: str = Field(min_length=1)
    score: FiniteFloat
    text_score: FiniteFloat | None = None
    evidence: list[Sentence] = Field(default_factory=list)


def read_facts(facts: PathArg | pa.Table) -> Iterator[Fact]:
    """Each fact of an Arrow table, or of JSON or Parquet, with any further fields that it has."""
    source = Source("the table" if isinstance(facts, pa.Table) else facts, streamed=True)
    if isinstance(facts, pa.Table):
        source.unit = "row"
        given = records.batch_records(facts.to_batches(2048))
    elif records.is_parquet(source):
        given = records.batch_records(records.parquet_batches(source))
    elif records.is_json(source) or not source.start:
        given = records.json_records(source)
    else:
        raise source.error("this is neither JSON lines nor Parquet", "Give the facts that run or extract wrote.")
    for at, record in given:
        yield checked(_Fact, record, source, at).model_dump()


def checked(model: type[Checked], record: Any, source: Source, at: int) -> Checked:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"])) or "this record"
        cause = f"{field}: {fault['msg'].removeprefix('Value error, ')}"
        raise source.error(cause, "Mend or remove it.", at) from None


def schema_with(extras: Iterable[pa.Field]) -> pa.Schema:
    """`FACTS` whose evidence has these parts too."""
    usual = FACTS.field("evidence").type.value_type
    parts = [*usual, *(field for field in extras if field.name not in usual.names)]
    return FACTS.set(FACTS.get_field_index("evidence"), pa.field("evidence", pa.list_(pa.struct(parts))))


def new_entities(fact: Fact, seen: set[str]) -> Iterator[tuple[str, str | None]]:
    """The id and name of each of its entities that is not in `seen`, to which they are added."""
    for side in ("head", "tail"):
        if fact[side] not in seen:
            seen.add(fact[side])
            yield fact[side], fact[f"{side}_name"]
