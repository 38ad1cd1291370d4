import typer

from tailrex.cli.options import Corpus, Engine, Entities, Kg, OutFolder, RayAddress, Seed


def command(
    kg: Kg,
    corpus: Corpus,
    out: OutFolder,
    entities: Entities = None,
    seed: Seed = 0,
    engine: Engine = "local",
    ray_address: RayAddress = None,
) -> None:
    """Label a corpus from a knowledge graph, and write training, validation and test files."""
    from tailrex.corpus.summary import describe
    from tailrex.urls import locate
    from tailrex.workflows.align import align

    typer.echo(describe(align(kg, corpus, out, entities, seed, engine=engine, ray_address=ray_address).summary))
    typer.echo(f"Wrote {locate(out)}; summary.json has every count.")
