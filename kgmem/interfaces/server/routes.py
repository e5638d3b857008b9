"""The routes under /v1. Those that search are POSTs though they change nothing, which keeps a query out of URLs."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response

from kgmem.interfaces.server.calls import offer
from kgmem.interfaces.server.shared import PROBLEMS, Granted, Page, Paging, Readable, Served
from kgmem.memory import Memory

_JSON_LINES = "application/jsonl"
_READS = (
    *(Memory.facts, Memory.history, Memory.conflicts, Memory.predicates, Memory.messages, Memory.documents),
    *(Memory.profile, Memory.upcoming, Memory.archive, Memory.pinned, Memory.pins, Memory.blocks),
    *(Memory.checkpoints, Memory.checkpoint),
)
_SEARCHES = (Memory.search, Memory.context)
_WRITES = (
    *(Memory.add, Memory.add_document, Memory.remove_document),
    *(Memory.remember, Memory.retract, Memory.end_fact, Memory.reopen_fact, Memory.correct, Memory.settle),
    *(Memory.merge_entities, Memory.split_entity, Memory.merge_facts, Memory.split_fact, Memory.register_predicate),
    *(Memory.consolidate, Memory.pin, Memory.unpin, Memory.set_block, Memory.set_policy, Memory.save_checkpoint),
    *(Memory.feedback, Memory.configure, Memory.erase, Memory.erase_user, Memory.reextract, Memory.check),
)


@cache
def router() -> APIRouter:
    routes = APIRouter(prefix="/v1", responses=PROBLEMS, generate_unique_id_function=lambda route: route.name)
    routes.add_api_route("/users", users, tags=["read"], response_model=Page[str])
    routes.add_api_route(
        "/export", export, tags=["read"], responses={200: {"content": {_JSON_LINES: {}}}}, response_class=Response
    )
    for read in _READS:
        offer(routes, "GET", read, writes=False)
    for search in _SEARCHES:
        offer(routes, "POST", search, writes=False)
    for write in _WRITES:
        offer(routes, "POST", write, writes=True)
    return routes


def users(memory: Served, grant: Granted, paging: Paging) -> Response:
    """The users who have a memory. A token that names its memories sees those alone."""
    return paging.of(memory.users() if grant.reads is None else grant.reads)


def export(memory: Served, user: Readable) -> Response:
    """One user's memory as the JSON Lines that `kgmem import` takes."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "export.jsonl"
        memory.export(path, user_id=user)
        return Response(path.read_bytes(), media_type=_JSON_LINES)
