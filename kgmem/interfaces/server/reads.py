"""Routes that change nothing. Those that take a query are POSTs, which keeps its text out of URLs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from kgmem import Profile, Reminder
from kgmem.interfaces.server import bodies
from kgmem.interfaces.server.shared import Granted, Page, Paging, Served, TimeQuery, User, reply
from kgmem.model import Conflict, Context, Episode, Fact, Hit

router = APIRouter(prefix="/v1", tags=["read"])


@router.get("/users", response_model=Page[str])
def users(memory: Served, grant: Granted, paging: Paging) -> Response:
    """The users who have a memory. A token for one user sees that user alone."""
    return paging.of(memory.users() if grant.user_id is None else [grant.user_id])


@router.post("/search", response_model=list[Hit])
def search(memory: Served, user: User, body: bodies.Search) -> Response:
    """The messages, facts and knowledge that bear on a query, best first, each with its reasons."""
    return reply(memory.search(user_id=user, **body.arguments()))


@router.post("/context", response_model=Context)
def context(memory: Served, user: User, body: bodies.Recall) -> Response:
    """Text for a prompt, within a token budget."""
    return reply(memory.context(user_id=user, **body.arguments()))


@router.get("/facts", response_model=Page[Fact])
def facts(
    memory: Served,
    user: User,
    paging: Paging,
    subject: str | None = None,
    predicate: str | None = None,
    as_of: TimeQuery = None,
    known_at: TimeQuery = None,
) -> Response:
    """The facts that hold at `as_of`, by what the store had recorded at `known_at`. Both default to now."""
    return paging.of(memory.facts(user_id=user, subject=subject, predicate=predicate, as_of=as_of, known_at=known_at))


@router.get("/history", response_model=Page[Fact])
def history(
    memory: Served,
    user: User,
    paging: Paging,
    subject: str | None = None,
    predicate: str | None = None,
    as_of: TimeQuery = None,
    known_at: TimeQuery = None,
) -> Response:
    """Every version of the facts, oldest first, with its status at `as_of`."""
    return paging.of(memory.history(user_id=user, subject=subject, predicate=predicate, as_of=as_of, known_at=known_at))


@router.get("/messages", response_model=Page[Episode])
def messages(
    memory: Served,
    user: User,
    paging: Paging,
    ids: Annotated[list[str] | None, Query(description="Only these, such as a fact's sources.")] = None,
    session_id: str | None = None,
) -> Response:
    """The stored messages, oldest first."""
    limit, offset = paging.limit + 1, paging.offset
    return paging.starting(memory.messages(user_id=user, ids=ids, session_id=session_id, limit=limit, offset=offset))


@router.get("/conflicts", response_model=Page[Conflict])
def conflicts(memory: Served, user: User, paging: Paging) -> Response:
    """Hedged claims that stand against firm facts, each with a question to put to the user."""
    return paging.of(memory.conflicts(user_id=user))


@router.get("/pinned", response_model=Page[str])
def pinned(memory: Served, user: User, paging: Paging) -> Response:
    """The ids of what is pinned, the latest first."""
    return paging.of(memory.pinned(user_id=user))


@router.get("/blocks", response_model=dict[str, str])
def blocks(memory: Served, user: User) -> Response:
    """The notes that every context has, by name."""
    return reply(memory.blocks(user_id=user))


@router.get("/archive", response_model=Page[Hit])
def archive(memory: Served, user: User, paging: Paging, as_of: TimeQuery = None) -> Response:
    """What has faded or ended, newest first."""
    return paging.starting(memory.archive(user_id=user, as_of=as_of, limit=paging.limit + 1, offset=paging.offset))


@router.get("/profile", response_model=Profile)
def profile(memory: Served, user: User, as_of: TimeQuery = None) -> Response:
    """The user's facts by section."""
    return reply(memory.profile(user_id=user, as_of=as_of))


@router.get("/upcoming", response_model=Page[Reminder])
def upcoming(
    memory: Served,
    user: User,
    paging: Paging,
    within: Annotated[float, Query(description="Days ahead.")] = 7,
    as_of: TimeQuery = None,
) -> Response:
    """Deadlines, birthdays and events, soonest first."""
    return paging.of(memory.upcoming(user, within, as_of=as_of))
