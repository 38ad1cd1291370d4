from tailrex.cli.options import Force, LabelledFile, OutFile


def command(file: LabelledFile, out: OutFile, force: Force = False) -> None:
    """Write labelled sentences of any known format as OpenNRE JSONL, or as Parquet if OUT ends in .parquet."""
    from tailrex.workflows.convert import convert

    convert(file, out, force=force)
