"""Packs messages into `kgmem.engine.pages`, one page to a transaction, so that other writers get their turn."""

import logging
from collections.abc import Sequence
from itertools import accumulate, chain

from kgmem.embed.probes import probes_for
from kgmem.engine import pages
from kgmem.engine.columns import Columns
from kgmem.engine.core import Engine
from kgmem.engine.transaction import Transaction
from kgmem.entries import PAGE
from kgmem.errors import StoreError
from kgmem.model import Entry, Episode, Vector
from kgmem.text import digest

_FEWEST_MESSAGES, _MOST_MESSAGES = 2_048, 8_192
_MOST_CHARACTERS = 4_000_000
_log = logging.getLogger("kgmem.paging")


def pack_all(engine: Engine, user_id: str) -> None:
    while _pack_one(engine, user_id):
        pass


def pack_after_adding(engine: Engine, user_id: str, added: Sequence[str]) -> None:
    """Tries once for every few hundred messages, however they are batched, since counting the unpacked is slow."""
    try:
        for key in added:
            if int(digest(key), 16) % (_FEWEST_MESSAGES // 4) == 0 and not _pack_one(engine, user_id):
                return
    except StoreError as error:
        # Raised, it would say that the messages were not stored.
        _log.warning("The messages are stored, but a page of the index was left for later. %s", error)


def delete_all(transaction: Transaction) -> None:
    _delete(transaction, transaction.records.entries(PAGE.id()))


def _pack_one(engine: Engine, user_id: str) -> bool:
    """Makes a page of an empty one's messages and the new ones, and lists the rest in empty pages. False if too few."""
    with engine.write(user_id) as transaction:
        records, entries = transaction.records, transaction.records.entries(PAGE.id())
        empty = [entry for entry in entries if not pages.is_filled(entry)]
        recent = {episode.id: episode for episode in records.since(Episode, pages.reach(entries))}
        if sum(not episode.erased for episode in recent.values()) < _FEWEST_MESSAGES and not empty:
            return False
        undone = [e for e in entries if e in empty[:1] or not recent.keys().isdisjoint(e.value["messages"])]
        _delete(transaction, undone)
        ids = list(dict.fromkeys(chain(*(entry.value["messages"] for entry in undone), recent)))
        episodes = [episode for episode in records.get(Episode, ids[:_MOST_MESSAGES]) if not episode.erased]
        fitting = 1 + sum(total < _MOST_CHARACTERS for total in accumulate(len(e.text) for e in episodes))
        rest = [episode.id for episode in episodes[fitting:]] + ids[_MOST_MESSAGES:]
        transaction.insert(
            _entry(transaction, rest[at : at + _MOST_MESSAGES], None) for at in range(0, len(rest), _MOST_MESSAGES)
        )
        if episodes:
            _insert(transaction, episodes[:fitting], engine.configuration(records).embedding.name)
    return True


def _insert(transaction: Transaction, episodes: list[Episode], embedder: str | None) -> None:
    entry = _entry(transaction, [episode.id for episode in episodes], pages.recipe())
    vectors = {vector.id: vector for vector in transaction.records.get(Vector, entry.value["messages"])}
    data = pages.packed(episodes, Columns.of(episodes, vectors, probes_for(embedder)))
    transaction.insert([entry, Vector(id=entry.id, rows=1, data=data)])


def _entry(transaction: Transaction, ids: list[str], recipe: str | None) -> Entry:
    revision = transaction.records.head.revision
    value = {"messages": ids, "revision": revision, "recipe": recipe}
    return Entry(id=PAGE.id(digest(revision, *ids[:1])), value=value, recorded_at=transaction.now)


def _delete(transaction: Transaction, entries: list[Entry]) -> None:
    for kind in (Entry, Vector):
        transaction.delete(kind, [entry.id for entry in entries])
