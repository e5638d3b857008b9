"""Middleware for every route: checks the caller and the body, adds headers, and logs no user's text."""

import logging
import time
import traceback
from collections.abc import Callable

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgmem.errors import KgmemError
from kgmem.interfaces.server.access import Access, Refusal

REQUEST_BYTES = 16 * 1024 * 1024
REQUEST_DEPTH = 32

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_DEPTH_STEPS = np.zeros(256, dtype=np.int8)
_DEPTH_STEPS[list(b"[{")], _DEPTH_STEPS[list(b"]}")] = 1, -1

log = logging.getLogger("kgmem.server")


class Guard:
    def __init__(
        self, app: ASGIApp, access: Access, public: frozenset[str], observe: Callable[[str, int, float], None]
    ) -> None:
        """Only the `public` paths, which hold no one's memory, are served without a token.

        `observe` is told each request's route, status and seconds.
        """
        self._app, self._access, self._public, self._observe = app, access, public, observe

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 0

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            body = await self._admit(Request(scope, receive))
            await self._app(scope, _replay(body, receive), answer)
        except ClientDisconnect:
            return None
        # Left to the server, an exception would be logged with its text, which may quote a message.
        except Exception as error:  # noqa: BLE001
            response = _failure(error)
            if not status:
                await response(scope, receive, answer)
        # The route's own path stands in for the URL, which holds whatever the caller wrote.
        route, seconds = getattr(scope.get("route"), "path", "-"), time.perf_counter() - began
        self._observe(route, status, seconds)
        log.info("%s %s %d %.0f ms", scope["method"], route, status, 1000 * seconds)
        return None

    async def _admit(self, request: Request) -> bytes:
        headers, scope = request.headers, request.scope
        self._access.check_source(headers.get("host", ""), headers.get("origin"))
        if scope["path"] in self._public:
            return b""
        client = request.client.host if request.client else None
        request.state.grant = self._access.grant_for(headers.get("authorization"), client)
        body = await _bounded_body(request)
        if body and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise Refusal(415, "Send JSON, with the header 'Content-Type: application/json'.")
        if body and await run_in_threadpool(_depth, body) > REQUEST_DEPTH:
            raise Refusal(400, f"The JSON is nested more than {REQUEST_DEPTH} deep. Flatten it.")
        return body


def problem(status: int, detail: str, **more: object) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail, **more}, status, headers)


def _failure(error: Exception) -> JSONResponse:
    if isinstance(error, Refusal):
        return problem(error.status, str(error))
    cause = str(error) if isinstance(error, KgmemError) else type(error).__name__
    log.error("A request failed: %s\n%s", cause, "".join(traceback.format_tb(error.__traceback__)))
    return problem(500, "The server failed. Its log says where.")


async def _bounded_body(request: Request) -> bytes:
    too_large = Refusal(413, f"The request is over {REQUEST_BYTES >> 20} MiB. Send it in smaller batches.")
    if int(request.headers.get("content-length", 0)) > REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > REQUEST_BYTES:
            raise too_large
    return bytes(body)


def _depth(body: bytes) -> int:
    """How deep JSON nests, found without parsing it, since a parser recurses."""
    codes = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), dtype=np.uint8)
    steps = _DEPTH_STEPS[codes]
    steps[np.logical_xor.accumulate(codes == ord('"'))] = 0
    return int(np.cumsum(steps[steps != 0], dtype=np.int32).max(initial=0))


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replayed() -> Message:
        return unread.pop() if unread else await receive()

    return replayed
