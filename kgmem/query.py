"""Parses a query into keywords, dates, intents and predicates, once for both search and context."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from dateutil.relativedelta import relativedelta

from kgmem.engine.settings import Settings
from kgmem.lang import Language, find_times, language_of, tables
from kgmem.lang.patterns import has_cue, query_patterns
from kgmem.lang.words import asking_weight, content, keywords, normalise, unspaced_roles
from kgmem.resources import lexicon
from kgmem.time.instants import local, period_start
from kgmem.time.mention import Tense, TimeMention, without_times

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
    owner: str
    """Whom "I" and "my" stand for."""
    language: Language
    times: tuple[TimeMention, ...]
    timeless: str
    """The text without its time expressions."""
    words: frozenset[str]
    """The content terms of `timeless`."""
    keywords: dict[str, float]
    """What keyword search looks for, with a weight for each."""
    intents: frozenset[str]
    """Names under `intents` in each language's `queries.toml`."""
    predicates: dict[str, float]
    particulars: frozenset[str]
    """The keywords other than those that name an intent, a predicate, a domain or a date."""
    roles: frozenset[str]
    """Keywords that may be the qualifier of a relative or a pet."""
    domain_words: tuple[str, ...]

    @classmethod
    def read(cls, text: str, moment: datetime, settings: Settings) -> "Query":
        if len(text) > _LONGEST:
            # A pasted document has its question at one end or the other.
            text = f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"
        normal = normalise(text)
        intent_patterns, asks, domains = (_matching(table, normal) for table in ("intents", "asks", "domains"))
        intents = set(intent_patterns)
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
        predicates = _predicates(asks, "advice" in intents and "past" not in intents)
        generic = [intent_patterns[name] for name in _GENERIC if name in intent_patterns]
        matched = [*asks.values(), *domains.values(), *generic]
        roles = (role for role, words in unspaced_roles().items() if words.search(normal))
        timeless = without_times(text, found)
        return cls(
            text=text,
            moment=moment,
            owner=settings.owner,
            language=language_of(text),
            times=times,
            timeless=timeless,
            words=content(timeless),
            keywords=weights,
            intents=frozenset(intents),
            predicates=predicates,
            particulars=_particulars(normal, matched) - date_words if predicates else frozenset(weights),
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
        """The periods to search in. `last_said`, the time of the newest memory, decides which "April" is meant."""
        return [period for mention in self.times for period in self._periods(mention, last_said)]

    def _periods(self, mention: TimeMention, last_said: float) -> Iterator[Period]:
        start, end = seconds(mention)
        if mention.relation == "since" and end < self.moment.timestamp():
            yield Period(start, self.moment.timestamp(), 0.6)
        if not _names_no_year(normalise(self.text[slice(*mention.span)]), mention, self.moment):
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


def _matching(table: str, normal: str) -> dict[str, re.Pattern[str]]:
    return {name: pattern for name, pattern in query_patterns(table).items() if pattern.search(normal)}


def _predicates(asks: Iterable[str], wants_advice: bool) -> dict[str, float]:
    rows = [(lexicon("queries")["asks"][name], 0.4 if wants_advice else 1.0) for name in asks]
    asked: dict[str, float] = {}
    for row, weight in rows + [(lexicon("queries")["advice"], 1.0)] * wants_advice:
        for names, share in ((row["predicates"], weight), (row.get("also", ()), weight / 2)):
            asked |= {name: max(share, asked.get(name, 0.0)) for name in names}
    return asked


def _particulars(normal: str, matched: list[re.Pattern[str]]) -> frozenset[str]:
    for pattern in (*matched, *unspaced_roles().values()):
        normal = pattern.sub(" ", normal)
    return frozenset(word for word in keywords(normal) if asking_weight(word) > 0.3)


@cache
def _domain_words(name: str) -> list[str]:
    # The first keyword is the word itself. Any others are its characters.
    return [keywords(word)[0] for table in tables("queries", "domain_words") for word in table.get(name, "").split()]


def _names_no_year(words: str, mention: TimeMention, now: datetime) -> bool:
    """Whether the time expression leaves its year open ("in April"), tested by parsing it as of 800 days earlier."""
    if mention.precision == "year" or now.year < 1000 or has_cue("year_named", words):
        return False
    again = find_times(words, now - timedelta(days=800), bare_holidays=True)
    day = (mention.start.month, mention.start.day)
    return any((m.start.month, m.start.day) == day and m.start.year != mention.start.year for m in again)
