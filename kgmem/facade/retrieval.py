"""Search, and learning from feedback."""

from collections.abc import Iterable

from kgmem import limits
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.facade.base import Part
from kgmem.model import Episode, Fact, Hit, Kind, Semantic
from kgmem.query import Query
from kgmem.retrieve import weights
from kgmem.retrieve.feedback import Feedback
from kgmem.retrieve.scan import KINDS, Filters
from kgmem.retrieve.training import Trained, train
from kgmem.time.instants import When

_MOST_HITS = 10_000


class Retrieval(Part):
    def search(
        self,
        query: str,
        *,
        user_id: str,
        k: int = 10,
        kinds: Iterable[str] | None = None,
        as_of: When | None = None,
        tags: Iterable[str] | None = None,
        session_id: str | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> list[Hit]:
        """The `k` memories that bear most on the query, best first.

        Facts are those that hold at `as_of`, and also ended or future ones if the query asks about such.
        A fact or semantic node passes the filters if one of its messages does.

        Args:
            kinds: Some of "episode", "fact" and "semantic". All by default.
            as_of: Hides later messages, and is "now" for the query's own dates.
            tags: Only messages with at least one of these tags.
            session_id: Only messages of this session.
            since: Only messages said from this time on.
            until: Only messages said up to this time. A bare date includes its whole day.
        """
        query = limits.checked_text(query, "query", limits.MESSAGE_CHARACTERS)
        if isinstance(k, bool) or not isinstance(k, int) or not 1 <= k <= _MOST_HITS:
            raise InputError(f"k must be a whole number from 1 to {_MOST_HITS:,}.")
        wanted = _kinds(kinds)
        with self._engine.working_set(user_id) as memory:
            asked = Query.read(query, memory.settings.moment(as_of), memory.settings)
            filters = _filters(memory.settings, tags, session_id, since, until)
            return self._searcher.search(memory, asked, k=k, kinds=wanted, filters=filters)

    def feedback(
        self,
        query: str,
        *,
        user_id: str,
        useful: Iterable[str] = (),
        useless: Iterable[str] = (),
        at: When | None = None,
    ) -> None:
        """Records which hits, by id, helped with a query and which did not.

        It moves them at once for like queries, bears on how fast they fade, and is what `train` learns from.
        """
        query = limits.checked_text(query, "query", limits.MESSAGE_CHARACTERS)
        good, bad = limits.checked_ids(useful, "useful"), limits.checked_ids(useless, "useless")
        if not 1 <= len(good + bad) <= _MOST_HITS:
            raise InputError(f"Give from 1 to {_MOST_HITS:,} ids of hits in useful and useless.")
        if both := set(good) & set(bad):
            raise InputError(f"{min(both)!r} is both useful and useless. Keep it in one of them.")
        feedback = Feedback(query, good, bad, self._engine.settings(user_id).instant(at, "at"))
        with self._engine.write(user_id) as ledger:
            ids, records = {*good, *bad}, ledger.records
            unknown = ids - {episode.id for episode in records.get(Episode, ids) if not episode.erased}
            unknown -= {fact.id for fact in records.get(Fact, unknown)}
            unknown -= {node.id for node in records.get(Semantic, unknown)}
            if unknown:
                raise InputError(f"This user has no memory with the id {min(unknown)!r}. Give the ids of hits.")
            ledger.put([feedback.entry(ledger.now)])

    def train(self, *, user_id: str | None = None) -> Trained:
        """Adapts the scorer to one user's feedback, or to everyone's.

        The new weights are adopted only if they do better on feedback held aside. They then serve all the
        store's users and workers.
        """
        return train(self._engine, self._engine.store.users() if user_id is None else [user_id])

    def roll_back_training(self) -> int:
        """Goes back to the weights from before the last training. Returns their version (0: shipped)."""
        return weights.roll_back(self._engine)


def _kinds(kinds: object) -> list[Kind]:
    given = KINDS if kinds is None else limits.checked_ids(kinds, "kinds")
    if not given or not set(given) <= set(KINDS):
        raise InputError("kinds must name one or more of 'episode', 'fact' and 'semantic'.")
    return [kind for kind in KINDS if kind in given]


def _filters(settings: Settings, tags: object, session_id: object, since: object, until: object) -> Filters:
    first = None if since is None else settings.instant(since, "since")
    last = None if until is None else settings.moment(until, "until")
    if first and last and last < first:
        raise InputError(f"until ({last.isoformat()}) is before since ({first.isoformat()}). Swap them.")
    session = None if session_id is None else limits.checked_key(session_id, "session_id")
    return Filters(tags=limits.checked_ids(tags, "tags"), session_id=session, since=first, until=last)
