"""Runs the server in one process or several."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from copy import deepcopy
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.config import LOGGING_CONFIG

from kgmem.errors import InputError
from kgmem.interfaces.cli.options import Extractors, open_memory
from kgmem.interfaces.server.access import Access
from kgmem.interfaces.server.app import create_app
from kgmem.interfaces.server.guard import log
from kgmem.interfaces.server.metrics import summed_over_workers
from kgmem.interfaces.server.tokens import Tokens
from kgmem.memory import Memory

# Workers are fresh processes, and the environment is all that they inherit.
_PLAN = "_KGMEM_SERVER_PLAN"


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    url: str | None
    extractor: str
    host: str
    allowed_hosts: list[str]
    token_file: str | None
    memory_options: dict[str, Any]
    needs_token: bool = False

    def access(self) -> Access:
        tokens = Tokens(None if self.token_file is None else Path(self.token_file))
        access = Access.on(self.host, tokens, self.allowed_hosts)
        access.needs_token |= self.needs_token
        return access

    def memory(self) -> Memory:
        return open_memory(self.url, Extractors(self.extractor), **self.memory_options)


def serve(plan: Plan, *, port: int, workers: int) -> None:
    """Serves until interrupted. A fault in the plan is raised here, before any worker starts."""
    if plan.token_file is not None and not Path(plan.token_file).exists():
        raise InputError(f"{plan.token_file} does not exist. `kgmem token create --tokens FILE` makes it.")
    access = plan.access()
    if workers > 1 and plan.url == ":memory:":
        raise InputError("Workers cannot share ':memory:'. Give a file or a Neo4j URL.")
    plan.memory().close()
    os.environ[_PLAN] = json.dumps(asdict(plan) | {"needs_token": access.needs_token})
    logging = deepcopy(LOGGING_CONFIG)
    logging["loggers"][log.name] = {"handlers": ["default"], "level": "INFO", "propagate": False}
    with summed_over_workers() if workers > 1 else nullcontext():
        uvicorn.run(
            f"{__name__}:{worker.__name__}",
            factory=True,
            host=plan.host,
            port=port,
            workers=workers,
            log_config=logging,
            # Uvicorn's lines hold the query string. The guard writes its own.
            access_log=False,
            server_header=False,
            ws="none",
            # A worker that is importing a model's library may be silent for a while, and is not dead.
            timeout_worker_healthcheck=120,
        )


def worker() -> FastAPI:
    plan = Plan(**json.loads(os.environ[_PLAN]))
    access, memory = plan.access(), plan.memory()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with memory:
            needs = "need a token" if access.needs_token else "from this machine need no token"
            log.info("The panel is at / and the API's description at /openapi.json. Requests %s.", needs)
            yield

    return create_app(memory, access, lifespan)
