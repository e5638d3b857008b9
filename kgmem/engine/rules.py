"""Users' rulings on how claims fold: their own predicates, and which names are one entity."""

from dataclasses import asdict, replace

from kgmem.catalogue import Predicate
from kgmem.engine.core import PREDICATES, Engine
from kgmem.engine.filing import ALIASES, ENTRY, Filing
from kgmem.model import Entry
from kgmem.resolve.names import Alias
from kgmem.store.protocol import SHARED
from kgmem.text import digest
from kgmem.time.instants import now


def register(engine: Engine, predicate: Predicate) -> None:
    catalogue = engine.shared().catalogue
    predicates = [predicate]
    if predicate.opposite:
        twin = catalogue[predicate.opposite]
        predicates.append(replace(twin, opposite=predicate.name, cardinality=predicate.cardinality))
    if all(p.name in catalogue and catalogue[p.name] == p for p in predicates):
        return
    with engine.store.write(SHARED) as writer:
        writer.put(Entry(id=f"{PREDICATES}{p.name}", value=asdict(p), recorded_at=now()) for p in predicates)
    refold_outdated(engine)


def refold_outdated(engine: Engine) -> None:
    """Folds again each user whose facts follow another catalogue. Their next write would do it otherwise."""
    for user_id in engine.store.users():
        with engine.write(user_id) as ledger:
            if ledger.records.get(Entry, [ENTRY]) and Filing.load(ledger.records, ledger.catalogue) is None:
                ledger.refold_all()


def add_alias(engine: Engine, user_id: str, alias: Alias) -> None:
    with engine.write(user_id) as ledger:
        key = f"{ALIASES}{digest(ledger.now, alias)}"
        ledger.put([Entry(id=key, value=asdict(alias), recorded_at=ledger.now)])
        ledger.refold_all()
