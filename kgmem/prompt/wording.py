"""Writes a record as dated lines, which are marked if it no longer holds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import groupby
from operator import attrgetter

from kgmem.catalogue import wording_of
from kgmem.engine.core import Engine
from kgmem.engine.filters import NO_FILTERS
from kgmem.errors import InputError
from kgmem.facts.index import FactIndex
from kgmem.lang.secrets import MASK, is_labelled_secret
from kgmem.lang.segments import Span, sentence_spans
from kgmem.lang.wording import Wording
from kgmem.lang.words import content
from kgmem.lifecycle.agenda import times_due
from kgmem.lifecycle.tiers import record_by_id
from kgmem.model import FIRM, Entry, Episode, Fact, Hit, Precision, Recalled
from kgmem.prompt.line import Line, Part, Section
from kgmem.prompt.passages import passages, shares
from kgmem.retrieve.scan import Scan
from kgmem.retrieve.sources import Request, Source
from kgmem.text import as_data
from kgmem.time.instants import written

_MOST_MARKS = 2
_RENDERED_TOKENS, _RENDERED_PASSAGES = 200, 20
# A sentence's share is multiplied by this for each earlier copy of it in its message.
_SAID_BEFORE = 0.02
_CLAUSE_BREAK = re.compile(r"[,;]\s+|[，；]|(?<!\s)\s+(?=(?:and|but)\s)")


def render(engine: Engine, request: Request, found: Iterable[Hit | Fact], text: str) -> str:
    """The records' lines as a block of data. A long message is cut to the passages that bear most on `text`."""
    with request.opened(engine, text) as sources:
        writers = {}
        for source in sources:
            working_set, query = source.working_set, source.query
            scan = Scan(working_set, engine.embedders.of(working_set.embedding), query, NO_FILTERS) if text else None
            writers[working_set.user_id] = working_set, LineWriter(source, scan)
        lines: list[Line] = []
        for each in found:
            if (user_id := each.user_id or request.user_id) not in writers:
                raise InputError(f"One of these is from the memory {user_id!r}. Name that in shared.")
            working_set, writer = writers[user_id]
            lines += writer.lines(record, _RENDERED_PASSAGES) if (record := record_by_id(working_set, each.id)) else []
        return as_data(line.excerpt(_RENDERED_TOKENS) for line in lines)


def marked(source: Source, hits: list[Hit]) -> list[Hit]:
    return list(map(LineWriter(source, None).marked, hits))


class LineWriter:
    """Writes every line of one memory, and so is where filters and the masking of secrets apply.

    `scan` ranks a message's passages by the query; without one, they rank equally.
    """

    def __init__(self, source: Source, scan: Scan | None) -> None:
        self._working_set, self._moment, self._scan = source.working_set, source.query.moment, scan
        self._index = source.working_set.view(FactIndex)
        self._line, self._shown = partial(Line, whose=source.whose), source.working_set.settings.shown
        self._passes = partial(source.filters.passes, working_set=source.working_set)
        self.say = source.query.language.wording

    def lines(self, record: Recalled, most_parts: int, remark: str = "") -> list[Line]:
        """The record's lines: one, or for a message one for each distinct outdated mark. `remark` joins their label."""
        if not self._passes(record):
            return []
        if isinstance(record, Episode):
            return self._quotations(replace(record, text=self._shown(record.text)), most_parts, remark)
        if isinstance(record, Fact):
            label, text = self._fact_label(record), self._fact_text(record)
            return [self._line(section=Section.FACTS, label=label, parts=[Part(text)], record=record)]
        label, text = written(record.valid_from or self._moment), self._shown(record.text)
        return [self._line(section=Section.KNOWLEDGE, label=label, parts=[Part(text)], record=record)]

    def marked(self, hit: Hit) -> Hit:
        """The hit with its outdated marks, if it is a message that states facts which have ended."""
        if hit.kind != "episode":
            return hit
        facts = sorted(self._index.stated_in(hit.id), key=lambda fact: fact.id)
        marks = dict.fromkeys(self._mark_of(fact, self._working_set.episodes[hit.id]) for fact in facts)
        return replace(hit, outdated=tuple(filter(None, marks)))

    def block(self, entry: Entry) -> Line:
        text = self._shown(self.say("block", name=entry.value["name"], text=entry.value["text"]))
        label = written(min(entry.recorded_at.astimezone(self._moment.tzinfo), self._moment))
        parts = [Part(text[slice(*passage.span)], span=passage.span) for passage in passages(text)]
        return self._line(section=Section.CORE, label=label, parts=parts, whole=text)

    def computed(self, at: datetime, text: str) -> Line:
        return self._line(section=Section.COMPUTED, label=written(at), parts=[Part(self._shown(text))])

    def _quotations(self, episode: Episode, most_parts: int, remark: str) -> list[Line]:
        say, text = self.say, episode.text
        marked = [
            (mark, replace(part, span=(start + part.span[0], start + part.span[1])) if start else part)
            for (start, end), mark in self._stretches(episode)
            for part in passages(text[start:end])
        ]
        chances = shares([part for _, part in marked], episode, self._scan)
        by_mark: dict[str, list[Part]] = {}
        seen = Counter[str]()
        for share, (mark, part) in zip(chances, marked, strict=True):
            said = text[slice(*part.span)]
            by_mark.setdefault(mark, []).append(Part(said, share * _SAID_BEFORE ** seen[said], part.span))
            seen[said] += 1
        speaker = say(
            "document" if episode.title else "said", speaker=say.person(self._shown(episode.speaker)), text=""
        )
        return [
            self._line(
                section=Section.MESSAGES,
                label=say.listed([written(episode.said_at), mark, remark], "semicolon"),
                speaker=speaker,
                parts=sorted(parts, key=lambda part: -part.share)[:most_parts],
                whole=text,
                record=episode,
            )
            for mark, parts in by_mark.items()
        ]

    def _stretches(self, episode: Episode) -> list[tuple[Span, str]]:
        """Splits the message into spans, each with a mark if it states a fact that has since ended, or else ""."""
        text, facts = episode.text, sorted(self._index.stated_in(episode.id), key=lambda fact: fact.id)
        marks = {fact.id: mark for fact in facts if (mark := self._mark_of(fact, episode))}
        if not marks:
            return [((0, len(text)), "")]
        clauses = list(_clauses(text, [fact for fact in facts if fact.id not in marks]))
        words = [content(text[slice(*span)]) for span in clauses]
        found: list[list[str]] = [[] for _ in clauses]
        for fact in (fact for fact in facts if fact.id in marks):
            value, sentence = content(fact.object), content(self._sentence(fact))
            shared = [(len(value & own), len(sentence & own)) for own in words]
            most = max(shared)
            for own in (own for own, count in zip(found, shared, strict=True) if count == most):
                own.append(marks[fact.id])
        labels = [self.say.listed(list(dict.fromkeys(own))[:_MOST_MARKS], "semicolon") for own in found]
        runs = [(mark, list(run)) for mark, run in groupby(zip(clauses, labels, strict=True), key=lambda row: row[1])]
        return [((run[0][0][0], run[-1][0][1]), mark) for mark, run in runs]

    def _fact_label(self, fact: Fact) -> str:
        say, status = self.say, fact.status_at(self._moment)
        if fact.valid_from is None:
            return say("formerly", date=written(fact.affirmed_at[0]))
        start = _day(fact.valid_from, fact.precision)
        if status == "ended" and fact.valid_to and not self._happened(fact):
            dated = fact.end_reason == "expired" and fact.due is not None
            phrase = "corrected" if fact.end_reason == "corrected" else "passed" if dated else "ended"
            return say(phrase, span=start if dated else say.span(start, written(fact.valid_to)))
        parts = [say("from", date=start) if status == "future" else start]
        if status != "ended" and fact.end_reason == "expired" and fact.valid_to and not fact.due:
            parts.append(say("until", date=written(fact.valid_to)))
        if status == "contested" or fact.confidence < FIRM:
            parts.append(say("unsure"))
        return say.listed(parts)

    def _fact_text(self, fact: Fact) -> str:
        say, parts = wording_of(fact, self._said(fact)), [self._sentence(fact)]
        coming = next(times_due(fact, self._moment, self._working_set.settings.zone), None)
        if fact.recurrence:
            parts.append(say.recurrence(fact.recurrence))
            if coming and fact.status_at(self._moment) != "ended":
                parts.append(say("next", date=_due(*coming, say)))
        elif fact.due:
            parts.append(say("due" if coming else "overdue", date=_due(fact.due, fact.due_precision, say)))
        return say.listed(parts)

    def _sentence(self, fact: Fact) -> str:
        if self._working_set.settings.mask_secrets and is_labelled_secret(fact.object, fact.predicate, fact.qualifier):
            fact = replace(fact, object=MASK)
        return self._shown(self._working_set.catalogue.sentence(fact, self._said(fact)))

    def _said(self, fact: Fact) -> str:
        episodes = self._working_set.episodes
        return next((episodes[key].text for key in fact.sources if key in episodes), "")

    def _happened(self, fact: Fact) -> bool:
        """Whether the fact is a past event, which stays true when it is over."""
        predicate = self._working_set.catalogue[fact.predicate]
        is_event = predicate.cardinality == "event" and predicate.category != "schedule"
        return is_event and fact.end_reason == "expired"

    def _mark_of(self, fact: Fact, episode: Episode) -> str:
        """The outdated mark for a fact that held when the message said it and has since ended. Otherwise ""."""
        if fact.status_at(self._moment) != "ended" or not (fact.valid_from and fact.valid_to) or self._happened(fact):
            return ""
        told_as_past = fact.valid_to <= episode.said_at and fact.end_reason != "corrected"
        if told_as_past and (fact.end_reason == "expired" or fact.end_sources == (episode.id,)):
            return ""
        return self._mark(fact, fact.valid_to)

    def _mark(self, fact: Fact, ended: datetime) -> str:
        if fact.end_reason == "expired" and fact.due:
            return self.say("lapsed")
        index, sentence = self._index, self._sentence
        key = fact.subject_key
        rivals = index.about(key, filter(None, (fact.predicate, self._working_set.catalogue[fact.predicate].opposite)))
        now = [f for f in rivals if f.slot == fact.slot and f.status_at(self._moment) == "current"]
        details = ("qualifier", "recurrence") if fact.end_reason == "corrected" else ()
        value = attrgetter("predicate", "object_key", "amount", *details)
        if value(fact) in map(value, now):
            return ""
        for redated in (f for f in rivals if details and fact.id in f.supersedes and value(f) == value(fact)):
            return (
                self._mark(redated, redated.valid_to) if redated.valid_to and redated.valid_to <= self._moment else ""
            )
        if now := list(filter(self._passes, now)):
            right = min(now, key=lambda f: f.id)
            return self.say("replaced", date=written(ended), fact=(self._fact_text if details else sentence)(right))
        return self.say("outdated", date=written(ended), fact=sentence(fact))


def _clauses(text: str, standing: list[Fact]) -> Iterator[Span]:
    """The spans of the text's sentences. One that mentions a `standing` fact is split into clauses."""
    values = content(" ".join(fact.object for fact in standing))
    for start, end in sentence_spans(text):
        if values & content(text[start:end]):
            for pause in _CLAUSE_BREAK.finditer(text, start, end):
                yield start, pause.end()
                start = pause.end()
        yield start, end


def _day(moment: datetime, precision: Precision) -> str:
    return written(moment, "day" if precision == "exact" else precision)


def _due(moment: datetime, precision: Precision, say: Wording) -> str:
    if precision == "week":
        return say("week_of", date=written(moment))
    day = say.weekday(moment.weekday()) if precision in ("day", "exact") else ""
    return f"{day} {written(moment, precision)}".strip()
