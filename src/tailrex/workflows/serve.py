"""Answer HTTP requests with a model."""

import socket
from collections.abc import Collection
from ipaddress import ip_address
from typing import TYPE_CHECKING

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.extras import library
from tailrex.formats.mentions import Mention
from tailrex.progress import console, log
from tailrex.report.names import relation_names
from tailrex.server.limits import Limits
from tailrex.workflows.apart import apart
from tailrex.workflows.example import example_text, some_facts
from tailrex.workflows.load import load_with
from tailrex.workflows.model import Model
from tailrex.workflows.reader_model import ReaderModel

if TYPE_CHECKING:
    from fastapi import FastAPI

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def serve(
    model: PathArg | Model,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    allow_host: Collection[str] | None = None,
    relations: PathArg | None = None,
    encoder: str | None = None,
    ner: str | None = None,
    ner_types: str | Collection[str] = (),
    device: str = "auto",
    **limits: int,
) -> None:
    """Serve until interrupted. Port 0 takes a free one. `limits` are the fields of `Limits`.

    On a loopback address, or with `allow_host`, a request must be addressed to a loopback name or one of those. That
    keeps out a web page whose own name has been pointed at this machine.
    """
    uvicorn = library("uvicorn", "serve", "the server")
    with _bound(host, port) as listener:
        address, port = listener.getsockname()[:2]
        local, name = ip_address(address).is_loopback, f"[{address}]" if ":" in address else address
        hosts = [*LOOPBACK, name, *(allow_host or ())] if local or allow_host else ["*"]
        app = create_app(
            model,
            hosts=hosts,
            relations=relations,
            encoder=encoder,
            ner=ner,
            ner_types=ner_types,
            device=device,
            **limits,
        )
        if not local:
            log.warning("there is no password: whoever reaches this address can ask what the model's graph holds")
        log.info("serving on http://%s:%d/ until Ctrl-C", name, port)
        quiet, console.quiet = console.quiet, True  # or each request would draw a progress bar
        try:
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
        finally:
            console.quiet = quiet


def create_app(
    model: PathArg | Model,
    *,
    hosts: Collection[str] = LOOPBACK,
    relations: PathArg | None = None,
    encoder: str | None = None,
    ner: str | None = None,
    ner_types: str | Collection[str] = (),
    device: str = "auto",
    **limits: int,
) -> "FastAPI":
    """The ASGI application, to mount in your own or to run under another server."""
    library("fastapi", "serve", "the server")
    from tailrex.server.app import build_app
    from tailrex.server.messages import About
    from tailrex.server.notes import with_notes

    checked = Limits(**limits)
    if odd := [host for host in hosts if host != "*" and "*" in host.removeprefix("*.")]:
        raise InputError(f"{odd[0]!r} is no host", "Give a name such as facts.example.org, or *.example.org.")
    loaded = load_with(model, device, relations, encoder)
    scorer, entities = apart(loaded, ner, ner_types), loaded.entities
    given = {relation.id: relation.name for relation in loaded.reader.relations}
    called = relation_names(loaded.relations, given, loaded.descriptions)
    about = About(
        description=loaded.preset.description,
        relations=loaded.relations,
        relation_names=called,
        entities=len(entities),
        names=list(dict.fromkeys(name for head, _, tail in some_facts(loaded, 3) for name in (head, tail))),
        example=with_notes(lambda: example_text(scorer, called))[0],
        finds_new=ner is not None or (isinstance(loaded, ReaderModel) and loaded.memory.finds_new),
        limits=checked,
    )
    # The kernels are compiled or loaded now, so that the first request is as quick as any.
    marked = [[Mention(0, 3, id="one"), Mention(8, 11, id="other")]]
    with_notes(lambda: scorer.facts([scorer.candidates([f"Ann met Bob. {', '.join(about.names)}"], marked)], 0))
    return build_app(scorer, about, hosts)


def _bound(host: str, port: int) -> socket.socket:
    """Before the model loads, so that a port in use is reported at once."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}:{port} ({error})", "Give another --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits for a delayed ACK
    return listener
