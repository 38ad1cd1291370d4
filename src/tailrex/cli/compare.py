from pathlib import Path
from typing import Annotated

import typer

from tailrex.cli import options

Test = Annotated[Path, typer.Option("--test", help="Labelled sentences to report on. Nothing is chosen by them.")]
Presets = Annotated[list[str], typer.Option("--preset", help="Names or TOML files, with commas or repeated.")]
Seeds = Annotated[int, typer.Option("--seeds", min=1, help="How many seeds to train each preset with, from 0.")]
Grid = Annotated[
    list[str] | None, typer.Option("--grid", metavar="NAME=A,B", help="Values to choose among on validation.")
]
KeepRepeats = Annotated[bool, typer.Option("--keep-repeats", help="Let a bag hold repeated rows, as the papers do.")]


def command(
    train: options.Train,
    test: Test,
    presets: Presets,
    out: options.OutFolder,
    valid: options.Valid = None,
    seeds: Seeds = 1,
    grid: Grid = None,
    settings: options.Settings = None,
    encoder: options.Encoder = None,
    epochs: options.Epochs = None,
    kg: options.OptionalKg = None,
    entities: options.Entities = None,
    relations: options.Relations = None,
    corpus: options.OptionalCorpus = None,
    cooccurrence: options.Cooccurrence = None,
    word_vectors: options.WordVectors = None,
    relation_vectors: options.RelationVectors = None,
    valid_share: options.ValidShare = 0.1,
    protocol: options.Protocol = "default",
    relation_order: options.RelationOrder = None,
    tail_lists: options.TailLists = None,
    keep_repeats: KeepRepeats = False,
    device: options.Device = "auto",
    force: options.Force = False,
) -> None:
    """Train presets side by side, and write the papers' tables and figures. Run it again to resume."""
    arguments = dict(locals())
    arguments |= {
        "presets": [name.strip() for names in presets for name in names.split(",")],
        "seeds": range(seeds),
        "grid": options.parse_settings(grid, several=True),
        "settings": options.parse_settings(settings),
        "tail_lists": tail_lists or (),
    }
    from tailrex.report.tables import to_markdown
    from tailrex.workflows.compare import compare

    results = compare(**arguments)
    typer.echo(to_markdown(results))
    for name, trials in results.items() if grid else ():
        typer.echo(f"{name}: validation chose {trials[0]['chosen']}")
    typer.echo(f"Wrote {out / 'tables'} and {out / 'figures'}.")
