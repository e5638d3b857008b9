"""The claims by which a caller settles a conflict or corrects a fact."""

from dataclasses import replace
from datetime import datetime, timedelta

from kgmem.engine.conflicts import conflicts, restated, verdict
from kgmem.engine.core import Engine
from kgmem.engine.ingest import add_statements
from kgmem.errors import InputError
from kgmem.model import Added, Fact
from kgmem.store.protocol import Reader


def settle(engine: Engine, user_id: str, conflict_id: str, keep: str) -> Added:
    if keep not in ("standing", "contested"):
        raise InputError("keep must be 'standing' or 'contested'.")
    conflict = next((found for found in conflicts(engine, user_id) if found.id == conflict_id), None)
    if conflict is None:
        raise InputError(f"No open conflict has the id {conflict_id!r}. List them with conflicts().")
    side: Fact | None = conflict.standing
    if keep == "contested":
        side = None if _only_doubts(conflict.standing, conflict.contested) else conflict.contested
    with engine.read(user_id) as reader:
        answer = verdict(conflict, side, reader)
    return add_statements(engine, user_id, [answer], engine.settings(user_id).moment(None))


def correct(engine: Engine, user_id: str, fact_id: str, right: str) -> Added:
    with engine.read(user_id) as reader:
        fact = stored_fact(reader, fact_id)
        wrong = restated(fact, reader)
    if fact.contests or fact.valid_from is None or fact.valid_from == fact.valid_to:
        raise InputError("This version holds at no known time, so it has nothing to correct. Settle or erase it.")
    wrong = replace(wrong, start=fact.valid_from, end=fact.valid_to)
    statements = [
        replace(wrong, stance="ended", corrects=True),
        # Its span puts it after the retraction, which names it too if only the spelling changes.
        replace(wrong, object=right, referent=None, precision=fact.precision, span=(1, 1)),
    ]
    if fact.end_reason == "superseded":
        statements[1] = replace(statements[1], end=None)
    return add_statements(engine, user_id, statements, _after(fact, engine.settings(user_id).moment(None)))


def _after(fact: Fact, moment: datetime) -> datetime:
    """A claim amends only what was said before it, and `remember` dates a future fact in the future."""
    return max(moment, fact.affirmed_at[-1] + timedelta(microseconds=1))


def stored_fact(reader: Reader, fact_id: str) -> Fact:
    for fact in reader.get(Fact, [fact_id]):
        return fact
    raise InputError(f"This user has no fact with the id {fact_id!r}. List the ids with history().")


def _only_doubts(standing: Fact, contested: Fact) -> bool:
    """Whether the hedged claim offers no other value, and only says that the standing one may have ended."""
    fields = ("predicate", "object_key", "amount", "due", "recurrence")
    return all(getattr(contested, name) in (None, getattr(standing, name)) for name in fields)
