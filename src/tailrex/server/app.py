"""The routes."""

from collections.abc import Callable, Collection, Hashable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from tailrex import __version__
from tailrex.data.bags import Bags
from tailrex.data.documents import Relation
from tailrex.formats.labelled import read_bags
from tailrex.report import SHARED_ASSETS
from tailrex.server import messages
from tailrex.server.batching import Batcher, Score
from tailrex.server.guards import at_most, guard
from tailrex.server.limits import MAX_NAME_BYTES, MAX_PREDICTIONS
from tailrex.server.notes import with_notes

_STATIC = Path(__file__).with_name("static")
_PAGE_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": messages.Refusal, "description": description}
    for status, description in {
        400: "The body is not UTF-8",
        413: "The request is past a limit",
        422: "The request has a mistake",
        503: "The queue is full",
    }.items()
}


class Scorer(Protocol):
    """Each input's result must be the same whatever the other inputs are."""

    def candidates(self, texts: list[str]) -> Any: ...
    def count_pairs(self, given: Any) -> tuple[int, int]: ...
    def facts(self, inputs: Sequence[Any], min_score: float | None) -> list[list[dict[str, Any]]]: ...
    def entities(self, given: Any) -> list[dict[str, Any]]: ...
    def claims(self, inputs: Sequence[Any], relation: Relation | None) -> list[list[dict[str, Any]]]: ...
    def predictions(self, inputs: Sequence[Bags], top_k: int) -> list[list[dict[str, Any]]]: ...


def build_app(scorer: Scorer, about: messages.About, hosts: Collection[str]) -> FastAPI:
    """`hosts` are the names that a request may be addressed to."""
    # FastAPI's pages of documentation load their scripts from another site.
    app = FastAPI(title="tailrex", version=__version__, docs_url=None, redoc_url=None)
    limits, batcher, queued = about.limits, Batcher(), 0
    guard(app, limits.max_bytes, hosts)

    async def answer(
        read: Callable[[], tuple[Any, int, int]], score: Score, option: Hashable, key: str
    ) -> dict[str, Any]:
        """`read` gives the input, and its pairs as `count_pairs` does."""
        nonlocal queued
        if queued >= limits.max_queue:
            raise HTTPException(503, f"the queue of {queued:,} requests is full. Try again.", {"Retry-After": "1"})
        queued += 1
        try:
            (given, pairs, in_passages), notes = await batcher.alone(with_notes, read)
            at_most(in_passages, limits.max_pairs, "pairs of entities in its sentences")
            rows = await batcher.together(score, given, option) if pairs else []
        finally:
            queued -= 1
        return {key: rows, "pairs": pairs, "notes": notes}

    @app.post("/extract", operation_id="extract", response_model=messages.Extraction, responses=_REFUSALS)
    async def extract(request: messages.ExtractRequest) -> Any:
        """The facts that raw text states, new or known."""
        at_most(len(request.text), limits.max_texts, "texts")

        def read() -> tuple[Any, int, int]:
            found = scorer.candidates(request.text)
            return found, *scorer.count_pairs(found)

        return await answer(read, scorer.facts, request.min_score, "facts")

    @app.post("/inspect", operation_id="inspect", response_model=messages.Inspection, responses=_REFUSALS)
    async def inspect(request: messages.InspectRequest) -> Any:
        """The facts of one text, with its entities and the nearest miss."""
        own, entities = request.relation, []

        def read() -> tuple[Any, int, int]:
            found = scorer.candidates([request.text])
            entities.extend(scorer.entities(found))
            return found, *scorer.count_pairs(found)

        relation = Relation(own.name, own.name, own.description) if own else None
        result = await answer(read, scorer.claims, relation, "facts")
        misses = (claim for claim in result["facts"] if not claim["is_stated"])
        nearest = max(misses, key=itemgetter("text_score"), default=None)
        facts = [claim for claim in result["facts"] if claim["is_stated"]]
        return result | {"facts": facts, "entities": entities, "nearest_miss": nearest}

    @app.post("/predict", operation_id="predict", response_model=messages.Predictions, responses=_REFUSALS)
    async def predict(request: messages.PredictRequest) -> Any:
        """The best relations of marked pairs."""
        at_most(len(request.pairs), limits.max_pairs, "pairs")
        top_k = min(request.top_k or len(about.relations), len(about.relations))
        at_most(len(request.pairs) * top_k, MAX_PREDICTIONS, "predictions to make (pairs times top_k)")

        def read() -> tuple[Bags, int, int]:
            # Always a list, since a string would be read as a path. Each label would repeat its row.
            rows = [pair.model_dump(exclude={"relation", "anno_relation_list"}) for pair in request.pairs]
            bags = read_bags(rows, labels=False)
            at_most(bags.pairs.nbytes * top_k, MAX_NAME_BYTES, "bytes of ids and names to repeat top_k times")
            return bags, len(bags), len(bags.sentence)

        return await answer(read, scorer.predictions, top_k, "predictions")

    @app.get("/health", operation_id="health")
    async def health() -> messages.Health:
        """Answers at once, however busy the model is."""
        return messages.Health(queued=queued, answered=batcher.answered, model_calls=batcher.calls)

    @app.get("/model", operation_id="model")
    async def model() -> messages.About:
        """What the model knows, and the server's limits."""
        return about

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "page.html", headers=_PAGE_POLICY)

    app.mount("/static/shared", StaticFiles(directory=SHARED_ASSETS))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app
