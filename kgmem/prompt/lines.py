"""Words a record as one dated line, which says so if it no longer holds."""

from dataclasses import replace
from datetime import datetime

from kgmem.engine.working_set import WorkingSet
from kgmem.lifecycle.agenda import times_due, worded_rule
from kgmem.lifecycle.index import FactIndex
from kgmem.lifecycle.language import Wording, content, sentences
from kgmem.lifecycle.retention import Recalled
from kgmem.model import FIRM, Episode, Fact, Hit, Precision
from kgmem.prompt.packing import Gist, Line, Section
from kgmem.prompt.query import Query
from kgmem.prompt.tokens import estimate_tokens
from kgmem.text import is_chinese
from kgmem.time.instants import written

_MOST_MARKS = 2


class Liner:
    def __init__(self, memory: WorkingSet, moment: datetime, query: Query, longest: int) -> None:
        self._memory, self._moment, self._query = memory, moment, query
        self._longest = longest
        """The tokens to which a long message is cut."""
        self.say = Wording(query.chinese)

    def line(self, record: Recalled, hit: Hit | None, section: Section | None, remark: str) -> Line:
        """`remark` names a phrase to add to the label."""
        if isinstance(record, Episode):
            line = self._quotation(record)
        elif isinstance(record, Fact):
            line = Line(section=Section.FACTS, label=self._fact_label(record), text=self._fact_text(record))
        else:
            line = Line(section=Section.KNOWLEDGE, label=written(record.valid_from or self._moment), text=record.text)
        label = self.say.listed([line.label, remark and self.say(remark)], "semicolon")
        return replace(line, label=label, hit=hit, section=line.section if section is None else section)

    def _quotation(self, episode: Episode) -> Line:
        quoted = self._excerpt(episode.text)
        return Line(
            section=Section.MESSAGES,
            label=self.say.listed([written(episode.said_at), *self._marks(episode, quoted)], "semicolon"),
            text=self.say("said", speaker=self.say.person(episode.speaker), text=quoted),
            at=episode.said_at,
            gist=Gist.of(f"{episode.name or ''} {quoted}"),
        )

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
        say, parts = Wording(self._memory.catalogue.is_in_chinese(fact, self._said(fact))), [self._sentence(fact)]
        coming = next(times_due(fact, self._moment, self._memory.settings.zone), None)
        if fact.recurrence:
            parts.append(worded_rule(fact.recurrence, say))
            if coming and fact.status_at(self._moment) != "ended":
                parts.append(say("next", date=_due(*coming, say)))
        elif fact.due:
            parts.append(say("due" if coming else "overdue", date=_due(fact.due, fact.due_precision, say)))
        return say.listed(parts)

    def _sentence(self, fact: Fact) -> str:
        return self._memory.catalogue.sentence(fact, self._said(fact))

    def _said(self, fact: Fact) -> str:
        episodes = self._memory.episodes
        return next((episodes[key].text for key in fact.sources if key in episodes), "")

    def _happened(self, fact: Fact) -> bool:
        """Whether it is something done, which stays true when it is over."""
        predicate = self._memory.catalogue[fact.predicate]
        is_event = predicate.cardinality == "event" and predicate.category != "schedule"
        return is_event and fact.end_reason == "expired"

    def _marks(self, episode: Episode, quoted: str) -> list[str]:
        """What the message said that held then and does not now."""
        marks = []
        for fact in sorted(self._memory.view(FactIndex).stated_in(episode.id), key=lambda fact: fact.id):
            if fact.status_at(self._moment) != "ended" or fact.valid_to is None or self._happened(fact):
                continue
            told_as_past = fact.valid_to <= episode.said_at and fact.end_reason != "corrected"
            if told_as_past and (fact.end_reason == "expired" or fact.end_sources == (episode.id,)):
                continue
            if fact.valid_from and (quoted == episode.text or content(fact.object) & content(quoted)):
                marks.append(self._mark(fact, fact.valid_to))
        return list(dict.fromkeys(marks))[:_MOST_MARKS]

    def _mark(self, fact: Fact, ended: datetime) -> str:
        if fact.end_reason == "expired" and fact.due:
            return self.say("lapsed")
        index, sentence = self._memory.view(FactIndex), self._sentence
        key = fact.subject_key
        rivals = index.about(key, filter(None, (fact.predicate, self._memory.catalogue[fact.predicate].opposite)))
        now = [f for f in rivals if f.slot == fact.slot and f.status_at(self._moment) == "current"]
        if any((f.predicate, f.object_key, f.amount) == (fact.predicate, fact.object_key, fact.amount) for f in now):
            return ""
        if now:
            return self.say("replaced", date=written(ended), fact=sentence(min(now, key=lambda f: f.id)))
        return self.say("outdated", date=written(ended), fact=sentence(fact))

    def _excerpt(self, text: str) -> str:
        """The text, or of a long one the sentences that share most with the query, in their order."""
        if len(text) <= 4 * self._longest and estimate_tokens(text) <= self._longest:
            return text
        size = self._longest // 2 if is_chinese(text) else self._longest * 3
        parts = [whole[at : at + size] for whole in sentences(text) for at in range(0, len(whole), size)]
        shared = [len(content(part) & self._query.words) for part in parts]
        best = max(range(len(parts)), key=lambda at: (shared[at], -at))
        chosen, room = list[int](), self._longest
        for at in sorted(range(len(parts)), key=lambda at: (-shared[at], abs(at - best - 0.25))):
            room -= estimate_tokens(parts[at])
            if chosen and room < 0:
                break
            chosen.append(at)
        pieces = [parts[at] if at == 0 or at - 1 in chosen else f"… {parts[at]}" for at in sorted(chosen)]
        return " ".join(pieces) + ("" if len(parts) - 1 in chosen else " …")


def _day(moment: datetime, precision: Precision) -> str:
    return written(moment, "day" if precision == "exact" else precision)


def _due(moment: datetime, precision: Precision, say: Wording) -> str:
    if precision == "week":
        return say("week_of", date=written(moment))
    day = say.weekday(moment.weekday()) if precision in ("day", "exact") else ""
    return f"{day} {written(moment, precision)}".strip()
