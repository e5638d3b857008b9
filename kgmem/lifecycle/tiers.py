"""Lists the hot and the cold tier."""

from datetime import datetime

from kgmem.engine.working_set import WorkingSet
from kgmem.lifecycle.index import FactIndex
from kgmem.lifecycle.language import content
from kgmem.lifecycle.marks import PINS, Marks
from kgmem.lifecycle.retention import CORE_PREDICATES, Decay, Recalled
from kgmem.lifecycle.validity import stands
from kgmem.model import Episode, Fact, Hit
from kgmem.text import entity_key


def safety_predicates(memory: WorkingSet) -> list[str]:
    return [predicate.name for predicate in memory.catalogue if predicate.safety]


def current(facts: list[Fact], moment: datetime) -> list[Fact]:
    """Those that hold, by predicate in the order given, and the last said first."""
    order = {name: place for place, name in enumerate(dict.fromkeys(fact.predicate for fact in facts))}
    held = (fact for fact in facts if fact.status_at(moment) == "current")
    return sorted(held, key=lambda fact: (order[fact.predicate], -fact.affirmed_at[-1].timestamp(), fact.id))


def owners_facts(memory: WorkingSet, predicates: list[str], moment: datetime) -> list[Fact]:
    return current(memory.view(FactIndex).about(entity_key(memory.settings.owner), predicates), moment)


def identity(memory: WorkingSet, moment: datetime) -> list[Fact]:
    decay = Decay(memory, moment)
    return [fact for fact in owners_facts(memory, list(CORE_PREDICATES), moment) if decay.tier(fact) == "hot"]


def pinned(memory: WorkingSet) -> list[Recalled]:
    """The pinned records, the last pinned first. A pinned fact is there in each of its versions."""
    index, found = memory.view(FactIndex), dict[str, Recalled]()
    pins = memory.view(Marks).entries[PINS].values()
    for pin in sorted(pins, key=lambda entry: (entry.recorded_at, entry.id), reverse=True):
        records = (record_by_id(memory, pin.value["id"]), *index.with_triple(pin.value.get("triple", "")))
        found |= {record.id: record for record in records if record}
    return list(found.values())


def record_by_id(memory: WorkingSet, key: str) -> Recalled | None:
    return memory.facts.get(key) or memory.episodes.get(key) or memory.semantics.get(key)


def exists_at(record: Recalled, memory: WorkingSet, moment: datetime) -> bool:
    if isinstance(record, Episode):
        return record.said_at <= moment
    if isinstance(record, Fact):
        return record.affirmed_at[0] <= moment and record.contests is None
    return stands(record, memory, moment)


def cold(memory: WorkingSet, moment: datetime) -> list[Recalled]:
    """The cold tier, newest first."""
    decay = Decay(memory, moment)
    records: list[Recalled] = [*memory.episodes.values(), *memory.facts.values(), *memory.semantics.values()]
    found = [r for r in records if exists_at(r, memory, moment) and decay.tier(r) == "cold"]
    return sorted(found, key=lambda record: (date_of(record) or moment, record.id), reverse=True)


def ended_matches(memory: WorkingSet, moment: datetime, query: str) -> list[Hit]:
    """The ended facts that have at least half of the query's terms, scored by that share."""
    words, hits = content(query), []
    for fact in memory.facts.values():
        if words and fact.status_at(moment) == "ended" and exists_at(fact, memory, moment):
            share = len(words & content(memory.catalogue.sentence(fact))) / len(words)
            hits += [as_hit(fact, memory, moment, "archive", share)] if share >= 0.5 else []
    return sorted(hits, key=lambda hit: (hit.score, hit.at or moment, hit.id), reverse=True)


def date_of(record: Recalled) -> datetime | None:
    if isinstance(record, Episode):
        return record.said_at
    return record.valid_from or (record.affirmed_at[0] if isinstance(record, Fact) else None)


def as_hit(record: Recalled, memory: WorkingSet, moment: datetime, why: str, score: float = 1.0) -> Hit:
    """A record that was chosen by a rule, and not found by search."""
    fact = record.read_at(moment) if isinstance(record, Fact) else None
    return Hit(
        id=record.id,
        kind="episode" if isinstance(record, Episode) else "fact" if fact else "semantic",
        text=memory.catalogue.sentence(record) if isinstance(record, Fact) else record.text,
        score=score,
        sources=(record.id,) if isinstance(record, Episode) else record.sources,
        at=date_of(record),
        speaker=record.speaker if isinstance(record, Episode) else None,
        fact=fact,
        path=(why,),
    )
