"""What is kept at hand and what is let fade: pins, blocks, policies and the archive."""

from dataclasses import asdict, replace

from kgmem.errors import InputError
from kgmem.facade.base import Part
from kgmem.lifecycle import tiers
from kgmem.lifecycle.blocks import edit_block
from kgmem.lifecycle.marks import BLOCKS, PINS, Policy, policy_id, triple_key
from kgmem.lifecycle.retention import Decay
from kgmem.limits import MESSAGE_CHARACTERS, checked_count, checked_id, checked_text
from kgmem.model import Entry, Episode, Fact, Hit, Semantic
from kgmem.query import Query
from kgmem.store.protocol import SHARED
from kgmem.text import digest
from kgmem.time.instants import When, now

_SEARCH_DEPTH = 500


class Keeping(Part):
    def pin(self, id: str, *, user_id: str) -> None:
        """Puts a fact, a message or a semantic node in every context, and keeps it from fading."""
        key = checked_id(id, "id")
        with self._engine.write(user_id) as ledger:
            records = ledger.records
            facts = records.get(Fact, [key])
            value = {"id": key, "triple": triple_key(facts[0])} if facts else {"id": key}
            said = [episode for episode in records.get(Episode, [key]) if not episode.erased]
            if not (facts or said or records.get(Semantic, [key])):
                raise InputError("This user has no fact, message or node with that id. Take one from search().")
            if not records.get(Entry, [PINS + digest(key)]):
                ledger.put([Entry(id=PINS + digest(key), value=value, recorded_at=ledger.now, cites=(key,))])

    def unpin(self, id: str, *, user_id: str) -> None:
        """Lets it fade again. Nothing happens if it is not pinned."""
        key = checked_id(id, "id")
        with self._engine.write(user_id) as ledger:
            triples = {triple_key(fact) for fact in ledger.records.get(Fact, [key])}
            pins = ledger.records.entries(PINS)
            ledger.delete(Entry, [p.id for p in pins if p.value["id"] == key or p.value.get("triple") in triples])

    def pinned(self, *, user_id: str) -> list[str]:
        """The ids of what is pinned, the latest first."""
        with self._engine.working_set(user_id) as memory:
            return [record.id for record in tiers.pinned(memory)]

    def set_block(self, name: str, text: str, *, user_id: str) -> None:
        """Writes a note that every context has: "human", "persona" or any other. Empty text removes it."""
        edit_block(self._engine, user_id, name, lambda _: text)

    def blocks(self, *, user_id: str) -> dict[str, str]:
        """The text of each block, by name."""
        with self._engine.read(user_id) as reader:
            values = [entry.value for entry in reader.entries(BLOCKS)]
        return dict(sorted((value["name"], value["text"]) for value in values if value.get("text")))

    def set_policy(
        self, predicate: str, *, user_id: str | None = None, importance: float | None = None, fades: bool | None = None
    ) -> None:
        """Sets how the facts of a predicate or a category fade, for one user or else for all.

        It replaces the earlier policy, so giving neither value restores the default. Safety facts never fade.

        Args:
            importance: From 0 (cold in three weeks) to 1 (in 25 years).
            fades: False keeps the facts warm for as long as they hold.
        """
        key = policy_id(checked_id(predicate, "predicate"))
        is_number = isinstance(importance, int | float) and not isinstance(importance, bool)
        if importance is not None and not (is_number and 0 <= importance <= 1):
            raise InputError("importance must be a number from 0 to 1.")
        if fades is not None and not isinstance(fades, bool):
            raise InputError("fades must be True or False.")
        policy = Policy(importance, fades)
        entries = [] if policy == Policy() else [Entry(id=key, value=asdict(policy), recorded_at=now())]
        if user_id is None:
            with self._engine.store.write(SHARED) as writer:
                writer.put(entries) if entries else writer.delete(Entry, [key])
        else:
            with self._engine.write(user_id) as ledger:
                stored = [entry.id for entry in ledger.records.get(Entry, [key])]
                ledger.put(entries) if entries else ledger.delete(Entry, stored)

    def archive(
        self, *, user_id: str, query: str | None = None, as_of: When | None = None, limit: int = 100, offset: int = 0
    ) -> list[Hit]:
        """What has faded or ended: newest first and scored by retention, or ranked by `query`."""
        page = slice(checked_count(offset, "offset"), offset + checked_count(limit, "limit"))
        query = None if query is None else checked_text(query, "query", MESSAGE_CHARACTERS)
        with self._engine.working_set(user_id) as memory:
            moment = memory.settings.moment(as_of)
            decay = Decay(memory, moment)
            if query is None:
                records = tiers.cold(memory, moment)[page]
                return [tiers.as_hit(r, memory, moment, "archive", decay.retention(r)) for r in records]
            hits = replace(self._searcher, reranker=None).search(
                memory, Query.read(query, moment, memory.settings), k=_SEARCH_DEPTH
            )
            # Search leaves out what has ended unless the query speaks of the past.
            ranked = {hit.id: hit for hit in (*tiers.ended_matches(memory, moment, query), *hits)}
            found = ((hit, tiers.record_by_id(memory, hit.id)) for hit in ranked.values())
            return [hit for hit, record in found if record and decay.tier(record) == "cold"][page]
