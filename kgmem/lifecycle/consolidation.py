"""Derives a user's semantic nodes outside any transaction, then writes the differences."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

from kgmem.embed.vectors import embed_passages
from kgmem.engine import paging
from kgmem.engine.core import Engine
from kgmem.engine.embedders import EmbedderState
from kgmem.engine.reembed import follow_language
from kgmem.engine.transaction import Transaction
from kgmem.entries import CONSOLIDATED
from kgmem.errors import ModelError
from kgmem.lifecycle.amounts import Amounts, Series
from kgmem.lifecycle.knowledge import derive
from kgmem.lifecycle.nodes import UserState
from kgmem.lifecycle.summariser import Summariser
from kgmem.lifecycle.validity import NodeValidity, seal
from kgmem.model import Entry, Episode, Fact, Semantic, Vector
from kgmem.store.protocol import NO_HEAD, Head, Reader
from kgmem.text import digest

_RULES = 2
"""Increase it when the same records would give other nodes, so that every user is consolidated again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Consolidated:
    """What a consolidation changed."""

    written: tuple[Semantic, ...] = ()
    """The nodes that are new or were rebuilt."""
    withdrawn: tuple[str, ...] = ()
    """Ids of the nodes that no longer hold."""
    unchanged: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class _Snapshot:
    head: Head
    embedding: EmbedderState
    state: UserState
    later: list[Fact]
    series: list[Series]
    nodes: dict[str, Semantic]
    intact: dict[str, Semantic]
    vectors: dict[str, Vector]
    next_change: datetime | None
    """The first time after the snapshot's moment at which a stored record is said, begins or ends."""


def consolidate(engine: Engine, user_id: str, as_of: object) -> Consolidated:
    """Updates the user's semantic nodes. If the LLM fails, it stores extractive summaries and raises `ModelError`."""
    follow_language(engine, user_id)
    paging.pack_all(engine, user_id)
    rules = engine.shared().catalogue.digest, _RULES, engine.llm and engine.llm.model
    with engine.read(user_id) as reader:
        settings = engine.configuration(reader).settings
        moment, recipe = settings.moment(as_of), digest(*rules, asdict(settings))
        if (count := _nodes_if_current(reader, recipe, moment)) is not None:
            return Consolidated(unchanged=count)
    while (before := _snapshot(engine, user_id, moment)).head != NO_HEAD:
        summariser = Summariser(engine.llm, before.intact, before.state.say)
        nodes = derive(before.state, before.later, before.series, summariser)
        changed = [n for n in nodes.values() if before.nodes.get(n.id) != n or n.id not in before.vectors]
        vectors = _vectors(engine, before, changed)
        with engine.write(user_id) as transaction:
            head = transaction.records.head
            # An erasure or a change of embedder came after the snapshot, so start again.
            if (
                head.epoch != before.head.epoch
                or engine.configuration(transaction.records).embedding.name != before.embedding.name
            ):
                continue
            undisturbed = head.revision == before.head.revision + 1
            written = changed if undisturbed else [n for n in changed if _still_stands(n, transaction.records)]
            withdrawn = sorted(before.nodes.keys() - nodes.keys())
            transaction.delete(Semantic, withdrawn)
            transaction.delete(Vector, withdrawn)
            transaction.put([*written, *(vectors[node.id] for node in written)])
            if undisturbed and not summariser.failures:
                _mark(transaction, recipe, before, nodes, always=bool(written or withdrawn))
        if summariser.failures:
            raise ModelError(
                f"{summariser.failures[0]} Everything else is consolidated, with extracts in place of the LLM's "
                "summaries. Run consolidate again to have them written."
            ) from summariser.failures[0]
        return Consolidated(written=tuple(written), withdrawn=tuple(withdrawn), unchanged=len(nodes) - len(changed))
    return Consolidated()


def _snapshot(engine: Engine, user_id: str, moment: datetime) -> _Snapshot:
    with engine.working_set(user_id) as working_set:
        embedding, seals = working_set.embedding, working_set.view(NodeValidity)
        facts, episodes = working_set.facts.values(), working_set.episodes.values()
        shown = working_set.settings.shown
        times = [
            *(episode.said_at for episode in episodes),
            *(at for fact in facts for at in (fact.valid_from, fact.valid_to, *fact.affirmed_at) if at),
        ]
        state = UserState(
            episodes={e.id: replace(e, text=shown(e.text)) for e in episodes if e.said_at <= moment and not e.title},
            facts={fact.id: fact for fact in facts if fact.affirmed_at[0] <= moment},
            catalogue=working_set.catalogue,
            settings=working_set.settings,
            moment=moment,
            say=embedding.language.wording,
        )
        return _Snapshot(
            head=working_set.head,
            embedding=embedding,
            state=state,
            later=[fact for fact in facts if fact.id not in state.facts],
            series=working_set.view(Amounts).series(working_set, moment),
            nodes=dict(working_set.semantics),
            intact={key: node for key, node in working_set.semantics.items() if seals.intact(node, working_set)},
            vectors={key: working_set.vectors[key] for key in working_set.semantics if key in working_set.vectors},
            next_change=min((at for at in times if at > moment), default=None),
        )


def _vectors(engine: Engine, before: _Snapshot, nodes: list[Semantic]) -> dict[str, Vector]:
    """A vector for each node, by id. Only new text is embedded."""
    kept = {n.id: before.vectors[n.id] for n in nodes if n.id in before.vectors and before.nodes[n.id].text == n.text}
    texts = {node.id: node.text for node in nodes if node.id not in kept}
    made = embed_passages(engine.embedders.of(before.embedding), texts) if texts else []
    return kept | {vector.id: vector for vector in made}


def _still_stands(node: Semantic, reader: Reader) -> bool:
    """Whether the node should still be written after a concurrent write: its sources are unchanged, and it is new."""
    said = [episode for episode in reader.get(Episode, node.sources) if not episode.erased]
    intact = len(said) == len(node.sources) and seal(reader.get(Fact, node.facts)) == node.data["seal"]
    return intact and reader.get(Semantic, [node.id]) != [node]


def _nodes_if_current(reader: Reader, recipe: str, moment: datetime) -> int | None:
    """The number of nodes, if nothing that they depend on has changed since the last run."""
    if reader.head == NO_HEAD:
        return 0
    for mark in (entry.value for entry in reader.get(Entry, [CONSOLIDATED.id()])):
        in_time = mark["from"] <= moment.timestamp() and (mark["to"] is None or moment.timestamp() < mark["to"])
        if in_time and mark["recipe"] == recipe and Head(*mark["head"]) == reader.head:
            return int(mark["nodes"])
    return None


def _mark(transaction: Transaction, recipe: str, before: _Snapshot, nodes: dict[str, Semantic], always: bool) -> None:
    """Notes how far consolidation has come, so that a run with nothing to do need not load the user."""
    marks = transaction.records.get(Entry, [CONSOLIDATED.id()])
    if always or not marks or Head(*marks[0].value["head"]) != before.head:
        ends = [at.timestamp() for at in (before.next_change, *(n.valid_to for n in nodes.values())) if at]
        value = {
            "head": list(transaction.records.head),
            "recipe": recipe,
            "from": before.state.moment.timestamp(),
            "to": min(ends, default=None),
            "nodes": len(nodes),
        }
        transaction.put([Entry(id=CONSOLIDATED.id(), value=value, recorded_at=transaction.now)])
