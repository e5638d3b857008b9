"""Puts the routes, the guard and the error replies together."""

from dataclasses import fields
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from starlette.types import Lifespan

from kgmem.errors import ExtractionError, InputError, KgmemError, StoreError
from kgmem.interfaces.server import pages, routes
from kgmem.interfaces.server.access import Access
from kgmem.interfaces.server.guard import Guard, log, problem
from kgmem.interfaces.server.metrics import Metrics
from kgmem.interfaces.server.shared import PROBLEMS, Served, reply
from kgmem.interfaces.validation import explain
from kgmem.memory import Memory
from kgmem.model import Fact
from kgmem.resources import installed

_DESCRIPTION = (
    "Long-term memory for LLM agents. Each route is the `Memory` call of the same name. "
    "The user goes in `?user_id=`, and the other arguments in the JSON body of a POST or the query of a GET. "
    "A time is ISO 8601, such as 2024-06-01 or 2024-06-01T09:30+02:00, and without an offset is in the user's zone."
)


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        described = document["components"]["schemas"]["Fact"]["properties"]
        for internal in (field.name for field in fields(Fact) if not field.repr):
            described.pop(internal, None)
        return document


def create_app(memory: Memory, access: Access, lifespan: Lifespan[FastAPI] | None = None) -> FastAPI:
    app = _Api(
        title="kgmem",
        version=installed().version,
        description=_DESCRIPTION,
        responses=PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        # Both documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.memory, metrics = memory, Metrics(memory)
    app.add_api_route("/health", health, tags=["server"], response_model=dict[str, str])
    app.add_api_route("/metrics", metrics.scrape, name="metrics", tags=["server"], response_class=PlainTextResponse)
    # Not `include_router`, which would build every route's validators a second time.
    app.router.routes.extend(routes.router().routes)
    app.include_router(pages.router)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(KgmemError)(_failed)
    app.add_middleware(Guard, access, frozenset({"/health", "/openapi.json", *pages.public_paths()}), metrics.observe)
    return app


def health(memory: Served) -> Response:
    """Whether the store answers. It needs no token."""
    try:
        memory.blocks(user_id="health")
    except StoreError as error:
        log.error("%s", error)
        return problem(503, "The store does not answer. The server's log says why.")
    return reply({"status": "ok"})


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    return problem(400, explain(error.errors()))


async def _failed(request: Request, error: KgmemError) -> Response:
    if isinstance(error, InputError):
        return problem(400, str(error))
    log.error("%s", error)
    if isinstance(error, ExtractionError):
        return problem(502, str(error), pending=error.pending)
    return problem(503, str(error))
