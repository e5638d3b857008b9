"""Copies users' records whole, with their recorded times and vectors."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from kgmem.catalogue import Predicate
from kgmem.engine.core import Engine
from kgmem.entries import PREDICATE, kind_of
from kgmem.errors import InputError
from kgmem.exchange.archive import Snapshot
from kgmem.facts.rulings import refold_outdated
from kgmem.limits import checked_id
from kgmem.model import Entry, Record, Vector
from kgmem.store.codec import KINDS
from kgmem.store.protocol import SHARED, Reader, Store


def records_of(reader: Reader) -> list[Record]:
    """All of a user's records in a fixed order, less the bookkeeping that only this store has a use for."""
    records = [record for kind in KINDS.values() for record in sorted(reader.since(kind), key=lambda r: r.id)]
    local = {record.id for record in records if isinstance(record, Entry) and not kind_of(record).portable}
    return [record for record in records if not (isinstance(record, Entry | Vector) and record.id in local)]


def check_vacant(target: Reader, user_id: str, records: Iterable[Record]) -> list[Record]:
    """Those of the records that the target lacks. Raises if writing them would mix two memories."""
    records, present = list(records), records_of(target)
    if user_id == SHARED:
        # The target keeps its own scorer weights, but both stores must define a predicate alike.
        known = {record.id: record for record in present if isinstance(record, Entry)}
        for entry in (r for r in records if isinstance(r, Entry) and PREDICATE.owns(r.id) and r.id in known):
            if Predicate.stored_as(entry.value) != Predicate.stored_as(known[entry.id].value):
                raise InputError(
                    f"The two stores define the predicate {entry.value['name']!r} differently. "
                    "Register it alike in both, or use an empty store."
                )
        kinds = {entry.kind for entry in known.values()} - {PREDICATE.name}
        return [r for r in records if isinstance(r, Entry) and r.id not in known and r.kind not in kinds]
    if present and {(type(r), r.id): r for r in present} != {(type(r), r.id): r for r in records}:
        raise InputError(f"The target already holds another memory of {user_id!r}. Erase that user there first.")
    return [] if present else records


def restore(target: Store, user_id: str, records: Iterable[Record]) -> None:
    """Writes a user in one transaction. Doing it twice changes nothing."""
    with target.write(user_id) as writer:
        writer.put(check_vacant(writer, user_id, records))


def chosen_users(source: Store, user_id: str | None) -> list[str]:
    """The one user, who must exist, or with None all."""
    users = source.users()
    if user_id is not None and checked_id(user_id, "user_id") not in users:
        raise InputError(f"The store holds nothing about the user {user_id!r}. List the ids with users().")
    return users if user_id is None else [user_id]


def snapshots(source: Store, user_ids: Iterable[str]) -> Iterator[Snapshot]:
    """What the users share, then each of them. One user is in memory at a time."""
    for user_id in (SHARED, *user_ids):
        yield user_id, source.snapshot(user_id, records_of)


def restore_all(engine: Engine, source: Callable[[], Iterable[Snapshot]]) -> list[str]:
    """Restores every user and returns their ids. It checks the whole source first, so a conflict writes nothing."""
    target, users = engine.store, []
    for user_id, records in source():
        target.snapshot(user_id, partial(check_vacant, user_id=user_id, records=list(records)))
        users.append(user_id)
    for user_id, records in source():
        restore(target, user_id, records)
    refold_outdated(engine)
    return [user_id for user_id in users if user_id != SHARED]
