"""The `tailrex` command. Each verb is a thin file over one public function, imported only when it runs."""

import importlib
import logging
import signal
import sys

import typer

from tailrex.errors import InputError

COMMANDS = (
    "demo",
    "run",
    "align",
    "train",
    "predict",
    "evaluate",
    "extract",
    "add_relation",
    "export",
    "serve",
    "check",
    "convert",
    "presets",
    "compare",
    "similar",
    "datasets",
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="From a knowledge graph and raw text to ranked new facts, with the sentences that state them.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"color": False},  # escape codes in a user's text must not reach the terminal
    )
    for name in COMMANDS:
        app.command(name.replace("_", "-"))(importlib.import_module(f"tailrex.cli.{name}").command)
    return app


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    log = logging.getLogger("tailrex")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary folders go
    try:
        build_app()()
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error}")
