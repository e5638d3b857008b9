"""Opens the memories that one read names, each with the query as it applies there."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from kgmem.engine.core import Engine
from kgmem.engine.filters import Filters
from kgmem.engine.settings import Settings
from kgmem.engine.working_set import WorkingSet
from kgmem.facts.versions import oldest_first, versions
from kgmem.lang.keys import entity_key
from kgmem.limits import checked_id, checked_ids
from kgmem.model import USER, Fact, Hit
from kgmem.query import Query
from kgmem.retrieve.index import Index


class Source(NamedTuple):
    working_set: WorkingSet
    query: Query
    filters: Filters
    whose: str | None
    """The memory's id, if others are read with it."""


@dataclass(frozen=True)
class Request:
    """Which memories to read, for whom and as of when, as the caller gave it. Times are in the first's zone."""

    user_id: str
    shared: object = None
    asker: str | None = None
    as_of: object = None
    tags: object = None
    session_id: object = None
    since: object = None
    until: object = None

    @property
    def memories(self) -> list[str]:
        return list(dict.fromkeys([checked_id(self.user_id, "user_id"), *checked_ids(self.shared, "shared")]))

    def bounds(self, settings: Settings) -> tuple[datetime, Filters]:
        filters = Filters.read(settings, self.tags, self.session_id, self.since, self.until)
        return settings.moment(self.as_of), filters

    def asker_in(self, user_id: str, settings: Settings, *, is_named_there: bool) -> str | None:
        """Whom "I" stands for in one of the memories, if not its owner. `settings` are the first memory's."""
        if self.asker is None:
            return None if user_id == self.user_id else settings.owner
        return checked_id(self.asker, "asker") if is_named_there or not self.may_be_own(user_id) else None

    def may_be_own(self, user_id: str) -> bool:
        """Whether the asker may be the memory's unnamed "user": it is the first, or it bears their name."""
        return user_id == self.user_id or entity_key(user_id) == self._asker_key

    @property
    def _asker_key(self) -> str | None:
        return None if self.asker is None else entity_key(checked_id(self.asker, "asker"))

    @contextmanager
    def opened(self, engine: Engine, text: str, *, instead_of_small_talk: str = "") -> Iterator[list[Source]]:
        with ExitStack() as stack:
            # In one order everywhere, so that two reads cannot each wait for the other's lock.
            held = {key: stack.enter_context(engine.working_set(key)) for key in sorted(self.memories)}
            settings = held[self.user_id].settings
            moment, filters = self.bounds(settings)
            query, sources = Query.read(text, moment, settings), []
            if query.is_small_talk and instead_of_small_talk:
                query = Query.read(instead_of_small_talk, moment, settings)
            for key in self.memories:
                is_named = self._asker_key is not None and _has_person(held[key], self._asker_key)
                owner = self.asker_in(key, settings, is_named_there=is_named) or held[key].settings.owner
                sources.append(Source(held[key], replace(query, owner=owner), filters, key if len(held) > 1 else None))
            yield sources


def _has_person(working_set: WorkingSet, key: str) -> bool:
    """Whether they speak there. Facts about them count too, except in the memory that bears their name."""
    index = working_set.view(Index)
    return (key, True) in index.voices or (key in index.facts.subjects and key != entity_key(working_set.user_id))


def owned(hit: Hit, whose: str | None) -> Hit:
    return replace(hit, user_id=whose, fact=hit.fact and replace(hit.fact, user_id=whose)) if whose else hit


def facts_in(
    engine: Engine, request: Request, subject: str | None, predicate: str | None, known_at: object
) -> list[Fact]:
    """The matching versions in all the request's memories, oldest first. It loads no working set."""
    settings, memories, found = engine.settings(request.user_id), request.memories, list[Fact]()
    moment, filters = request.bounds(settings)
    known = None if known_at is None else settings.moment(known_at, "known_at")
    owner, possessive, role = (subject or "").partition("'s ")
    for key in memories:
        read = partial(versions, engine, key, predicate=predicate, as_of=moment, known_at=known, filters=filters)
        asker = request.asker_in(key, settings, is_named_there=True) if owner == USER else None
        own = read(subject=f"{asker}{possessive}{role}" if asker else subject)
        if asker not in (None, USER) and request.may_be_own(key):
            own += read(subject=subject)
        found += [replace(fact, user_id=key) for fact in own] if len(memories) > 1 else own
    return sorted(found, key=oldest_first)
