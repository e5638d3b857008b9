"""Registers predicates and stores entity merges and splits, then folds the facts again."""

from dataclasses import asdict, replace

from kgmem.catalogue import Predicate
from kgmem.engine.core import Engine
from kgmem.entries import ALIAS, NAME_CACHE, PREDICATE
from kgmem.facts import folding
from kgmem.facts.name_cache import NameCache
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
        writer.put(Entry(id=PREDICATE.id(p.name), value=asdict(p), recorded_at=now()) for p in predicates)
    refold_outdated(engine)


def refold_outdated(engine: Engine) -> None:
    """Folds again each user whose facts were folded with another catalogue, without waiting for their next write."""
    for user_id in engine.store.users():
        with engine.write(user_id) as transaction:
            if (
                transaction.records.get(Entry, [NAME_CACHE.id()])
                and NameCache.load(transaction.records, transaction.catalogue) is None
            ):
                folding.refold_all(transaction)


def add_alias(engine: Engine, user_id: str, alias: Alias) -> None:
    with engine.write(user_id) as transaction:
        key = ALIAS.id(digest(transaction.now, alias))
        transaction.put([Entry(id=key, value=asdict(alias), recorded_at=transaction.now)])
        folding.refold_all(transaction)
