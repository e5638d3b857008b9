"""Routes that change a memory."""

from fastapi import APIRouter, Response

from kgmem import Settings
from kgmem.interfaces.server import bodies
from kgmem.interfaces.server.shared import Served, User, reply
from kgmem.model import Added, Erased

router = APIRouter(prefix="/v1", tags=["write"])


@router.post("/add", response_model=Added)
def add(memory: Served, user: User, body: bodies.Add) -> Response:
    """Store dialogue and the facts in it. Messages that are already stored are skipped.

    A 502 means that the messages are stored, but those in `pending` still await extraction.
    """
    return reply(memory.add(user_id=user, **body.arguments()))


@router.post("/remember", response_model=Added)
def remember(memory: Served, user: User, body: bodies.Remember) -> Response:
    """State a fact that holds from `at`, by default now."""
    return reply(memory.remember(user_id=user, **body.arguments()))


@router.post("/retract", response_model=Added)
def retract(memory: Served, user: User, body: bodies.Triple) -> Response:
    """Say that a fact stops holding. Its history stays."""
    return reply(memory.retract(user_id=user, **body.arguments()))


@router.post("/correct", response_model=Added)
def correct(memory: Served, user: User, body: bodies.Correct) -> Response:
    """Replace a value that never held."""
    return reply(memory.correct(user_id=user, **body.arguments()))


@router.post("/settle", response_model=Added)
def settle(memory: Served, user: User, body: bodies.Settle) -> Response:
    """Close a conflict in favour of one side."""
    return reply(memory.settle(user_id=user, **body.arguments()))


@router.post("/feedback", status_code=204)
def feedback(memory: Served, user: User, body: bodies.Feedback) -> None:
    """Say which hits helped with a query and which did not."""
    memory.feedback(user_id=user, **body.arguments())


@router.post("/pin", status_code=204)
def pin(memory: Served, user: User, body: bodies.Pin) -> None:
    """Put a memory in every context, and keep it from fading."""
    memory.pin(body.id, user_id=user)


@router.post("/unpin", status_code=204)
def unpin(memory: Served, user: User, body: bodies.Pin) -> None:
    """Let it fade again."""
    memory.unpin(body.id, user_id=user)


@router.post("/set_block", status_code=204)
def set_block(memory: Served, user: User, body: bodies.Block) -> None:
    """Write a note that every context has."""
    memory.set_block(body.name, body.text, user_id=user)


@router.post("/configure", response_model=Settings)
def configure(memory: Served, user: User, body: bodies.Configure) -> Response:
    """Change the user's settings. Those left out stay."""
    return reply(memory.configure(user_id=user, **body.arguments()))


@router.post("/consolidate", response_model=dict[str, object])
def consolidate(memory: Served, user: User, body: bodies.Consolidate) -> Response:
    """Derive patterns, totals and summaries."""
    return reply(memory.consolidate(user_id=user, **body.arguments()))


@router.post("/erase", response_model=Erased)
def erase(memory: Served, user: User, body: bodies.Erase) -> Response:
    """Remove a message, a fact or matching text for good, with all that was derived from it."""
    return reply(memory.erase(user_id=user, **body.arguments()))


@router.post("/erase_user", response_model=Erased)
def erase_user(memory: Served, user: User, body: bodies.Erasure) -> Response:
    """Remove the user's whole memory for good."""
    return reply(memory.erase_user(user, **body.arguments()))
