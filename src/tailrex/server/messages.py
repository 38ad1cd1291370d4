"""The bodies of requests and answers."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from tailrex.formats.opennre import OpenNre
from tailrex.server.limits import Limits

Texts = Annotated[
    list[str],
    BeforeValidator(lambda text: [text] if isinstance(text, str) else text, json_schema_input_type=str | list[str]),
]


class Message(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Request(Message):
    # Any bound on strings makes pydantic refuse half a surrogate pair, which Arrow could not store.
    model_config = ConfigDict(extra="forbid", strict=True, str_min_length=0)


class ExtractRequest(Request):
    text: Texts = Field(examples=["Ada Byron was born in London."])
    """A text, or a list of texts whose evidence is pooled."""
    min_score: float | None = Field(None, ge=0, le=1)
    """The lowest score of a stated fact. By default, that of `tailrex extract`."""


class Described(Request):
    name: str = Field(min_length=1, max_length=100, pattern=r"\S")
    description: str = Field("", max_length=500)


class InspectRequest(Request):
    text: str = Field(examples=["Ada Byron was born in London."])
    relation: Described | None = None
    """One of your own, to look for in place of the model's. The server does not keep it."""


_MARKED = {"text": "Ada Byron was born in London.", "h": {"pos": [0, 9]}, "t": {"pos": [22, 28]}}


class PredictRequest(Request):
    pairs: list[OpenNre] = Field(examples=[[_MARKED]])
    """Sentences with a marked pair, like the lines of an OpenNRE file. Those of one pair form a bag."""
    top_k: int = Field(10, ge=0)
    """Relations to keep for each pair; 0 keeps all."""


class Prediction(Message):
    head: str
    tail: str
    head_name: str
    tail_name: str
    relation: str
    score: float
    text_score: float
    """From 0.5, the text supports the fact."""
    known: bool
    """The model's graph or labelled files hold this fact."""
    head_is_new: bool
    """The model has no entity of this id."""
    tail_is_new: bool


class Evidence(Message):
    document: int
    """The text's place in the request, from 0."""
    text: str
    head_span: tuple[int, int]
    """Code points of `text`, end excluded."""
    tail_span: tuple[int, int]
    score: float
    start: int
    """The offset of `text` in its document."""


class Fact(Prediction):
    head_type: str | None = None
    tail_type: str | None = None
    """From the pretrained reader. With `time` or `number`, the tail is a value in normal form."""
    evidence: list[Evidence]


class Answer(Message):
    pairs: int
    """The ordered pairs of entities that were scored."""
    notes: list[str]
    """Counts of what was read and left out, for people to read."""


class Extraction(Answer):
    facts: list[Fact]
    """Best first."""


class Entity(Message):
    id: str
    name: str
    type: str | None
    spans: list[tuple[int, int]]
    """Its mentions, in code points of the text."""


class Inspection(Extraction):
    entities: list[Entity]
    """A model that reads single sentences gives those that share one with another."""
    nearest_miss: Fact | None
    """Of what is not listed, the fact with the highest `text_score`, if any has a score worth working out."""


class Predictions(Answer):
    predictions: list[Prediction]
    """Pairs keep their order, and each one's relations come best first."""


class Health(Message):
    status: str = "ok"
    queued: int
    answered: int
    model_calls: int
    """Fewer than `answered` when requests have shared them."""


class About(Message):
    description: str
    relations: list[str]
    relation_names: dict[str, str]
    """By id."""
    entities: int
    names: list[str]
    """A few of the entities' names, to try it with."""
    example: str
    """A text in which it finds facts. Empty if none of those tried gave any."""
    finds_new: bool
    """Whether it finds names that are not among its entities."""
    limits: Limits


class Refusal(Message):
    detail: str
    """The cause and the remedy."""
