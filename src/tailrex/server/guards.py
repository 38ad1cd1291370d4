"""Quick refusals, each as `{"detail": "cause and remedy"}`."""

from collections.abc import Collection

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tailrex.errors import InputError

_NOT_JSON = "Send a JSON object, with the header Content-Type: application/json."


def guard(app: FastAPI, max_bytes: int, hosts: Collection[str]) -> None:
    app.add_middleware(BodyLimit, max_bytes=max_bytes)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=list(hosts), www_redirect=False)

    @app.exception_handler(InputError)
    async def mistaken(_: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(InputError(error.cause, error.remedy))}, 422)

    # FastAPI's own answer repeats the input, which may be huge, or hold what JSON cannot.
    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:]))
        if first["type"] == "json_invalid":
            detail = f"not JSON at character {field} ({first['ctx']['error']}). {_NOT_JSON}"
        else:
            detail = f"{field:.200}: {first['msg']}." if field else f"{first['msg']}. {_NOT_JSON}"
        return JSONResponse({"detail": detail}, 422)


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise HTTPException(413, f"the request has more than {limit:,} {what}. Send it in parts.")


class BodyLimit:
    """Stops reading at the limit, whatever length was announced. Starlette's own does not say what the limit is."""

    def __init__(self, app: ASGIApp, max_bytes: int) -> None:
        self._app, self._max_bytes = app, max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counted() -> Message:
            nonlocal received
            at_most(int(Headers(scope=scope).get("content-length", 0)), self._max_bytes, "bytes")
            message = await receive()
            received += len(message.get("body", b""))
            at_most(received, self._max_bytes, "bytes")
            return message

        await self._app(scope, counted if scope["type"] == "http" else receive, send)
