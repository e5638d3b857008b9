"""Messages that seem to state a limit or a price of which no fact was made. A context quotes them instead."""

from collections.abc import Iterator
from datetime import datetime

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lifecycle.index import FactIndex
from kgmem.lifecycle.language import has_cue, topics_in, widened
from kgmem.model import Episode, Fact
from kgmem.prompt.query import Query

_LIMITING = ("fears", "dislikes", "avoids", "diet")
_READ_CHARACTERS, _MOST_QUOTES = 2_000, 3


def cautions(memory: WorkingSet, moment: datetime, query: Query) -> list[Episode]:
    """What people said that they cannot bear, unless it is of another topic than the request."""
    found = []
    for episode, facts in memory.view(_Cued).latest("caution", memory, moment):
        if not any(memory.catalogue[f.predicate].safety or f.predicate in _LIMITING for f in facts):
            topics = widened(topics_in(episode.text[:_READ_CHARACTERS]))
            anywhere = query.goes_out and "food" not in topics
            if anywhere or not (topics and query.topics) or topics & widened(query.topics):
                found.append(episode)
        if len(found) == _MOST_QUOTES:
            break
    return found


def prices(memory: WorkingSet, moment: datetime, query: Query) -> list[Episode]:
    """Prices of the query's topic and time that are in no sum."""
    found = []
    for episode, facts in memory.view(_Cued).latest("price", memory, moment):
        in_time = not query.times or any(time.start <= episode.said_at < time.end for time in query.times)
        if in_time and all(fact.amount is None for fact in facts):
            topics = widened(topics_in(episode.text[:_READ_CHARACTERS]))
            if topics & query.topics if query.topics else topics:
                found.append(episode)
        if len(found) == _MOST_QUOTES:
            break
    return found


class _Cued:
    """A view of the people's messages that have a cue. It reads them when that cue is first asked for."""

    def __init__(self) -> None:
        self._found: dict[str, dict[str, Episode]] = {}

    def update(self, memory: WorkingSet, changes: Changes) -> None:
        for cue in self._found:
            self._read(cue, memory, changes.episodes)

    def latest(self, cue: str, memory: WorkingSet, moment: datetime) -> Iterator[tuple[Episode, list[Fact]]]:
        """Each message said by `moment`, with the facts that it states or ends."""
        if cue not in self._found:
            self._found[cue] = {}
            self._read(cue, memory, set(memory.episodes))
        index = memory.view(FactIndex)
        for episode in sorted(self._found[cue].values(), key=lambda e: (e.said_at, e.id), reverse=True):
            if episode.said_at <= moment:
                yield episode, [*index.stated_in(episode.id), *index.ended_in(episode.id)]

    def _read(self, cue: str, memory: WorkingSet, keys: set[str]) -> None:
        for key in keys:
            self._found[cue].pop(key, None)
            episode = memory.episodes.get(key)
            if episode and episode.from_person and has_cue(cue, episode.text[:_READ_CHARACTERS]):
                self._found[cue][key] = episode
