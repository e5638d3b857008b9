"""Chooses the lines for a context, in the order in which they deserve room."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from kgmem.engine.working_set import WorkingSet
from kgmem.lifecycle import agenda, checkpoints, tiers, totals
from kgmem.lifecycle.amounts import Amounts
from kgmem.lifecycle.index import FactIndex
from kgmem.lifecycle.language import content, has_cue, normal, pattern
from kgmem.lifecycle.marks import BLOCKS, Marks
from kgmem.lifecycle.nodes import Material
from kgmem.lifecycle.profile import PROFILE_CATEGORIES
from kgmem.lifecycle.retention import Decay, Recalled
from kgmem.model import Episode, Fact, Hit, Semantic
from kgmem.prompt import advice, unread
from kgmem.prompt.choosing import RELATED, Chooser
from kgmem.prompt.lines import Liner
from kgmem.prompt.packing import Line, Section
from kgmem.prompt.query import Query, Recent
from kgmem.resources import lexicon
from kgmem.time.expressions import find_times
from kgmem.time.instants import local, written

_LOOK_AHEAD = timedelta(days=31)
_MOST_LISTED, _MOST_CHECKPOINTS, _FIRST_HITS, _BESIDE_AN_ANSWER = 40, 4, 3, 8


class Gathering:
    """One context in the making. Use it only while the working set is open."""

    def __init__(self, memory: WorkingSet, moment: datetime, query: Query, recent: Recent, budget: int) -> None:
        self._memory, self._moment, self._query, self._recent = memory, moment, query, recent
        self._decay, self._index = Decay(memory, moment), memory.view(FactIndex)
        self._liner = Liner(memory, moment, query, longest=max(min(budget // 2, 100), budget // 6, 20))
        self._lines: list[Line] = []
        self._taken: set[str] = set()

    def lines(self, hits: list[Hit]) -> list[Line]:
        memory, moment, query = self._memory, self._moment, self._query
        found = {hit.id: hit for hit in hits}
        safety = tiers.owners_facts(memory, tiers.safety_predicates(memory), moment)
        self._add(sorted(safety, key=lambda f: not content(f.object) & query.words), "core", found, Section.SAFETY)
        self._add_core(found)
        sums = self._sums()
        self._add(sums, "computed for the query", found, Section.COMPUTED)
        if sums and has_cue("money", query.text):
            self._add(unread.prices(memory, moment, query), "a price in no total", found, remark="uncounted")
        self._add(advice.limits(memory, moment, query), "bears on the request", found)
        self._lines += self._checkpoints()
        listed = self._listed()
        self._add(listed, "asked for by kind", found)
        answered = bool(sums or listed) and not query.is_request
        related = list(Chooser(memory, moment, query).related(hits, answered=answered))
        if answered and not query.recalls and has_cue("first_person", query.text):
            del related[_BESIDE_AN_ANSWER:]
        self._add(related[:_FIRST_HITS], "", found)
        self._add(advice.tastes(memory, moment, query), "bears on the request", found)
        self._add(related[_FIRST_HITS:], "", found)
        return self._without_echoes()

    def _add(
        self,
        records: Iterable[Recalled],
        why: str,
        found: dict[str, Hit],
        section: Section | None = None,
        remark: str = "",
    ) -> None:
        for record in records:
            if record.id in self._taken or (section != Section.SAFETY and self._is_in_prompt(record)):
                continue
            self._taken.add(record.id)
            hit = None if section == Section.COMPUTED else found.get(record.id)
            # A sum that is not stored has no id that feedback or a pin could name.
            if hit is None and tiers.record_by_id(self._memory, record.id):
                hit = tiers.as_hit(record, self._memory, self._moment, why)
            self._lines.append(self._liner.line(record, hit, section, remark))

    def _add_core(self, found: dict[str, Hit]) -> None:
        memory, moment = self._memory, self._moment
        identity = tiers.identity(memory, moment)
        # What the query is about must not wait behind the rest of the core.
        asked = {key for key, hit in found.items() if hit.signals["relevance"] >= RELATED}
        self._add(
            [f for f in identity if f.id in asked or f.predicate in ("name", "diet")], "core", found, Section.CORE
        )
        for entry in sorted(memory.view(Marks).entries[BLOCKS].values(), key=lambda e: e.value["name"]):
            if entry.value.get("text"):
                text = self._liner.say("block", name=entry.value["name"], text=entry.value["text"])
                label = written(min(entry.recorded_at.astimezone(moment.tzinfo), moment))
                self._lines.append(Line(section=Section.CORE, label=label, text=text))
        pins = [r for r in tiers.pinned(memory) if tiers.exists_at(r, memory, moment)]
        self._add([r for r in pins if self._decay.tier(r) == "hot"], "pinned", found, Section.CORE)
        self._add(identity, "core", found, Section.CORE)

    def _sums(self) -> list[Semantic]:
        memory, query = self._memory, self._query
        asks_cost = query.is_question and has_cue("money", query.text)
        if not (asks_cost or has_cue("sum", query.text) or has_cue("goal", query.text)):
            return []
        material = Material(
            episodes=memory.episodes,
            facts=memory.facts,
            catalogue=memory.catalogue,
            settings=memory.settings,
            moment=self._moment,
            say=self._liner.say,
        )
        series = memory.view(Amounts).series(memory, self._moment)
        return totals.answers(query.timeless, query.times, series, self._index.of(["goal"]), material)

    def _checkpoints(self) -> Iterator[Line]:
        """The latest state of each task that the query names, and what failed in it before."""
        latest: set[str] = set()
        chosen = []
        for saved in reversed(checkpoints.saved_in(self._memory, self._moment)):
            name = content(saved.task.replace("_", " "))
            if name and 2 * len(name & self._query.words) >= len(name):
                if saved.task not in latest or saved.outcome == "failed":
                    chosen.append(saved)
                latest.add(saved.task)
        for saved in reversed(chosen[:_MOST_CHECKPOINTS]):
            text = self._liner.say("checkpoint", task=saved.task, outcome=saved.outcome, text=saved.note)
            yield Line(section=Section.COMPUTED, label=written(saved.at), text=text.rstrip(": ："))

    def _listed(self) -> list[Fact]:
        """The facts that a question asks for by their kind: the agenda, the to-do list, the profile."""
        memory, moment, query, text = self._memory, self._moment, self._query, normal(self._query.text)
        if query.recalls and not has_cue("profile", text):
            return []
        names = [name for name in lexicon("lifecycle")["lists"] if pattern("lists", name).search(text)]
        if has_cue("profile", text):
            names += [p.name for p in memory.catalogue if p.category in PROFILE_CATEGORIES]
        asks_agenda = has_cue("agenda", text) and (query.is_question or query.is_request or len(query.words) <= 2)
        fills_time = query.is_request and bool(query.times) and not query.topics
        facts = self._agenda() if asks_agenda or fills_time else []
        listed = tiers.owners_facts(memory, names, moment)
        if query.topics and names and set(names) <= {"likes", "dislikes"}:
            listed = advice.by_topic(listed, memory, query)[0]
        return (facts + listed)[:_MOST_LISTED]

    def _agenda(self) -> list[Fact]:
        settings, start, end = self._memory.settings, self._moment, self._moment + _LOOK_AHEAD
        now = local(self._moment, settings.zone)
        times = find_times(self._query.text, now, week_start=settings.first_weekday, tense="future")
        if times and max(t.end for t in times) > start:
            end = max(t.end for t in times) - timedelta(microseconds=times[-1].precision != "exact")
            if not any(t.relation == "until" for t in times):
                start = max(start, min(t.start for t in times))
        # Rules are expanded one occurrence at a time, so a query must not name a time without bound.
        end = min(end, self._moment + agenda.FURTHEST)
        reminders = agenda.upcoming(self._memory, self._moment, end, start) if start <= end else []
        return list({reminder.fact.id: reminder.fact for reminder in reminders}.values())

    def _is_in_prompt(self, record: Recalled) -> bool:
        if isinstance(record, Episode):
            return self._recent.has(record) or self._recent.says(record.text)
        if isinstance(record, Fact) and record.status_at(self._moment) == "current":
            return any(self._recent.has(self._memory.episodes.get(key)) for key in record.sources)
        return False

    def _without_echoes(self) -> list[Line]:
        """Drops a message that says no more than the facts before it."""
        lines, shown = [], set[str]()
        for line in self._lines:
            if line.hit and line.hit.kind == "episode" and line.section == Section.MESSAGES:
                facts = list(self._index.stated_in(line.hit.id))
                stated = content(" ".join(map(self._memory.catalogue.sentence, facts)))
                if facts and all(f.id in shown for f in facts) and content(line.hit.text) <= stated:
                    continue
            shown.add(line.hit.id if line.hit else "")
            lines.append(line)
        return lines
