import typer

from tailrex.cli.options import Corpus, Engine, Entities, Force, Kg, OutFolder, RayAddress, Seed


def command(
    kg: Kg,
    corpus: Corpus,
    out: OutFolder,
    entities: Entities = None,
    seed: Seed = 0,
    engine: Engine = "local",
    ray_address: RayAddress = None,
    force: Force = False,
) -> None:
    """Label a corpus from a knowledge graph, and write training, validation and test files."""
    from tailrex.corpus.summary import describe
    from tailrex.urls import locate
    from tailrex.workflows.align import align

    typer.echo(
        describe(align(kg, corpus, out, entities, seed, engine=engine, ray_address=ray_address, force=force).summary)
    )
    typer.echo(f"Wrote {locate(out)}; summary.json has every count.")
