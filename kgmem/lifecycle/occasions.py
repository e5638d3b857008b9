"""Reads messages and event facts as occasions: who did or said what, on which day and in which part of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from kgmem.facts.index import by_source
from kgmem.lang import find_times
from kgmem.lang.patterns import cues_in, has_cue
from kgmem.lang.segments import sentences
from kgmem.lang.topics import topics_in, widened
from kgmem.lang.words import content
from kgmem.lifecycle.nodes import UserState
from kgmem.model import USER, Episode, Fact
from kgmem.time.instants import local
from kgmem.time.mention import Tense, TimeMention, without_times

Key = tuple[str, str]
"""A kind and a value that occasions can share. The kinds are "topic", "field" (a wide topic), "fact" and "word"."""

# Habits change, so patterns are looked for in about the last year. That also bounds the work.
_WINDOW, _MOST_MESSAGES, _READ_CHARACTERS = timedelta(days=400), 6_000, 600


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Occasion:
    who: str
    day: date
    part: str | None
    keys: frozenset[Key]
    text: str
    episode: Episode | None = None
    facts: tuple[Fact, ...] = ()

    @property
    def origin(self) -> str:
        return self.episode.id if self.episode else self.facts[0].id


def occasions(state: UserState) -> list[Occasion]:
    said = sorted((e for e in state.episodes.values() if e.from_person), key=lambda e: (e.said_at, e.id))
    events = [fact for fact in state.facts.values() if _is_occasion(fact, state)]
    stated = by_source(events)
    found = [o for e in said[-_MOST_MESSAGES:] for o in _in_message(e, stated.get(e.id, []), state)]
    found += [_of_fact(fact, state) for fact in sorted(events, key=lambda f: f.id) if not fact.sources]
    latest = min(max((occasion.day for occasion in found), default=date.max), state.moment.date())
    return [occasion for occasion in found if latest - occasion.day <= _WINDOW]


def _is_occasion(fact: Fact, state: UserState) -> bool:
    is_event = state.catalogue[fact.predicate].cardinality == "event" and not fact.recurrence
    precision = fact.due_precision if fact.due else fact.precision
    took_place = fact.valid_from is not None and not fact.contests and fact.end_reason in (None, "expired")
    return is_event and took_place and precision in ("day", "exact")


def _in_message(episode: Episode, facts: list[Fact], state: UserState) -> Iterator[Occasion]:
    now, who = local(episode.said_at, state.settings.zone), episode.name or USER
    tense: Tense = "future" if has_cue("request", episode.text[:_READ_CHARACTERS]) else "past"
    read = [(text, find_times(text, now, tense=tense)) for text in sentences(episode.text[:_READ_CHARACTERS])]
    everywhere = [mention for _, mentions in read for mention in mentions]
    for text, mentions in read:
        # In a short message, a single time expression applies to all its sentences.
        named = mentions or (everywhere if len(everywhere) == 1 and len(read) <= 2 else [])
        if has_cue("negation", text) or not all(map(_is_one_day, named)):
            continue
        day, timeless = (named[0].start if named else now).date(), without_times(text, mentions)
        clock = next((m.start for m in named if m.precision == "exact"), now if day == now.date() else None)
        words = content(timeless)
        own = tuple(f for f in facts if f.subject == who and content(f.object) & words)
        if keys := _keys(timeless, words, own):
            part = _named_part(text) or _part(clock)
            yield Occasion(who=who, day=day, part=part, keys=keys, text=text, episode=episode, facts=own)


def _of_fact(fact: Fact, state: UserState) -> Occasion:
    at = fact.due or fact.valid_from or state.moment
    return Occasion(
        who=fact.subject,
        day=at.date(),
        part=_named_part(fact.object) or _part(at),
        keys=_keys(fact.object, content(fact.object), (fact,)),
        text=state.catalogue.sentence(fact),
        facts=(fact,),
    )


def fact_key(fact: Fact) -> Key:
    return "fact", f"{fact.predicate} {fact.object_key}"


def _keys(text: str, words: frozenset[str], facts: tuple[Fact, ...]) -> frozenset[Key]:
    topics = topics_in(text)
    return frozenset(
        [
            *(("topic", name) for name in topics),
            *(("field", name) for name in widened(topics)),
            *map(fact_key, facts),
            *(("word", word) for word in words if not word[0].isdigit()),
        ]
    )


def _is_one_day(mention: TimeMention) -> bool:
    return not mention.recurrence and mention.relation != "since" and mention.end - mention.start <= timedelta(days=2)


def _named_part(text: str) -> str | None:
    return next(iter(cues_in("parts_of_day", text)), None)


def _part(clock: datetime | None) -> str | None:
    # Midnight sharp is a date without a time.
    if clock is None or clock.time() == time.min:
        return None
    return "morning" if 4 <= clock.hour < 12 else "afternoon" if 12 <= clock.hour < 17 else "evening"
