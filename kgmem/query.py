"""A query, read once for search and for a context: its words, its dates and what it asks for."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from dateutil.relativedelta import relativedelta

from kgmem.engine.settings import Settings
from kgmem.lifecycle.language import content, normal, without_times
from kgmem.resources import lexicon
from kgmem.retrieve.words import asking_weight, keywords, pattern
from kgmem.text import is_chinese
from kgmem.time.expressions import find_times
from kgmem.time.instants import local, period_start
from kgmem.time.mention import Tense, TimeMention

Row = dict[str, Any]
DAY = 86_400.0
_LONGEST = 2_000
_MOST_PERIODS = 4
_YEARS_BACK = 12
_DATE_WORD_WEIGHT = 0.3
_GENERIC = ("advice", "present", "former", "future", "own", "name", "when")


@dataclass(frozen=True, slots=True)
class Period:
    """`[start, end)` in seconds since the epoch."""

    start: float
    end: float
    weight: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    moment: datetime
    """When it is asked."""
    chinese: bool
    times: tuple[TimeMention, ...]
    timeless: str
    """The text without its time expressions."""
    words: frozenset[str]
    """The terms that say what it is about."""
    keywords: dict[str, float]
    """What keyword search looks for, with a weight for each."""
    intents: frozenset[str]
    """Names under `intents` in `extractors/queries.toml`."""
    predicates: dict[str, float]
    particulars: frozenset[str]
    """The keywords but those that name an intent, a predicate, a domain or a date."""
    roles: frozenset[str]
    """Keywords that may be the qualifier of a relative or a pet."""
    domain_words: tuple[str, ...]

    @classmethod
    def read(cls, text: str, moment: datetime, settings: Settings) -> "Query":
        if len(text) > _LONGEST:
            # A pasted document has its question at one end or the other.
            text = f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"
        known, folded, mixed = lexicon("queries"), normal(text), not text.isascii()
        intents = {name for name, row in known["intents"].items() if pattern(row, mixed).search(folded)}
        now = local(moment, settings.zone)
        tense: Tense = "future" if _looks_ahead(intents) else "past"
        found = find_times(text, now, week_start=settings.first_weekday, tense=tense, bare_holidays=True)
        times = tuple(mention for mention in found if not mention.recurrence)[:_MOST_PERIODS]
        if any(mention.end < now - timedelta(days=1) for mention in times) and "advice" not in intents:
            intents.add("past")
        if any(mention.start > now for mention in times):
            intents.add("future")
        weights = {word: asking_weight(word) for word in keywords(text)}
        date_words = {word for mention in times for word in keywords(text[slice(*mention.span)])}
        weights |= {word: weights[word] * _DATE_WORD_WEIGHT for word in date_words & weights.keys()}
        asks = [row for row in known["asks"] if pattern(row, mixed).search(folded)]
        predicates = _predicates(asks, "advice" in intents and "past" not in intents)
        domains = {name: row for name, row in known["domains"].items() if pattern(row, mixed).search(folded)}
        matched = [*asks, *domains.values(), *(known["intents"][name] for name in _GENERIC if name in intents)]
        roles = (role for role, said in known["roles"].items() if mixed and re.search(said, folded))
        timeless = without_times(text, found)
        return cls(
            text=text,
            moment=moment,
            chinese=is_chinese(text),
            times=times,
            timeless=timeless,
            words=content(timeless),
            keywords=weights,
            intents=frozenset(intents),
            predicates=predicates,
            particulars=_particulars(folded, mixed, matched) - date_words if predicates else frozenset(weights),
            roles=frozenset([*weights, *keywords(" ".join(roles))]),
            domain_words=tuple(word for name in domains for word in _domain_words(name)),
        )

    @property
    def is_small_talk(self) -> bool:
        """Whether it is only a greeting, thanks or a "yes", about which there is nothing to recall."""
        asks = self.words or self.times or self.predicates or self.intents - {"present"}
        return "greeting" in self.intents or not asks

    @property
    def looks_ahead(self) -> bool:
        return _looks_ahead(self.intents)

    def periods(self, last_said: float) -> list[Period]:
        """The times to search in. `last_said` is the time of the newest memory, which settles "in April"."""
        return [period for mention in self.times for period in self._periods(mention, last_said)]

    def _periods(self, mention: TimeMention, last_said: float) -> Iterator[Period]:
        start, end = seconds(mention)
        if mention.relation == "since" and end < self.moment.timestamp():
            yield Period(start, self.moment.timestamp(), 0.6)
        if not _names_no_year(normal(self.text[slice(*mention.span)]), mention, self.moment):
            yield Period(start, end)
            return
        # "In April" may be any April, and most likely the last one that the memory knows of.
        weight = 1.0
        for years in range(min(_YEARS_BACK, mention.start.year - 1)):
            shift = (mention.start - relativedelta(years=years) - mention.start).total_seconds()
            yield Period(start + shift, end + shift, weight)
            if start + shift <= last_said:
                weight = 0.6


def seconds(mention: TimeMention) -> tuple[float, float]:
    """The mention's period, a time of day standing for its whole day."""
    if mention.precision == "exact":
        start = period_start(mention.start, "day").timestamp()
        return start, max(start + DAY, mention.end.timestamp())
    return mention.start.timestamp(), max(mention.end.timestamp(), mention.start.timestamp() + 1)


def _looks_ahead(intents: Set[str]) -> bool:
    return "past" not in intents and not intents.isdisjoint(("future", "advice", "agenda"))


def _predicates(asks: list[Row], wants_advice: bool) -> dict[str, float]:
    rows = [(row, 0.4 if wants_advice else 1.0) for row in asks]
    asked: dict[str, float] = {}
    for row, weight in rows + [(lexicon("queries")["advice"], 1.0)] * wants_advice:
        for names, share in ((row["predicates"], weight), (row.get("also", ()), weight / 2)):
            asked |= {name: max(share, asked.get(name, 0.0)) for name in names}
    return asked


def _particulars(folded: str, mixed: bool, matched: list[Row]) -> frozenset[str]:
    for row in matched:
        folded = pattern(row, mixed).sub(" ", folded)
    if mixed:
        folded = re.sub("|".join(lexicon("queries")["roles"].values()), " ", folded)
    return frozenset(word for word in keywords(folded) if asking_weight(word) > 0.3)


@cache
def _domain_words(name: str) -> list[str]:
    # Of a Chinese word's keywords the first is the word, and the rest are its characters.
    return [keywords(word)[0] for word in lexicon("queries")["domains"][name]["words"].split()]


def _names_no_year(words: str, mention: TimeMention, now: datetime) -> bool:
    """Whether the words mean the same days of another year when they are read at quite another time."""
    if mention.precision == "year" or now.year < 1000 or re.search(r"\d{4}|last|this|next|[去今明前]年", words):
        return False
    again = find_times(words, now - timedelta(days=800), bare_holidays=True)
    day = (mention.start.month, mention.start.day)
    return any((m.start.month, m.start.day) == day and m.start.year != mention.start.year for m in again)
