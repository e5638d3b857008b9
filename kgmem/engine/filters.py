"""The filters of a read: tags, a session and a span of time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from kgmem.engine.settings import Settings
from kgmem.engine.working_set import WorkingSet
from kgmem.errors import InputError
from kgmem.limits import checked_ids, checked_key
from kgmem.model import Episode, Fact, Recalled


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    tags: tuple[str, ...] = ()
    session_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def read(cls, settings: Settings, tags: object, session_id: object, since: object, until: object) -> "Filters":
        """From a caller's arguments, whose times are read in the user's zone."""
        first = None if since is None else settings.instant(since, "since")
        last = None if until is None else settings.moment(until, "until")
        if first and last and last < first:
            raise InputError(f"until ({last.isoformat()}) is before since ({first.isoformat()}). Swap them.")
        session = None if session_id is None else checked_key(session_id, "session_id")
        return cls(tags=checked_ids(tags, "tags"), session_id=session, since=first, until=last)

    def admits(self, episode: Episode) -> bool:
        return (
            (not self.tags or not set(self.tags).isdisjoint(episode.tags))
            and self.session_id in (None, episode.session_id)
            and (self.since or episode.said_at) <= episode.said_at <= (self.until or episode.said_at)
        )

    def passes(self, record: Recalled | None, working_set: WorkingSet) -> bool:
        """A node quotes all that it cites, so all of that must pass."""
        if self == NO_FILTERS or record is None:
            return record is not None
        if isinstance(record, Episode):
            return self.admits(record)
        if isinstance(record, Fact):
            return rests_on(record, lambda key: self.passes(working_set.episodes.get(key), working_set))
        said = [self.passes(working_set.episodes.get(key), working_set) for key in record.sources]
        return (
            bool(said) and all(said) and all(self.passes(working_set.facts.get(k), working_set) for k in record.facts)
        )


NO_FILTERS = Filters()


def rests_on(fact: Fact, passes: Callable[[str], bool]) -> bool:
    """Whether the messages that pass say the whole fact: one of them alone, or all of its messages together."""
    is_said_whole = any(passes(key) for key in fact.sources if key not in fact.partial_sources)
    return is_said_whole or (bool(fact.sources) and all(map(passes, fact.sources)))
