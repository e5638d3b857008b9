"""Lists the hot and the cold tier."""

from collections.abc import Iterable
from datetime import datetime

from kgmem.engine.working_set import WorkingSet
from kgmem.entries import PIN
from kgmem.facts.index import FactIndex
from kgmem.lang.keys import entity_key
from kgmem.lang.words import content
from kgmem.lifecycle.marks import Marks
from kgmem.lifecycle.retention import Decay
from kgmem.lifecycle.validity import stands
from kgmem.model import Episode, Fact, Hit, Recalled


def safety_predicates(working_set: WorkingSet) -> list[str]:
    return [predicate.name for predicate in working_set.catalogue if predicate.safety]


def current(facts: list[Fact], moment: datetime) -> list[Fact]:
    """The facts that hold at `moment`, grouped by predicate in the order given, the last said first."""
    order = {name: place for place, name in enumerate(dict.fromkeys(fact.predicate for fact in facts))}
    held = (fact for fact in facts if fact.status_at(moment) == "current")
    return sorted(held, key=lambda fact: (order[fact.predicate], -fact.affirmed_at[-1].timestamp(), fact.id))


def owners_facts(working_set: WorkingSet, owner: str, predicates: Iterable[str], moment: datetime) -> list[Fact]:
    return current(working_set.view(FactIndex).about(entity_key(owner), predicates), moment)


def pinned(working_set: WorkingSet) -> list[Recalled]:
    """The pinned records, the last pinned first. A pinned fact is there in each version that was no mistake."""
    index, found = working_set.view(FactIndex), dict[str, Recalled]()
    pins = working_set.view(Marks).entries[PIN].values()
    for pin in sorted(pins, key=lambda entry: (entry.recorded_at, entry.id), reverse=True):
        versions = (fact for fact in index.with_triple(pin.value.get("triple", "")) if fact.end_reason != "corrected")
        records = (record_by_id(working_set, pin.value["id"]), *versions)
        found |= {record.id: record for record in records if record}
    return list(found.values())


def record_by_id(working_set: WorkingSet, key: str) -> Recalled | None:
    return working_set.facts.get(key) or working_set.episodes.get(key) or working_set.semantics.get(key)


def exists_at(record: Recalled, working_set: WorkingSet, moment: datetime) -> bool:
    if isinstance(record, Episode):
        return record.said_at <= moment
    if isinstance(record, Fact):
        return record.affirmed_at[0] <= moment and record.contests is None
    return stands(record, working_set, moment)


def cold(working_set: WorkingSet, moment: datetime) -> list[Recalled]:
    """The cold tier, newest first."""
    decay = Decay(working_set, moment)
    records: list[Recalled] = [
        *working_set.episodes.values(),
        *working_set.facts.values(),
        *working_set.semantics.values(),
    ]
    found = [r for r in records if exists_at(r, working_set, moment) and decay.tier(r) == "cold"]
    return sorted(found, key=lambda record: (date_of(record) or moment, record.id), reverse=True)


def ended_matches(working_set: WorkingSet, moment: datetime, query: str) -> list[Hit]:
    """The ended facts that have at least half of the query's terms, scored by that share."""
    words, hits = content(query), []
    for fact in working_set.facts.values():
        if words and fact.status_at(moment) == "ended" and exists_at(fact, working_set, moment):
            share = len(words & content(working_set.catalogue.sentence(fact))) / len(words)
            hits += [as_hit(fact, working_set, moment, "archive", share)] if share >= 0.5 else []
    return sorted(hits, key=lambda hit: (hit.score, hit.at or moment, hit.id), reverse=True)


def date_of(record: Recalled) -> datetime | None:
    if isinstance(record, Episode):
        return record.said_at
    return record.valid_from or (record.affirmed_at[0] if isinstance(record, Fact) else None)


def as_hit(record: Recalled, working_set: WorkingSet, moment: datetime, why: str, score: float = 1.0) -> Hit:
    """A hit for a record that a rule chose and search did not find. `why` becomes its path."""
    fact = record.read_at(moment) if isinstance(record, Fact) else None
    return Hit(
        id=record.id,
        kind="episode" if isinstance(record, Episode) else "fact" if fact else "semantic",
        text=working_set.catalogue.sentence(record) if isinstance(record, Fact) else record.text,
        score=score,
        sources=(record.id,) if isinstance(record, Episode) else record.sources,
        at=date_of(record),
        speaker=record.speaker if isinstance(record, Episode) else None,
        title=record.title if isinstance(record, Episode) else None,
        fact=fact,
        path=(why,),
    )
