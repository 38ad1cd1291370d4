import json
from typing import Annotated

import typer

from tailrex.cli.options import Json, ModelFolder
from tailrex.errors import InputError

Entity = Annotated[str | None, typer.Argument(help="An entity's id or name.")]
TopK = Annotated[int, typer.Option("--top-k", min=1, help="How many neighbours to list.")]
Tree = Annotated[bool, typer.Option("--tree", help="Show the model's relation tree instead.")]


def command(
    model: ModelFolder,
    head: Entity = None,
    tail: Entity = None,
    top_k: TopK = 5,
    tree: Tree = False,
    as_json: Json = False,
) -> None:
    """List the prototypes and the pairs nearest to a pair, or show the relation tree."""
    if not tree and (head is None or tail is None):
        raise InputError("a pair is missing", "Give a head and a tail, or --tree.")
    from tailrex.workflows.load import load
    from tailrex.workflows.similar import similar

    loaded = load(model, "cpu")
    if tree or head is None or tail is None:
        own = loaded.tree
        added = [name for name in loaded.relations if name not in {path[-1] for path in own.paths}]
        paths = json.dumps([*own.paths[1:], *([name] for name in added)], ensure_ascii=False)
        outline = "\n".join([own.outline(loaded.support), *(f"{name} (added)" for name in added)])
        typer.echo(paths if as_json else outline)
        return
    found = {name: table.to_pylist() for name, table in similar(loaded, head, tail, top_k)._asdict().items()}
    if as_json:
        typer.echo(json.dumps(found, ensure_ascii=False))
        return
    typer.echo("Nearest prototypes, by cosine")
    for row in found["prototypes"]:
        typer.echo("{cosine:6.2f}  {relation} ({training_rows:,} rows)".format_map(row))
    typer.echo("Nearest training pairs, by the cosine of their mutual relations")
    for row in found["pairs"]:
        typer.echo("{cosine:6.2f}  {head_name} -> {tail_name}: ".format_map(row) + ", ".join(row["relations"]))
