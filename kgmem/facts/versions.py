"""Reads facts straight from the store, with no model and no working set."""

from datetime import UTC, datetime

from kgmem.catalogue import Catalogue
from kgmem.engine.core import Engine
from kgmem.engine.filters import NO_FILTERS, Filters, rests_on
from kgmem.facts.name_cache import NameCache
from kgmem.lang.keys import entity_key
from kgmem.model import Claim, Episode, Fact
from kgmem.resolve.fold import resolve_log
from kgmem.resolve.names import Names
from kgmem.resolve.slots import subject_prefix, topic_prefix
from kgmem.store.protocol import Reader

_UNDATED = datetime.min.replace(tzinfo=UTC)


def versions(
    engine: Engine,
    user_id: str,
    *,
    subject: str | None = None,
    predicate: str | None = None,
    as_of: object = None,
    known_at: object = None,
    filters: Filters = NO_FILTERS,
) -> list[Fact]:
    """Every version that matches, oldest first, with its status as of `as_of`."""
    catalogue = engine.shared().catalogue

    def read(reader: Reader) -> list[Fact]:
        settings = engine.configuration(reader).settings
        moment = settings.moment(as_of)
        name_cache = NameCache.load(reader, catalogue) if known_at is None else None
        if name_cache is None:
            facts, names = _folded(
                reader, catalogue, None if known_at is None else settings.moment(known_at, "known_at")
            )
            entity = subject and names.resolve(subject, moment)
        else:
            entity = subject and name_cache.names.resolve(subject, moment)
            facts = reader.in_slots(Fact, [_prefix(entity, predicate, catalogue)])
        if filters != NO_FILTERS:
            said = reader.get(Episode, {key for fact in facts for key in fact.sources})
            passing = {episode.id for episode in said if filters.admits(episode)}
            facts = [fact for fact in facts if rests_on(fact, passing.__contains__)]
        key = entity and entity_key(entity)
        return [f.read_at(moment) for f in facts if key in (None, f.subject_key) and predicate in (None, f.predicate)]

    return sorted(engine.snapshot(user_id, read), key=oldest_first)


def oldest_first(fact: Fact) -> tuple[object, ...]:
    # Of versions that start together, those that ended at once came first.
    start, end = fact.valid_from or _UNDATED, fact.valid_to
    return (start, end is None or end > start, fact.affirmed_at[0], fact.subject_key, fact.predicate, fact.object_key)


def _folded(reader: Reader, catalogue: Catalogue, known_at: datetime | None) -> tuple[list[Fact], Names]:
    claims = reader.since(Claim)
    if known_at is not None:
        claims = [claim.as_known_at(known_at) for claim in claims if claim.recorded_at <= known_at]
    known = NameCache.build(reader, catalogue, claims, known_at)
    return resolve_log(claims, catalogue, known.aliases, known.links), known.names


def _prefix(subject: str | None, predicate: str | None, catalogue: Catalogue) -> str:
    if subject is None:
        return ""
    return subject_prefix(subject) if predicate is None else topic_prefix(subject, catalogue[predicate])
