"""Finds what someone does on certain days more often than chance explains.

Each thing done on four days or more is tested against the days on which that person is active at all, by a
binomial test. The threshold is divided among all the things tested (Bonferroni), so a long history yields no
more false patterns than a short one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from math import comb, exp, lgamma, log

from kgmem.lang.segments import HAN
from kgmem.lang.wording import Wording
from kgmem.lang.words import content
from kgmem.lifecycle.amounts import Days
from kgmem.lifecycle.nodes import UserState
from kgmem.lifecycle.occasions import Key, Occasion, fact_key, occasions
from kgmem.model import Semantic
from kgmem.text import clipped

# The significance level. It applies to each of two families of tests: known activities, and words.
_FALSE_ALARMS = 0.025
_FEWEST_DAYS, _FEWEST_A_WEEKDAY, _FEWEST_FOR_DAILY = 4, 3, 10
_MOSTLY, _NEARLY_ALWAYS = 0.6, 0.8
_WEEKEND = (5, 6)
# A uniform prior on a person's active weekdays, with the weight of this many weeks.
_PRIOR_WEEKS = 2
_LABEL_CHARACTERS = 60

Occasions = dict[date, list[Occasion]]


@dataclass(frozen=True, slots=True)
class _Slot:
    """Some weekdays, or a day of the month, or neither for "most days"."""

    weekdays: tuple[int, ...] = ()
    month_day: int | None = None

    def has(self, day: date) -> bool:
        return day.weekday() in self.weekdays if self.weekdays else self.month_day in (None, day.day)


@dataclass(frozen=True, slots=True)
class _Finding:
    key: Key
    slot: _Slot
    support: Occasions
    days: int
    """On how many days it was done at all."""
    chance: float

    @property
    def origins(self) -> set[str]:
        return {occasion.origin for same_day in self.support.values() for occasion in same_day}


def patterns(state: UserState) -> Iterator[Semantic]:
    people: defaultdict[str, list[Occasion]] = defaultdict(list)
    for occasion in occasions(state):
        people[occasion.who].append(occasion)
    for who, own in people.items():
        explained: set[str] = set()
        for finding in sorted(_significant(own), key=_strongest_first):
            # "Restaurant", "table" and "book" on the same Fridays are one pattern.
            if len(finding.origins & explained) < len(finding.origins) / 2:
                explained |= finding.origins
                yield _node(who, finding, state)


def _strongest_first(finding: _Finding) -> tuple[object, ...]:
    # Two activities on two weekdays that share a word are two patterns.
    a_weekday = len(finding.support) / max(1, len(finding.slot.weekdays))
    return -a_weekday, ("topic", "fact", "field", "word").index(finding.key[0]), finding.key


def _significant(own: list[Occasion]) -> Iterator[_Finding]:
    by_key: defaultdict[Key, Occasions] = defaultdict(dict)
    for occasion in own:
        for key in occasion.keys:
            by_key[key].setdefault(occasion.day, []).append(occasion)
    frequent = {key: days for key, days in by_key.items() if len(days) >= _FEWEST_DAYS}
    active = Counter(day.weekday() for day in {occasion.day for occasion in own})
    parts = Counter(occasion.part for occasion in own if occasion.part)
    for is_word in (False, True):
        family = {key: days for key, days in frequent.items() if (key[0] == "word") == is_word}
        tests = len({frozenset(days) for days in family.values()})
        for key, days in family.items():
            best = min(_findings(key, days, active, parts), key=lambda found: found.chance, default=None)
            if best and best.chance * tests <= _FALSE_ALARMS:
                yield best
            elif key[0] == "fact" and len(days) >= max(_FEWEST_FOR_DAILY, _MOSTLY * (max(days) - min(days)).days):
                yield _Finding(key, _Slot(), days, len(days), 1.0)


def _findings(key: Key, days: Occasions, active: Counter[int], parts: Counter[str]) -> Iterator[_Finding]:
    """A finding for each set of days (`_Slot`) that holds most of `days`, with its corrected p-value."""
    own = Counter(day.weekday() for day in days)
    others = active - own

    def rate(weekdays: tuple[int, ...]) -> float:
        return max(
            len(weekdays) / 7, sum(others[day] + _PRIOR_WEEKS for day in weekdays) / (others.total() + 7 * _PRIOR_WEEKS)
        )

    ranked = [day for day, count in sorted(own.items(), key=lambda p: (-p[1], p[0])) if count >= _FEWEST_A_WEEKDAY]
    widest = 1 if key[0] == "field" else 3
    slots = [
        (_Slot(w), rate(w), comb(7, n))
        for n in range(1, min(widest, len(ranked)) + 1)
        for w in [tuple(sorted(ranked[:n]))]
    ]
    if min(own[day] for day in _WEEKEND) >= 2:
        slots.append((_Slot(_WEEKEND), rate(_WEEKEND), 7))
    slots.append((_Slot(month_day=Counter(day.day for day in sorted(days)).most_common(1)[0][0]), 1 / 30, 31))
    for slot, share, alternatives in slots:
        support = {day: same_day for day, same_day in days.items() if slot.has(day)}
        if len(support) >= max(_FEWEST_DAYS, _MOSTLY * len(days)):
            chance = _tail(len(support), len(days), share)
            if usual := _usual_part(support):
                part, count = usual
                chance = min(chance, 3 * _tail(count, len(days), share * max(1 / 3, parts[part] / parts.total())))
            yield _Finding(key, slot, support, len(days), chance * alternatives)


def _tail(hits: int, trials: int, share: float) -> float:
    """The binomial tail: the probability of at least `hits` in `trials`, each with probability `share`."""
    ways = lgamma(trials + 1)
    return sum(
        exp(ways - lgamma(k + 1) - lgamma(trials - k + 1) + k * log(share) + (trials - k) * log(1 - share))
        for k in range(hits, trials + 1)
    )


def _days_with(support: Occasions, values: Callable[[Occasion], frozenset[Key]]) -> list[tuple[Key, int]]:
    """On how many days each value occurs, the commonest first."""
    counts = Counter(value for same_day in support.values() for value in {v for o in same_day for v in values(o)})
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


def _usual_part(support: Occasions) -> tuple[str, int] | None:
    counts = _days_with(support, lambda o: frozenset([("part", o.part)] if o.part else []))
    return next(((key[1], n) for key, n in counts if n >= _NEARLY_ALWAYS * len(support)), None)


def _node(who: str, finding: _Finding, state: UserState) -> Semantic:
    say, support, slot = state.say, finding.support, finding.slot
    every = [occasion for day in sorted(support) for occasion in support[day]]
    part = (_usual_part(support) or (None,))[0]
    text = say(
        "pattern",
        who=say.person(who),
        habit=_habit(finding, every, say),
        when=_when(slot, part, say),
        support=len(support),
        occasions=finding.days,
        span=Days(min(support), max(support)).worded(say),
        example=clipped(every[-1].text, 120),
    )
    return state.node(
        "pattern",
        (who, *finding.key),
        text,
        facts=[fact for o in every if o.episode is None for fact in o.facts],
        watched=[fact for o in every for fact in o.facts],
        messages=[o.episode for o in every if o.episode],
        support=len(support),
        occasions=finding.days,
        weekdays=list(slot.weekdays),
        part=part,
    )


def _when(slot: _Slot, part: str | None, say: Wording) -> str:
    if slot.month_day:
        return say("on_month_day", day=slot.month_day)
    if not slot.weekdays:
        return say("most_parts", part=say(part)) if part else say("most_days")
    names = [say("weekend")] if slot.weekdays == _WEEKEND else [say.weekday(day) for day in slot.weekdays]
    if part:
        return say("on_weekday_parts", days=say.listed(names, "and"), part=say(part))
    return say("on_weekdays", days=say.listed((say("plural", name=name) for name in names), "and"))


def _habit(finding: _Finding, every: list[Occasion], say: Wording) -> str:
    """A phrase for what the occasions have in common: a known activity, else a purchase, else their words."""
    counts = _days_with(finding.support, lambda occasion: occasion.keys)
    common = [key for key, count in counts if count >= _MOSTLY * len(finding.support)]
    if habit := next(filter(None, (say.habit(name) for kind, name in common if kind == "topic")), None):
        return habit
    for fact in (fact for occasion in every for fact in occasion.facts):
        if fact.predicate == "spent" and fact_key(fact) in common:
            return say("pays_for", what=fact.object)
    words = {word for kind, word in common if kind == "word"}
    written = _as_written(words, max((o.text for o in every), key=lambda text: len(content(text) & words)))
    kind, name = finding.key
    return say("mentions", words=written or (say.topic(name) if kind in ("topic", "field") else name))


def _as_written(words: set[str], text: str) -> str:
    """The part of `text` from the first to the last of the terms in `words`, with "…" for other content between."""
    pieces = re.finditer(rf"(?=([{HAN}]{{2}}))|(?<![^\W{HAN}])([^\W{HAN}]+)", text)
    spans = [m.span(m.lastindex or 0) for m in pieces if content(m.group(m.lastindex or 0)) & words]
    written, done = "", spans[0][0] if spans else 0
    for start, end in spans:
        between = text[done:start]
        written += (" … " if content(between) else between) + text[max(start, done) : end]
        done = end
    return clipped(written, _LABEL_CHARACTERS)
