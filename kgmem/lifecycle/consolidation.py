"""Derives a user's semantic nodes outside any transaction, then writes the differences."""

from dataclasses import asdict, dataclass
from datetime import datetime

from kgmem.embed.vectors import embed_passages
from kgmem.engine.core import Engine
from kgmem.engine.embedders import Embedding
from kgmem.engine.ledger import Ledger
from kgmem.engine.reembed import follow_language
from kgmem.errors import ModelError
from kgmem.lifecycle.amounts import Amounts, Series
from kgmem.lifecycle.author import Author
from kgmem.lifecycle.knowledge import derive
from kgmem.lifecycle.language import Wording
from kgmem.lifecycle.nodes import Material
from kgmem.lifecycle.validity import Seals, seal
from kgmem.model import Entry, Episode, Fact, Semantic, Vector
from kgmem.store.protocol import NO_HEAD, Head, Reader
from kgmem.text import digest

_MARK = "consolidated:"
_RULES = 2
"""Raised when the same records would give other nodes, so that every user is consolidated again."""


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
    embedding: Embedding
    material: Material
    later: list[Fact]
    series: list[Series]
    nodes: dict[str, Semantic]
    intact: dict[str, Semantic]
    vectors: dict[str, Vector]
    next_change: datetime | None
    """When the passing of time alone next changes what holds."""


def consolidate(engine: Engine, user_id: str, as_of: object) -> Consolidated:
    """Raises a `ModelError` if the LLM failed, after storing extracts in place of what it did not write."""
    follow_language(engine, user_id)
    rules = engine.shared().catalogue.digest, _RULES, engine.llm and engine.llm.model
    with engine.read(user_id) as reader:
        settings = engine.profile(reader)[0]
        moment, recipe = settings.moment(as_of), digest(*rules, asdict(settings))
        if (count := _nodes_if_current(reader, recipe, moment)) is not None:
            return Consolidated(unchanged=count)
    while (before := _snapshot(engine, user_id, moment)).head != NO_HEAD:
        author = Author(engine.llm, before.intact, before.material.say)
        nodes = derive(before.material, before.later, before.series, author)
        changed = [n for n in nodes.values() if before.nodes.get(n.id) != n or n.id not in before.vectors]
        vectors = _vectors(engine, before, changed)
        with engine.write(user_id) as ledger:
            head = ledger.records.head
            # An erasure or a new embedder came between: nothing that was read before it may be written.
            if head.epoch != before.head.epoch or engine.profile(ledger.records)[1].name != before.embedding.name:
                continue
            undisturbed = head.revision == before.head.revision + 1
            written = changed if undisturbed else [n for n in changed if _still_stands(n, ledger.records)]
            withdrawn = sorted(before.nodes.keys() - nodes.keys())
            ledger.delete(Semantic, withdrawn)
            ledger.delete(Vector, withdrawn)
            ledger.put([*written, *(vectors[node.id] for node in written)])
            if undisturbed and not author.failures:
                _mark(ledger, recipe, before, nodes, always=bool(written or withdrawn))
        if author.failures:
            raise ModelError(
                f"{author.failures[0]} Everything else is consolidated, with extracts in place of the LLM's "
                "summaries. Run consolidate again to have them written."
            ) from author.failures[0]
        return Consolidated(written=tuple(written), withdrawn=tuple(withdrawn), unchanged=len(nodes) - len(changed))
    return Consolidated()


def _snapshot(engine: Engine, user_id: str, moment: datetime) -> _Snapshot:
    with engine.working_set(user_id) as memory:
        embedding, seals = memory.embedding, memory.view(Seals)
        facts, episodes = memory.facts.values(), memory.episodes.values()
        times = [
            *(episode.said_at for episode in episodes),
            *(at for fact in facts for at in (fact.valid_from, fact.valid_to, *fact.affirmed_at) if at),
        ]
        material = Material(
            episodes={episode.id: episode for episode in episodes if episode.said_at <= moment},
            facts={fact.id: fact for fact in facts if fact.affirmed_at[0] <= moment},
            catalogue=memory.catalogue,
            settings=memory.settings,
            moment=moment,
            say=Wording(2 * embedding.chinese > embedding.messages),
        )
        return _Snapshot(
            head=memory.head,
            embedding=embedding,
            material=material,
            later=[fact for fact in facts if fact.id not in material.facts],
            series=memory.view(Amounts).series(memory, moment),
            nodes=dict(memory.semantics),
            intact={key: node for key, node in memory.semantics.items() if seals.intact(node, memory)},
            vectors={key: memory.vectors[key] for key in memory.semantics if key in memory.vectors},
            next_change=min((at for at in times if at > moment), default=None),
        )


def _vectors(engine: Engine, before: _Snapshot, nodes: list[Semantic]) -> dict[str, Vector]:
    """Only new text is embedded."""
    kept = {n.id: before.vectors[n.id] for n in nodes if n.id in before.vectors and before.nodes[n.id].text == n.text}
    texts = {node.id: node.text for node in nodes if node.id not in kept}
    made = embed_passages(engine.embedders.of(before.embedding), texts) if texts else []
    return kept | {vector.id: vector for vector in made}


def _still_stands(node: Semantic, reader: Reader) -> bool:
    """Whether a write that came between left its sources alone, and did not store this very node."""
    said = [episode for episode in reader.get(Episode, node.sources) if not episode.erased]
    intact = len(said) == len(node.sources) and seal(reader.get(Fact, node.facts)) == node.data["seal"]
    return intact and reader.get(Semantic, [node.id]) != [node]


def _nodes_if_current(reader: Reader, recipe: str, moment: datetime) -> int | None:
    """The number of nodes, if nothing that they depend on has changed since the last run."""
    if reader.head == NO_HEAD:
        return 0
    for mark in (entry.value for entry in reader.get(Entry, [_MARK])):
        in_time = mark["from"] <= moment.timestamp() and (mark["to"] is None or moment.timestamp() < mark["to"])
        if in_time and mark["recipe"] == recipe and Head(*mark["head"]) == reader.head:
            return int(mark["nodes"])
    return None


def _mark(ledger: Ledger, recipe: str, before: _Snapshot, nodes: dict[str, Semantic], always: bool) -> None:
    """Notes how far consolidation has come, so that a run with nothing to do need not load the user."""
    marks = ledger.records.get(Entry, [_MARK])
    if always or not marks or Head(*marks[0].value["head"]) != before.head:
        ends = [at.timestamp() for at in (before.next_change, *(n.valid_to for n in nodes.values())) if at]
        value = {
            "head": list(ledger.records.head),
            "recipe": recipe,
            "from": before.material.moment.timestamp(),
            "to": min(ends, default=None),
            "nodes": len(nodes),
        }
        ledger.put([Entry(id=_MARK, value=value, recorded_at=ledger.now)])
