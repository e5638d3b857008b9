"""Importance, retention and tier, which are worked out when a record is read and never stored.

Retention is R = exp(-t / S), where t is the time since the record was last said or found useful. The
stability S starts from its importance, grows with each repetition by as much as had been forgotten, and
halves with each piece of negative feedback.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from math import exp, inf, tanh
from typing import Literal

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.facts.index import FactIndex, triple_key
from kgmem.lang.keys import entity_key
from kgmem.lang.patterns import has_cue
from kgmem.lifecycle.marks import Marks, Policy, policy_id
from kgmem.model import Episode, Fact, Recalled, Semantic
from kgmem.resolve.links import INSTRUCTIONS
from kgmem.resources import lexicon

Tier = Literal["hot", "warm", "cold"]

COLD_BELOW = 0.1
CORE_PREDICATES = ("name", "diet", "lives_in", "occupation", "works_at", "studies_at", "age")
"""With the safety predicates and instructions, what the hot tier holds about the owner."""

_UNFADING = (*CORE_PREDICATES, *INSTRUCTIONS)
_DAY = 86_400
_SHORT_MESSAGE = 80
_SHORTEST_DAYS, _RANGE = 10, 400
_SPACING_GAIN, _FEEDBACK_GAIN, _FEEDBACK_LOSS = 2.0, 1.5, 0.5


def stability(importance: float) -> float:
    """The first S in days: 10 at importance 0, 200 at 0.5 and 4,000 at 1."""
    return float(_SHORTEST_DAYS * _RANGE**importance)


class Decay:
    """The importance, retention and tier of records at one moment. Use it only while the working set is open."""

    def __init__(self, working_set: WorkingSet, moment: datetime, owner: str | None = None) -> None:
        self._working_set, self._moment = working_set, moment
        self._marks, self._index = working_set.view(Marks), working_set.view(FactIndex)
        self._messages = working_set.view(_MessageTraits)
        self._owner = entity_key(owner or working_set.settings.owner)
        self._weights = lexicon("importance")
        self._policies: dict[str, tuple[float, bool]] = {}

    def importance(self, record: Recalled) -> float:
        """From 0 to 1. A message gets the higher of its own estimate and that of its facts that have not ended."""
        if self.is_pinned(record):
            return 1.0
        if isinstance(record, Semantic):
            return float(self._weights["nodes"].get(record.kind, 0.5))
        if isinstance(record, Fact):
            own, sources = self._of_fact(record), record.sources
        else:
            weights, sources = self._weights["messages"], (record.id,)
            own = weights["user" if record.from_person else "other"]
            own += (weights["lasting"] - own) * self._messages.lasts(self._working_set, record)
            own = max([own, *map(self._of_fact, self._standing_in(record))])
        if any(self._messages.is_stressed(self._working_set, source) for source in sources):
            return float(max(own, self._weights["messages"]["stressed"]))
        return own

    def retention(self, record: Recalled) -> float:
        """R, from 1 down towards 0."""
        if self._never_fades(record):
            return 1.0
        reviews = sorted(review for review in self._reviews(record) if review[0] <= self._moment)
        last, days = None, stability(self.importance(record))
        for at, gain in reviews:
            if gain >= 1:
                if last is not None:
                    days *= 1 + _SPACING_GAIN * (1 - exp(-(at - last).total_seconds() / _DAY / days))
                last = at
            days = max(days * gain, 1.0)
        return 1.0 if last is None else exp(-(self._moment - last).total_seconds() / _DAY / days)

    def tier(self, record: Recalled) -> Tier:
        if isinstance(record, Fact):
            if record.status_at(self._moment) == "ended":
                return "warm" if self._in_use(record, [record]) else "cold"
            if self._is_core(record):
                return "hot"
        if self.is_pinned(record):
            return "hot"
        if self.has_lapsed(record):
            return "warm" if self._in_use(record, self._index.stated_in(record.id)) else "cold"
        return "cold" if self.retention(record) < COLD_BELOW else "warm"

    def has_lapsed(self, record: Recalled) -> bool:
        """Whether the record is a plan whose date has passed, or a short message that states only such plans."""
        if isinstance(record, Semantic) or (isinstance(record, Episode) and len(record.text) > _SHORT_MESSAGE):
            return False
        facts = [record] if isinstance(record, Fact) else list(self._index.stated_in(record.id))
        return bool(facts) and all(
            fact.due and fact.end_reason == "expired" and fact.status_at(self._moment) == "ended" for fact in facts
        )

    def is_pinned(self, record: Recalled) -> bool:
        triples = self._marks.pinned_triples
        return record.id in self._marks.pinned or bool(
            triples and isinstance(record, Fact) and triple_key(record) in triples
        )

    def _of_fact(self, fact: Fact) -> float:
        importance = self._policy(fact.predicate)[0]
        return min(importance, float(self._weights["facts"]["minor"])) if fact.minor else importance

    def _is_core(self, fact: Fact) -> bool:
        # Whoever gave a rule, the agent is to follow it.
        if (fact.subject_key != self._owner and fact.predicate != "rule") or fact.status_at(self._moment) != "current":
            return False
        return self._working_set.catalogue[fact.predicate].safety or (
            fact.predicate in _UNFADING and not self._policy(fact.predicate)[1]
        )

    def _never_fades(self, record: Recalled) -> bool:
        if self.is_pinned(record) or not self._working_set.settings.fading:
            return True
        if isinstance(record, Episode):
            standing = (self._working_set.catalogue[fact.predicate] for fact in self._standing_in(record))
            return bool(record.title) or any(predicate.safety for predicate in standing)
        if isinstance(record, Semantic) or record.status_at(self._moment) == "ended":
            return False
        awaited = record.recurrence is not None or (record.due is not None and record.due > self._moment)
        return awaited or not self._policy(record.predicate)[1]

    def _in_use(self, record: Recalled, ended: Iterable[Fact]) -> bool:
        """Whether it is pinned, or has been found useful since its facts ended and has not faded again."""
        since = max(fact.valid_to or fact.affirmed_at[0] for fact in ended)
        useful = any(good and since <= at <= self._moment for at, good in self._verdicts([record.id]))
        return self.is_pinned(record) or (useful and self.retention(record) >= COLD_BELOW)

    def _reviews(self, record: Recalled) -> list[tuple[datetime, float]]:
        """Each time that the record was said or judged, with what that multiplies S by."""
        related: Iterable[str] = ()
        if isinstance(record, Episode):
            said = [record.said_at]
            related = (fact.id for fact in self._index.stated_in(record.id))
        elif isinstance(record, Fact):
            # A planned fact starts to fade at its date, not when it was said.
            dates = (record.due, record.valid_from)
            said = [*record.affirmed_at, *(at for at in dates if at and at > record.affirmed_at[-1])]
            related = record.sources
        else:
            said = [record.valid_from] if record.valid_from else []
        reviews = [(at, 1.0) for at in said]
        if self._marks.verdicts:
            reviews += [(at, _FEEDBACK_LOSS) for at, good in self._verdicts([record.id]) if not good]
            reviews += {(at, _FEEDBACK_GAIN) for at, good in self._verdicts([record.id, *related]) if good}
        return reviews

    def _verdicts(self, ids: list[str]) -> list[tuple[datetime, bool]]:
        return [verdict for key in ids for verdict in self._marks.verdicts.get(key, {}).values()]

    def _standing_in(self, episode: Episode) -> list[Fact]:
        return [f for f in self._index.stated_in(episode.id) if f.status_at(self._moment) != "ended"]

    def _policy(self, name: str) -> tuple[float, bool]:
        """A predicate's importance and whether it fades. A user's policy overrules the store's."""
        if name not in self._policies:
            predicate, weights = self._working_set.catalogue[name], self._weights
            importance = weights["predicates"].get(name) or weights["categories"].get(predicate.category, 0.55)
            fades = name not in _UNFADING
            for entries in (self._working_set.shared, self._working_set.entries):
                for key in (policy_id(predicate.category), policy_id(name)):
                    policy = Policy(**entries[key].value) if key in entries else Policy()
                    importance = importance if policy.importance is None else policy.importance
                    fades = fades if policy.fades is None else policy.fades
            self._policies[name] = (importance, fades and not predicate.safety)
        return self._policies[name]


def stabilities(working_set: WorkingSet) -> dict[str, float]:
    """The first stability in days of each predicate's facts, under this user's policies."""
    now = working_set.settings.moment(None)
    decay, said = Decay(working_set, now), now - timedelta(days=1)
    names = {item.name for item in working_set.catalogue} | {fact.predicate for fact in working_set.facts.values()}
    samples = (
        Fact(id="", subject="", predicate=name, object="", valid_from=said, affirmed_at=(said,))
        for name in sorted(names)
    )
    return {f.predicate: stability(decay.importance(f)) if decay.retention(f) < 1 else inf for f in samples}


class _MessageTraits:
    """A view that caches what makes a message important besides its facts, computed when first needed."""

    def __init__(self) -> None:
        self._stressed: dict[str, bool] = {}
        self._lasting: dict[str, float] = {}

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        for key in changes.episodes | changes.vectors:
            self._stressed.pop(key, None)
            self._lasting.pop(key, None)

    def is_stressed(self, working_set: WorkingSet, episode_id: str) -> bool:
        """Whether the message asks to be remembered."""
        if episode_id not in self._stressed:
            episode = working_set.episodes.get(episode_id)
            self._stressed[episode_id] = bool(episode and episode.from_person and has_cue("stressed", episode.text))
        return self._stressed[episode_id]

    def lasts(self, working_set: WorkingSet, episode: Episode) -> float:
        """From 0 to 1, how surely the message says something lasting, whether or not a fact was extracted from it."""
        if episode.id not in self._lasting:
            self._lasting[episode.id] = max(0.0, tanh(working_set.lasting_odds(episode) / 2))
        return self._lasting[episode.id]
