"""Serves the panel's files, and the graph in the shape that it draws. Neither is part of the API."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from kgmem.catalogue import Catalogue
from kgmem.interfaces.server.access import Refusal
from kgmem.interfaces.server.shared import Readable, Served, reply
from kgmem.jsonable import jsonable
from kgmem.lang import DEFAULT
from kgmem.model import Fact

# Not left to `mimetypes`, which on Windows may call a script plain text.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FOLDER = Path(__file__).parent / "panel"

router = APIRouter(include_in_schema=False)


def public_paths() -> set[str]:
    return {"/", *(f"/panel/{file.name}" for file in _FOLDER.iterdir() if file.suffix in _TYPES)}


@router.get("/")
def index() -> Response:
    return FileResponse(_FOLDER / "index.html", media_type="text/html")


@router.get("/panel/graph")
def graph(memory: Served, user: Readable) -> Response:
    catalogue = Catalogue(memory.predicates())
    return reply([_drawn(fact, catalogue) for fact in memory.history(user_id=user)])


@router.get("/panel/{name}")
def asset(name: str) -> Response:
    if f"/panel/{name}" not in public_paths():
        raise Refusal(404, "The panel has no such file.")
    return FileResponse(_FOLDER / name, media_type=_TYPES[Path(name).suffix])


def _drawn(fact: Fact, catalogue: Catalogue) -> dict[str, Any]:
    predicate = catalogue[fact.predicate]
    return {
        **jsonable(fact),
        "sentence": catalogue.sentence(fact),
        "quantity": None if fact.amount is None else DEFAULT.wording.quantity(fact.amount, fact.unit),
        "repeats": fact.recurrence and DEFAULT.wording.recurrence(fact.recurrence),
        "is_safety": predicate.safety,
        "category": predicate.category,
        "is_event": predicate.cardinality == "event",
        "said_at": fact.affirmed_at[0],
        "slot": fact.slot,
        "subject_key": fact.subject_key,
        "object_key": fact.object_key,
    }
