"""The options of the commands that work through a corpus."""

from typing import Annotated

from typer import Option

Engine = Annotated[str, Option("--engine", metavar="local|ray", help="What works through the corpus's shards.")]
RayAddress = Annotated[
    str | None, Option("--ray-address", metavar="ADDRESS", help="A running Ray cluster. Else Ray starts locally.")
]
