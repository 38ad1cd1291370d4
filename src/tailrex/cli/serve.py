from typing import Annotated

from typer import Option

from tailrex.cli.options import Device, ModelFolder, Ner, NerTypes, OwnEncoder, Relations
from tailrex.server.limits import Limits

Host = Annotated[str, Option("--host", help="The address to listen on. 0.0.0.0 lets other machines in.")]
Port = Annotated[int, Option("--port", min=0, max=65535, help="0 takes a free one.")]
AllowHost = Annotated[
    list[str] | None, Option("--allow-host", help="A name that requests may use, such as a proxy's. May be repeated.")
]


def command(
    model: ModelFolder,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    allow_host: AllowHost = None,
    relations: Relations = None,
    encoder: OwnEncoder = None,
    ner: Ner = None,
    ner_types: NerTypes = "",
    max_bytes: Annotated[int, Option(help="Of a request's body.")] = Limits.max_bytes,
    max_texts: Annotated[int, Option(help="In a request.")] = Limits.max_texts,
    max_pairs: Annotated[int, Option(help="Of entities in a request's sentences.")] = Limits.max_pairs,
    max_queue: Annotated[int, Option(help="Requests at once. More are refused.")] = Limits.max_queue,
    device: Device = "auto",
) -> None:
    """Answer HTTP requests with a model: raw text or marked pairs in, facts out. It has a page to try it on."""
    arguments = dict(locals())
    from tailrex.workflows.serve import serve

    serve(**arguments)
