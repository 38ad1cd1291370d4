"""Options that several commands share."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tailrex.errors import InputError

KG_HELP = "Known facts: a table of head, relation and tail."
CORPUS_HELP = "Raw text: a file, a folder or a glob."

Kg = Annotated[Path, Option("--kg", help=KG_HELP)]
OptionalKg = Annotated[Path | None, Option("--kg", help=KG_HELP)]
Corpus = Annotated[Path, Option("--corpus", help=CORPUS_HELP)]
OptionalCorpus = Annotated[Path | None, Option("--corpus", help=CORPUS_HELP)]
Entities = Annotated[Path | None, Option("--entities", help="A table of id, name, and optionally aliases and types.")]
Relations = Annotated[
    Path | None,
    Option("--relations", help="A table of id, and optionally name, description, examples, types and more."),
]
OutFolder = Annotated[Path, Option("--out", help="The folder to write.")]
OutFile = Annotated[Path, Option("--out", help="The file to write.")]
ModelFolder = Annotated[
    str, Argument(metavar="MODEL", help="general, a folder written by train or run, or a Hub name.")
]
LabelledFile = Annotated[Path, Argument(metavar="FILE", help="Sentences with marked pairs, such as OpenNRE JSONL.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**32 - 1, help="Seeds every random choice.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]

Train = Annotated[Path, Option("--train", help="Labelled sentences to learn from.")]
Valid = Annotated[
    Path | None, Option("--valid", help="Labelled sentences to pick the epoch by. Else pairs are split off.")
]
ValidShare = Annotated[float, Option("--valid-share", help="The share of pairs split off without --valid.")]
Cooccurrence = Annotated[Path | None, Option("--cooccurrence", help="A table of head, tail and count.")]
WordVectors = Annotated[Path | None, Option("--word-vectors", help="A GloVe or word2vec file, in place of skip-gram.")]
RelationVectors = Annotated[
    Path | None, Option("--relation-vectors", help="A vector per relation in GloVe's format, in place of TransE.")
]
Preset = Annotated[str, Option("--preset", help="A name from `tailrex presets`, or a TOML file.")]
RunPreset = Annotated[
    str | None, Option("--preset", help="accurate, or fast if the text is not English. See `tailrex presets`.")
]
Settings = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting. May be repeated.")]
Encoder = Annotated[str | None, Option("--encoder", help="For accurate: a Hugging Face encoder, by name or folder.")]
OwnEncoder = Annotated[
    str | None, Option("--encoder", help="For general without a network: a folder with its encoder.")
]
Ner = Annotated[
    str | None, Option("--ner", help="Find new entities too: general, spacy:NAME, or a Hugging Face name or folder.")
]
NerTypes = Annotated[str, Option("--ner-types", metavar="PER,ORG", help="The only tags to take.")]
MinScore = Annotated[
    float | None,
    Option("--min-score", min=0, max=1, help="The lowest score of a listed fact. Else 0.5, or 0.1 for fast."),
]
IncludeKnown = Annotated[bool, Option("--include-known", help="Also list the graph's own facts, with their evidence.")]
Epochs = Annotated[int | None, Option("--epochs", min=1, help="Train exactly this many epochs.")]
Device = Annotated[str, Option("--device", metavar="auto|cpu|cuda", help="Where the network runs.")]
Engine = Annotated[str, Option("--engine", metavar="local|ray", help="What works through the corpus's shards.")]
RayAddress = Annotated[
    str | None, Option("--ray-address", metavar="ADDRESS", help="A running Ray cluster. Else Ray starts locally.")
]
Feedback = Annotated[
    list[Path] | None, Option("--feedback", help="Decisions on facts, from the report or a sheet. May be repeated.")
]
Force = Annotated[bool, Option("--force", help="Replace files that tailrex did not write, or that were changed since.")]
Precision = Annotated[
    float | None, Option("--precision", help="List only as many facts as reach this precision, such as 0.9.")
]
TensorBoard = Annotated[Path | None, Option("--tensorboard", help="A folder for live training curves.")]
Protocol = Annotated[str, Option("--protocol", metavar="default|papers", help="How facts and ties are counted.")]
RelationOrder = Annotated[Path | None, Option("--relation-order", help="For papers: the benchmark's relation map.")]
TailLists = Annotated[
    list[Path] | None, Option("--tail-list", help="A fixed list of the relations under 100 rows; again for under 200.")
]


def parse_settings(assignments: list[str] | None, *, several: bool = False) -> dict[str, Any]:
    """`NAME=VALUE` with TOML values, where a plain word needs no quotes. With `several`, `NAME=VALUE,VALUE,...`."""
    parsed = {}
    for assignment in assignments or ():
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"{assignment!r} has no value", "Write it as NAME=VALUE, such as dropout=0.3.")
        try:
            parsed[name.strip()] = tomllib.loads(f"value = [{text}]" if several else f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            parsed[name.strip()] = text.split(",") if several else text
    return parsed
