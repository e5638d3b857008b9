"""Builds a context: the core, exact answers, and the best of what search finds with its companions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from kgmem.embed.probes import LASTING
from kgmem.engine.filters import NO_FILTERS
from kgmem.entries import BLOCK
from kgmem.facts.index import FactIndex
from kgmem.ingest.messages import Messages, read_messages
from kgmem.lang.patterns import has_cue
from kgmem.lang.words import content
from kgmem.lifecycle import tiers
from kgmem.lifecycle.agenda import is_awaited
from kgmem.lifecycle.marks import Marks
from kgmem.lifecycle.retention import CORE_PREDICATES, Decay
from kgmem.model import USER, Context, Episode, Fact, Hit, Recalled
from kgmem.prompt import answers, ranking
from kgmem.prompt.line import Line, Section
from kgmem.prompt.packing import Lines, TokenCounter, pack
from kgmem.prompt.ranking import Candidate
from kgmem.prompt.repeats import Recent, gist
from kgmem.prompt.wording import LineWriter
from kgmem.resolve.links import INSTRUCTIONS
from kgmem.retrieve.index import FACT, Index
from kgmem.retrieve.search import Searcher
from kgmem.retrieve.sources import Request, Source, owned

_TOKENS_A_CANDIDATE, _FEWEST_CANDIDATES, _MOST_CANDIDATES = 24, 16, 400
# The probability above which a later message is shown with a core line. Low, as a stale core misleads every turn.
_CORE_UPDATE = 0.2
_LONGEST_ECHO, _TOKENS_AN_INSTRUCTION = 400, 12
_LEADING_HITS, _TOKENS_A_PASSAGE, _PASSAGES_OF_A_LESSER_HIT = 3, 5, 8

R = TypeVar("R", bound=Recalled)


def context(
    searcher: Searcher, request: Request, text: str, recent: Messages, max_tokens: int, count: TokenCounter
) -> Context:
    turns = Recent(read_messages(recent, searcher.engine.settings(request.user_id))[0] if recent else [])
    # "Yes, please" has nothing to search for, so use the user's last turn that has.
    with request.opened(searcher.engine, text, instead_of_small_talk=turns.subject) as sources:
        builders = {source.whose: ContextBuilder(source, turns, searcher, max_tokens) for source in sources}
        lines = Lines.joined([builder.lines() for builder in builders.values()])
        packed, shown = pack(lines, sources[0].query.moment, max_tokens, count)
        records = {(line.whose, line.record.id): line.record for line in shown if line.record}
        hits = [builders[whose].hit(record) for (whose, _), record in records.items()]
        places = {key: place for place, key in enumerate(records)}
        line_hits = tuple(places[line.whose, line.record.id] if line.record else None for line in shown)
        return Context(packed, hits, line_hits)


class ContextBuilder:
    """Gathers one memory's lines for one context. Use it once, while the working set is open."""

    def __init__(self, source: Source, recent: Recent, searcher: Searcher, max_tokens: int) -> None:
        working_set, query, filters, _ = self._source = source
        self._working_set, self._query, self._recent, self._max_tokens = working_set, query, recent, max_tokens
        self._decay, self._facts = Decay(working_set, query.moment, query.owner), working_set.view(FactIndex)
        self._count = min(max(max_tokens // _TOKENS_A_CANDIDATE, _FEWEST_CANDIDATES), _MOST_CANDIDATES)
        self._scored = searcher.score(working_set, query, k=self._count, filters=filters)
        self._writer = LineWriter(source, self._scored.subgraph.scan if self._scored else None)
        self._lines: dict[str, list[Line]] = {}
        """The lines written so far, by record id."""
        self._reasons: dict[str, str] = {}
        """By id, why each record that a rule included is there: "core", "pinned" or "falls due"."""
        self._leading: set[str] = set()
        self._sums_money = False

    def lines(self) -> Lines:
        query, scored = self._query, self._scored
        found = ranking.candidates(scored, self._decay, self._count) if scored and not query.is_small_talk else []
        self._leading = {candidate.record.id for candidate in found[:_LEADING_HITS]}
        due = []
        if answers.asks_for_agenda(query):
            due = answers.due(self._source)
            # The agenda already covers the scheduled facts, so drop them from the search results.
            found = [c for c in found if not (query.times and self._is_scheduled(c.record))]
        safety, pinned, instructions, profile, doubtful = self._core({c.record.id for c in found if c.worth >= 1})
        computed = self._computed() + self._by_rule(due, "falls due", Section.COMPUTED)
        return Lines(
            safety=safety,
            pinned=pinned,
            instructions=instructions,
            profile=profile,
            computed=computed,
            ranked=self._ranked(found),
            doubtful=doubtful,
        )

    def hit(self, record: Recalled) -> Hit:
        if self._scored and (node := self._scored.node_of(record)) is not None:
            hit = self._scored.hit(node)
        else:
            why = self._reasons.get(record.id, "companion")
            hit = tiers.as_hit(record, self._working_set, self._query.moment, why)
        hit = self._writer.marked(hit)
        return owned(replace(hit, text=self._working_set.settings.shown(hit.text)), self._source.whose)

    def _core(self, asked: set[str]) -> list[list[Line]]:
        """Groups of lines: safety facts, blocks and pins, instructions, profile facts, and those that may be misread.

        Facts whose ids are in `asked` come first in their group.
        """
        working_set, moment = self._working_set, self._query.moment
        owner, predicates = self._query.owner, tiers.safety_predicates(working_set)
        # The asker may have spoken here without a name too, and an allergy must not go missing.
        owners = dict.fromkeys([owner, USER] if working_set.settings.owner == USER else [owner])
        safety = [fact for each in owners for fact in tiers.owners_facts(working_set, each, predicates, moment)]
        safety.sort(key=lambda fact: fact.id not in asked)
        profile = self._hot(tiers.owners_facts(working_set, owner, CORE_PREDICATES, moment), asked)
        blocks = sorted(working_set.view(Marks).entries[BLOCK].values(), key=lambda entry: entry.value["name"])
        pins = self._hot([r for r in tiers.pinned(working_set) if tiers.exists_at(r, working_set, moment)], set())
        groups = [
            self._by_rule(safety, "core", Section.SAFETY),
            [self._writer.block(e) for e in blocks if e.value.get("text") and self._source.filters == NO_FILTERS]
            + self._by_rule(pins, "pinned", Section.CORE),
            self._by_rule(self._instructions(asked), "core", Section.CORE),
            self._by_rule([fact for fact in profile if self._seems_personal(fact)], "core", Section.CORE),
            self._by_rule([fact for fact in profile if not self._seems_personal(fact)], "core", Section.CORE),
        ]
        self._follow_up([line for lines in groups for line in lines if isinstance(line.record, Fact | Episode)])
        return groups

    def _hot(self, records: list[R], asked: set[str]) -> list[R]:
        return sorted((r for r in records if self._decay.tier(r) == "hot"), key=lambda record: record.id not in asked)

    def _instructions(self, asked: set[str]) -> list[Fact]:
        """The rules and the owner's style, the most relevant first, and no more than could fit."""
        facts = [fact for fact in tiers.current(self._facts.of(INSTRUCTIONS), self._query.moment) if not fact.minor]
        if self._scored:
            scan = self._scored.subgraph.scan
            facts.sort(key=lambda fact: -scan.match[scan.index.rows[FACT][fact.id]])
        passing = [fact for fact in facts if self._source.filters.passes(fact, self._working_set)]
        return self._hot(passing, asked)[: self._max_tokens // _TOKENS_AN_INSTRUCTION]

    def _seems_personal(self, fact: Fact) -> bool:
        """False if the fact comes only from messages that seem to say nothing lasting, such as a pasted task."""
        index = self._working_set.view(Index)
        sources = index.sources[index.rows[FACT][fact.id]]
        return not sources or index.odds.data[sources, LASTING].max() >= 0

    def _follow_up(self, lines: list[Line]) -> None:
        """Adds to each core line, as companions, the later messages that may update it."""
        if self._scored and lines:
            graph = self._scored.subgraph
            records = [line.record for line in lines if line.record]
            for line, later in zip(lines, ranking.later_messages(records, graph, _CORE_UPDATE), strict=True):
                line.companions = self._companions(later)

    def _computed(self) -> list[Line]:
        working_set, query, filters, _ = self._source
        # A sum that is not stored has no id that feedback or a pin could name.
        lines = [self._writer.computed(n.valid_from or query.moment, n.text) for n in answers.sums(self._source)]
        self._sums_money = bool(lines) and has_cue("money", query.text)
        for saved in answers.task_states(working_set, query) if filters == NO_FILTERS else ():
            text = self._writer.say("checkpoint", task=saved.task, outcome=saved.outcome, text=saved.note)
            lines.append(self._writer.computed(saved.at, text.rstrip(": ：")))
        return lines

    def _ranked(self, found: list[Candidate]) -> list[Line]:
        lines = []
        for candidate in found:
            # Prefer facts to a message that says no more: they are dated, and marked when they end.
            for record in self._facts_that_say_it(candidate.record) or [candidate.record]:
                for line in self._lines_of(record) if not self._is_in_prompt(record) else ():
                    line.worth = max(line.worth, candidate.worth)
                    line.companions += self._companions(candidate.companions)
                    lines.append(line)
        return [line for line in dict.fromkeys(lines) if line.worth]

    def _by_rule(self, records: Iterable[Recalled], reason: str, section: Section) -> list[Line]:
        lines = []
        for record in records:
            if record.id not in self._reasons and (section == Section.SAFETY or not self._is_in_prompt(record)):
                self._reasons[record.id] = reason
                lines += self._lines_of(record)
        for line in lines:
            line.section = section
        return lines

    def _companions(self, records: Iterable[Recalled]) -> list[Line]:
        return [line for record in records if not self._is_in_prompt(record) for line in self._lines_of(record)]

    def _lines_of(self, record: Recalled) -> list[Line]:
        if record.id not in self._lines:
            may_be_whole = record.id in self._leading or record.id in self._reasons
            most = self._max_tokens // _TOKENS_A_PASSAGE + 1 if may_be_whole else _PASSAGES_OF_A_LESSER_HIT
            remark = self._writer.say("uncounted") if self._is_uncounted(record) else ""
            self._lines[record.id] = self._writer.lines(record, most, remark)
        return self._lines[record.id]

    def _facts_that_say_it(self, record: Recalled) -> Sequence[Recalled]:
        """A message's facts, if all are current and they cover all its content terms. Otherwise empty."""
        if not isinstance(record, Episode) or len(record.text) > _LONGEST_ECHO:
            return []
        facts = sorted(self._facts.stated_in(record.id), key=lambda fact: fact.id)
        if not facts or any(fact.status_at(self._query.moment) != "current" for fact in facts):
            return []
        stated = content(" ".join(map(self._working_set.catalogue.sentence, facts)))
        return facts if gist(record.text).terms <= stated else []

    def _is_scheduled(self, record: Recalled) -> bool:
        return isinstance(record, Fact) and record.id in self._facts.dated and is_awaited(record, self._query.moment)

    def _is_uncounted(self, record: Recalled) -> bool:
        """Whether the record is a message with a price that the context's sums do not include."""
        if not (self._sums_money and isinstance(record, Episode) and record.from_person):
            return False
        return has_cue("price", record.text) and all(fact.amount is None for fact in self._facts.stated_in(record.id))

    def _is_in_prompt(self, record: Recalled) -> bool:
        if isinstance(record, Episode):
            return self._recent.has(record) or self._recent.says(record.text)
        if isinstance(record, Fact) and record.status_at(self._query.moment) == "current":
            return any(self._recent.has(self._working_set.episodes.get(key)) for key in record.sources)
        return False
