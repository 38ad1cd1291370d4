from typing import Annotated

import typer

from tailrex.cli.options import Device, Force, LabelledFile, ModelFolder, OutFile, OwnEncoder, Precision, Relations

TopK = Annotated[int, typer.Option("--top-k", min=0, help="Relations to keep for each pair; 0 keeps all.")]
Format = Annotated[
    str,
    typer.Option(
        "--format", metavar="jsonl|docred", help="docred reads DocRED's documents whole, and writes a submission."
    ),
]


def command(
    model: ModelFolder,
    file: LabelledFile,
    out: OutFile,
    top_k: TopK = 10,
    device: Device = "auto",
    precision: Precision = None,
    relations: Relations = None,
    format: Format = "jsonl",
    encoder: OwnEncoder = None,
    force: Force = False,
) -> None:
    """Score marked pairs, and write each one's best relations as JSON lines. Labels in FILE are ignored."""
    from tailrex.workflows.predict import predict

    predict(
        model,
        file,
        out,
        top_k,
        device,
        precision=precision,
        relations=relations,
        format=format,
        encoder=encoder,
        force=force,
    )
