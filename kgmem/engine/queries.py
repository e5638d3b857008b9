"""Reads facts straight from the store, with no model and no working set."""

from datetime import UTC, datetime

from kgmem.catalogue import Catalogue
from kgmem.engine.core import Engine
from kgmem.engine.filing import Filing, aliases_in
from kgmem.model import Claim, Episode, Fact
from kgmem.resolve.fold import resolve_log
from kgmem.resolve.names import Names, roles_in
from kgmem.resolve.slots import subject_prefix, topic_prefix
from kgmem.store.protocol import WHOLE_SESSION, Reader
from kgmem.text import entity_key

_UNDATED = datetime.min.replace(tzinfo=UTC)


def versions(
    engine: Engine,
    user_id: str,
    *,
    subject: str | None = None,
    predicate: str | None = None,
    as_of: object = None,
    known_at: object = None,
) -> list[Fact]:
    """Every version that matches, oldest first, with its status as of `as_of`."""
    catalogue = engine.shared().catalogue
    with engine.read(user_id) as reader:
        settings = engine.profile(reader)[0]
        moment = settings.moment(as_of)
        filing = Filing.load(reader, catalogue) if known_at is None else None
        if filing is None:
            facts, names = _folded(
                reader, catalogue, None if known_at is None else settings.moment(known_at, "known_at")
            )
            subject = subject and names.resolve(subject, moment)
        else:
            subject = subject and filing.names.resolve(subject, moment)
            facts = reader.in_slots(Fact, [_prefix(subject, predicate, catalogue)])
    key = subject and entity_key(subject)
    wanted = (f.read_at(moment) for f in facts if key in (None, f.subject_key) and predicate in (None, f.predicate))
    return sorted(wanted, key=oldest_first)


def oldest_first(fact: Fact) -> tuple[object, ...]:
    # Of versions that start together, those that ended at once came first.
    start, end = fact.valid_from or _UNDATED, fact.valid_to
    return (start, end is None or end > start, fact.affirmed_at[0], fact.subject_key, fact.predicate, fact.object_key)


def messages(engine: Engine, user_id: str, ids: tuple[str, ...] | None, session_id: str | None) -> list[Episode]:
    """The stored messages, oldest first."""
    with engine.read(user_id) as reader:
        if ids is not None:
            found = reader.get(Episode, ids)
        else:
            found = reader.since(Episode) if session_id is None else reader.tail(session_id, WHOLE_SESSION)
    kept = (episode for episode in found if not episode.erased and session_id in (None, episode.session_id))
    return sorted(kept, key=lambda episode: (episode.said_at, episode.session_id, episode.position))


def _folded(reader: Reader, catalogue: Catalogue, known_at: datetime | None) -> tuple[list[Fact], Names]:
    claims = reader.since(Claim)
    if known_at is not None:
        claims = [claim.as_known_at(known_at) for claim in claims if claim.recorded_at <= known_at]
    aliases = aliases_in(reader, known_at)
    return resolve_log(claims, catalogue, aliases), Names(aliases, roles_in(claims, catalogue))


def _prefix(subject: str | None, predicate: str | None, catalogue: Catalogue) -> str:
    if subject is None:
        return ""
    return subject_prefix(subject) if predicate is None else topic_prefix(subject, catalogue[predicate])
