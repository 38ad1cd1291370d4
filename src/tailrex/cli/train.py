from typing import Annotated

import typer

from tailrex.cli import options

NegativeShare = Annotated[
    float, typer.Option("--negative-share", help="The share of unlinked pairs that were drawn as NA, for --precision.")
]


def command(
    train: options.Train,
    out: options.OutFolder,
    valid: options.Valid = None,
    preset: options.Preset = "fast",
    kg: options.OptionalKg = None,
    entities: options.Entities = None,
    relations: options.Relations = None,
    corpus: options.OptionalCorpus = None,
    cooccurrence: options.Cooccurrence = None,
    word_vectors: options.WordVectors = None,
    relation_vectors: options.RelationVectors = None,
    encoder: options.Encoder = None,
    settings: options.Settings = None,
    epochs: options.Epochs = None,
    valid_share: options.ValidShare = 0.1,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    negative_share: NegativeShare = 1.0,
    feedback: options.Feedback = None,
    tensorboard: options.TensorBoard = None,
    force: options.Force = False,
) -> None:
    """Train a model on labelled sentences."""
    arguments = dict(locals())
    arguments["settings"] = options.parse_settings(settings)
    from tailrex.training import team
    from tailrex.workflows.train import train as train_model

    train_model(**arguments)
    if team.rank() == 0:
        typer.echo(f"Wrote {out}.")
