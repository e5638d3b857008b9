"""Builds a context: the core, exact answers, and the best of what search finds with its companions."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from kgmem.embed.probes import LASTING
from kgmem.engine.working_set import WorkingSet
from kgmem.entries import BLOCK
from kgmem.facts.index import FactIndex
from kgmem.ingest.messages import Messages, read_messages
from kgmem.lang.patterns import has_cue
from kgmem.lang.words import content
from kgmem.lifecycle import tiers
from kgmem.lifecycle.agenda import is_awaited
from kgmem.lifecycle.marks import Marks
from kgmem.lifecycle.retention import Decay
from kgmem.model import Context, Episode, Fact, Hit, Recalled
from kgmem.prompt import answers, ranking
from kgmem.prompt.line import Line, Part, Section
from kgmem.prompt.packing import Lines, TokenCounter, pack
from kgmem.prompt.passages import passages
from kgmem.prompt.ranking import Candidate
from kgmem.prompt.repeats import Recent, gist
from kgmem.prompt.wording import LineWriter
from kgmem.query import Query
from kgmem.retrieve.index import FACT, Index
from kgmem.retrieve.search import Searcher
from kgmem.time.instants import written

_TOKENS_A_CANDIDATE, _FEWEST_CANDIDATES, _MOST_CANDIDATES = 24, 16, 400
# The probability above which a later message is shown with a core line. Low, as a stale core misleads every turn.
_CORE_UPDATE = 0.2
_LONGEST_ECHO = 400
_LEADING_HITS, _TOKENS_A_PASSAGE, _PASSAGES_OF_A_LESSER_HIT = 3, 5, 8


def context(
    searcher: Searcher, user_id: str, text: str, as_of: object, recent: Messages, max_tokens: int, count: TokenCounter
) -> Context:
    with searcher.engine.working_set(user_id) as working_set:
        settings = working_set.settings
        moment, turns = settings.moment(as_of), Recent(read_messages(recent or (), settings)[0])
        query = Query.read(text, moment, settings)
        if query.is_small_talk and turns.subject:
            # "Yes, please" has nothing to search for, so use the user's last turn that has.
            query = Query.read(turns.subject, moment, settings)
        return ContextBuilder(working_set, query, turns, searcher, max_tokens).build(count)


class ContextBuilder:
    """Builds one context. Use it once, while the working set is open."""

    def __init__(
        self, working_set: WorkingSet, query: Query, recent: Recent, searcher: Searcher, max_tokens: int
    ) -> None:
        self._working_set, self._query, self._recent, self._max_tokens = working_set, query, recent, max_tokens
        self._decay, self._facts = Decay(working_set, query.moment), working_set.view(FactIndex)
        self._count = min(max(max_tokens // _TOKENS_A_CANDIDATE, _FEWEST_CANDIDATES), _MOST_CANDIDATES)
        self._scored = searcher.score(working_set, query, k=self._count)
        self._writer = LineWriter(working_set, query, self._scored.subgraph.scan if self._scored else None)
        self._lines: dict[str, list[Line]] = {}
        """The lines written so far, by record id."""
        self._reasons: dict[str, str] = {}
        """By id, why each record that a rule included is there: "core", "pinned" or "falls due"."""
        self._leading: set[str] = set()
        self._sums_money = False

    def build(self, count: TokenCounter) -> Context:
        query, scored = self._query, self._scored
        found = ranking.candidates(scored, self._decay, self._count) if scored and not query.is_small_talk else []
        self._leading = {candidate.record.id for candidate in found[:_LEADING_HITS]}
        due = []
        if answers.asks_for_agenda(query):
            due = answers.due(self._working_set, query)
            # The agenda already covers the scheduled facts, so drop them from the search results.
            found = [c for c in found if not (query.times and self._is_scheduled(c.record))]
        safety, pinned, profile, doubtful = self._core({c.record.id for c in found if c.worth >= 1})
        computed = self._computed() + self._by_rule(due, "falls due", Section.COMPUTED)
        lines = Lines(
            safety=safety,
            pinned=pinned,
            profile=profile,
            computed=computed,
            ranked=self._ranked(found),
            doubtful=doubtful,
        )
        text, shown = pack(lines, query.moment, self._max_tokens, count)
        records = {line.record.id: line.record for line in shown if line.record}
        return Context(text, [self._hit(record) for record in records.values()])

    def _core(self, asked: set[str]) -> list[list[Line]]:
        """Four groups of lines: safety facts, blocks and pins, profile facts, and profile facts that may be misread.

        Facts whose ids are in `asked` come first in their group.
        """
        working_set, moment = self._working_set, self._query.moment
        safety = tiers.owners_facts(working_set, tiers.safety_predicates(working_set), moment)
        blocks = sorted(working_set.view(Marks).entries[BLOCK].values(), key=lambda entry: entry.value["name"])
        pins = [
            r
            for r in tiers.pinned(working_set)
            if tiers.exists_at(r, working_set, moment) and self._decay.tier(r) == "hot"
        ]
        profile = sorted(tiers.identity(working_set, moment), key=lambda fact: fact.id not in asked)
        groups = [
            self._by_rule(sorted(safety, key=lambda fact: fact.id not in asked), "core", Section.SAFETY),
            [self._block(entry.value, entry.recorded_at) for entry in blocks if entry.value.get("text")]
            + self._by_rule(pins, "pinned", Section.CORE),
            self._by_rule([fact for fact in profile if self._seems_personal(fact)], "core", Section.CORE),
            self._by_rule([fact for fact in profile if not self._seems_personal(fact)], "core", Section.CORE),
        ]
        self._follow_up([line for lines in groups for line in lines if isinstance(line.record, Fact | Episode)])
        return groups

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
        working_set, query, say = self._working_set, self._query, self._writer.say
        # A sum that is not stored has no id that feedback or a pin could name.
        lines = [_computed_line(n.valid_from or query.moment, n.text) for n in answers.sums(working_set, query)]
        self._sums_money = bool(lines) and has_cue("money", query.text)
        for saved in answers.task_states(working_set, query):
            text = say("checkpoint", task=saved.task, outcome=saved.outcome, text=saved.note)
            lines.append(_computed_line(saved.at, text.rstrip(": ：")))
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

    def _block(self, block: dict[str, str], recorded_at: datetime) -> Line:
        moment, text = self._query.moment, self._writer.say("block", name=block["name"], text=block["text"])
        label = written(min(recorded_at.astimezone(moment.tzinfo), moment))
        parts = [Part(text[slice(*passage.span)], span=passage.span) for passage in passages(text)]
        return Line(section=Section.CORE, label=label, parts=parts, whole=text)

    def _hit(self, record: Recalled) -> Hit:
        if self._scored and (node := self._scored.node_of(record)) is not None:
            return self._scored.hit(node)
        return tiers.as_hit(record, self._working_set, self._query.moment, self._reasons.get(record.id, "companion"))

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


def _computed_line(at: datetime, text: str) -> Line:
    return Line(section=Section.COMPUTED, label=written(at), parts=[Part(text)])
