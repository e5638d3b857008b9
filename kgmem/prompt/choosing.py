"""Which of search's hits belong in a prompt. Search ranks everything; a context must not pad."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from kgmem.engine.working_set import WorkingSet
from kgmem.lifecycle import tiers
from kgmem.lifecycle.index import FactIndex
from kgmem.lifecycle.language import content, has_cue, topics_in, widened
from kgmem.lifecycle.retention import Decay, Recalled
from kgmem.model import Episode, Fact, Hit, Semantic
from kgmem.prompt import advice
from kgmem.prompt.query import Query
from kgmem.text import tokens
from kgmem.time.instants import WEEKDAYS

RELATED = 0.5
_BEYOND_CHANCE, _CLOSELY_RELATED = 0.75, 0.8
_MOST_SUMMARIES = 2
_READ_CHARACTERS = 4_000


class Chooser:
    def __init__(self, memory: WorkingSet, moment: datetime, query: Query) -> None:
        self._memory, self._moment, self._query = memory, moment, query
        self._decay = Decay(memory, moment)

    def related(self, hits: list[Hit], *, answered: bool) -> Iterator[Recalled]:
        """The records that bear on the query. If it is `answered` already, they must share its subject."""
        summaries = 0
        for hit in hits:
            record = tiers.record_by_id(self._memory, hit.id)
            if record is None or not self._is_related(record, hit):
                continue
            if isinstance(record, Semantic):
                if not self._node_helps(record, hit, answered):
                    continue
                summaries += record.kind != "pattern"
                if record.kind != "pattern" and summaries > _MOST_SUMMARIES:
                    continue
            elif (answered and not self._shares_subject(record)) or self._is_beside_request(record):
                continue
            if self._decay.tier(record) != "cold" or self._is_asked_about(record, hit):
                yield record

    def _is_related(self, record: Recalled, hit: Hit) -> bool:
        """A middling likeness is mostly chance, unless the query shares a subject or is about someone's life."""
        query, relevance = self._query, hit.signals["relevance"]
        if isinstance(record, Episode) and not self._says_something(record):
            return False
        if query.recalls and not query.words and self._is_of_time_named(hit):
            return True
        if not RELATED <= relevance < _BEYOND_CHANCE or isinstance(record, Semantic):
            return relevance >= RELATED
        is_reply = isinstance(record, Episode) and not record.from_person
        return query.recalls or self._shares_subject(record) or (self._is_personal and not is_reply)

    def _says_something(self, episode: Episode) -> bool:
        """Not so "ok thanks"; but a bare "yes" may have made a fact."""
        return bool(content(episode.text[:_READ_CHARACTERS]) or self._memory.view(FactIndex).stated_in(episode.id))

    @cached_property
    def _is_personal(self) -> bool:
        query, index = self._query, self._memory.view(FactIndex)
        people = index.subjects(predicate.name for predicate in self._memory.catalogue)
        return has_cue("personal", query.text) or any(content(name) & query.words for name in people)

    def _node_helps(self, node: Semantic, hit: Hit, answered: bool) -> bool:
        query = self._query
        if node.kind == "pattern":
            named = {mention.start.weekday() for mention in query.times if mention.precision in ("day", "exact")}
            named |= {day for day, name in enumerate(WEEKDAYS) if name in query.text.lower()}
            on_its_day = not named.isdisjoint(node.data["weekdays"]) and not query.topics
            return not answered and (on_its_day or has_cue("habits", query.text) or self._shares_subject(node))
        # Sums are worked out afresh, and the facts of the profile and of topics are found one by one.
        if answered or not (node.kind == "session" or node.data.get("author")):
            return False
        if node.kind == "reflection":
            return True
        # An extract adds nothing to the messages that it quotes, unless an overview is asked for.
        wanted = bool(node.data.get("author")) or has_cue("overview", query.text)
        about = self._shares_subject(node) or self._is_of_time_named(hit) or not query.words
        return wanted and about and not query.is_request

    def _is_beside_request(self, record: Episode | Fact) -> bool:
        """Whether a request for one kind of thing found something of another kind."""
        query = self._query
        if not (query.is_request and query.topics) or self._shares_subject(record):
            return False
        if isinstance(record, Episode):
            return bool(topics_in(self._text(record)))
        is_a_sum = record.amount is not None
        return is_a_sum or bool(advice.by_topic([record], self._memory, query)[2])

    def _is_asked_about(self, record: Recalled, hit: Hit) -> bool:
        """Whether the query is a direct question about it, and not just near it."""
        query, close = self._query, hit.signals["relevance"] >= _CLOSELY_RELATED
        if query.is_request:
            return False
        if query.recalls:
            return close or self._shares_subject(record) or self._is_of_time_named(hit) or not query.times
        if isinstance(record, Fact) and record.status_at(self._moment) == "ended":
            return query.is_question and bool(query.words) and query.words <= content(hit.text)
        shared = len(self._words(record) & query.words)
        # "Any trips coming up?" is not about a trip that is over.
        looks_ahead = bool(query.times) or has_cue("agenda", query.text)
        if looks_ahead and self._decay.has_lapsed(record):
            return False
        if not query.is_question:
            only_keywords = len(tokens(query.text)) <= len(query.words) + 1
            return only_keywords and 0 < shared == len(query.words)
        return shared > 0 and (2 * shared >= len(query.words) or close)

    def _is_of_time_named(self, hit: Hit) -> bool:
        return hit.at is not None and any(time.start <= hit.at <= time.end for time in self._query.times)

    def _shares_subject(self, record: Recalled) -> bool:
        query = self._query
        if self._words(record) & query.words:
            return True
        return bool(query.topics) and not query.topics.isdisjoint(widened(topics_in(self._text(record))))

    def _words(self, record: Recalled) -> frozenset[str]:
        return content(self._text(record))

    def _text(self, record: Recalled) -> str:
        if isinstance(record, Fact):
            return f"{record.subject} {record.object}, {record.qualifier or ''}, {record.unit or ''}"
        name = record.name if isinstance(record, Episode) else None
        return f"{name or ''} {record.text[:_READ_CHARACTERS]}"
