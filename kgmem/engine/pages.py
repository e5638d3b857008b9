"""Pages: stored copies of a user's older messages with their `Columns`, from which a large memory loads quickly.

A page is a `PAGE` entry that lists its messages, and a `Vector` of the same id that holds its bytes. Every message last
written up to the newest page's revision is in one page. A write that changes one of them deletes that page's bytes, so
a page never holds what the log has lost. Such a page is void, and its messages are read from the log until `repack`.
"""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from zipfile import BadZipFile

import numpy as np

from kgmem.embed import probes
from kgmem.embed.quantised import Quantised
from kgmem.engine.arrays import Array
from kgmem.engine.columns import Columns, Header, Keywords
from kgmem.engine.embedders import EmbedderState
from kgmem.engine.transaction import Transaction
from kgmem.entries import EMBEDDER, PAGE
from kgmem.errors import StoreError
from kgmem.model import Entry, Episode, Vector
from kgmem.store.codec import decode, serialised
from kgmem.store.protocol import Reader
from kgmem.text import digest

# Raise it with any change to `Columns` or to what `keywords` returns. Older pages are then void.
_FORMAT = 1
_FEWEST_MESSAGES, _MOST_MESSAGES = 2_048, 8_192
_MOST_CHARACTERS = 4_000_000


@dataclass(frozen=True, slots=True)
class Page:
    ids: list[str]
    columns: Columns
    records: Array
    """The bytes of each message's JSON, which lies between two neighbours in `bounds`."""
    bounds: Array

    def episode(self, row: int) -> Episode:
        return decode(Episode, json.loads(self.records[self.bounds[row] : self.bounds[row + 1]].tobytes().decode()))


def load(reader: Reader) -> tuple[list[Page], list[str], int]:
    """The user's pages, the ids of the messages in void ones, and the revision that they reach."""
    entries, pages, loose = reader.entries(PAGE.id()), [], []
    for entry in entries:
        if _is_current(entry) and (stored := reader.get(Vector, [entry.id])):
            pages.append(_unpacked(entry.value["messages"], stored[0].data))
        else:
            loose += entry.value["messages"]
    return pages, loose, _reach(entries)


def is_occasion(message_id: str) -> bool:
    """Whether to `repack` when this message is added. One in some hundreds is, however the messages are batched."""
    return int(digest(message_id), 16) % (_FEWEST_MESSAGES // 4) == 0


def repack(transaction: Transaction) -> None:
    """Makes pages of the messages that are in none, if there are enough, and of those in void pages."""
    records, entries = transaction.records, transaction.records.entries(PAGE.id())
    void = [entry for entry in entries if not _is_current(entry)]
    loose = records.since(Episode, _reach(entries))
    if len(loose) < _FEWEST_MESSAGES and not void:
        return
    loose += records.get(Episode, (key for entry in void for key in entry.value["messages"]))
    _delete(transaction, void)
    embedder = EmbedderState.stored_in({entry.id: entry for entry in records.get(Entry, [EMBEDDER.id()])}).name
    for episodes in _batches(list({episode.id: episode for episode in loose if not episode.erased}.values())):
        ids = [episode.id for episode in episodes]
        vectors = {vector.id: vector for vector in records.get(Vector, ids)}
        data = _packed(episodes, Columns.of(episodes, vectors, probes.probes_for(embedder)))
        key = PAGE.id(digest(records.head.revision, ids[0]))
        value = {"messages": ids, "revision": records.head.revision, "recipe": _recipe()}
        transaction.insert([Entry(id=key, value=value, recorded_at=transaction.now), Vector(id=key, rows=1, data=data)])


def delete_all(transaction: Transaction) -> None:
    _delete(transaction, transaction.records.entries(PAGE.id()))


def _delete(transaction: Transaction, pages: list[Entry]) -> None:
    for kind in (Entry, Vector):
        transaction.delete(kind, [page.id for page in pages])


def _reach(pages: list[Entry]) -> int:
    return max((int(page.value["revision"]) for page in pages), default=0)


def _is_current(page: Entry) -> bool:
    return bool(page.value["recipe"] == _recipe())


@cache
def _recipe() -> str:
    return digest(_FORMAT, probes.SHIPPED.read_bytes().hex())


def _batches(episodes: list[Episode]) -> list[list[Episode]]:
    batches, characters = list[list[Episode]](), 0
    for episode in episodes:
        if not batches or len(batches[-1]) == _MOST_MESSAGES or characters > _MOST_CHARACTERS:
            batches.append([])
            characters = 0
        batches[-1].append(episode)
        characters += len(episode.text)
    return batches


def _packed(episodes: Sequence[Episode], columns: Columns) -> bytes:
    """An uncompressed .npz file, so that a search of a store's files is a fair check of erasure."""
    records = [serialised(episode)[0].encode() for episode in episodes]
    arrays = columns._asdict() | columns.keywords._asdict() | columns.vectors._asdict()
    del arrays["keywords"], arrays["vectors"]
    texts = json.dumps([arrays.pop("headers"), arrays.pop("words")], ensure_ascii=False).encode()
    np.savez(
        file := io.BytesIO(),
        texts=np.frombuffer(texts, dtype=np.uint8),
        records=np.frombuffer(b"".join(records), dtype=np.uint8),
        bounds=np.cumsum([0, *map(len, records)]),
        **arrays,
    )
    # A `Vector` has an even number of bytes.
    return file.getvalue() + bytes(file.tell() % 2)


def _unpacked(ids: list[str], data: bytes) -> Page:
    try:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
    except (BadZipFile, ValueError, EOFError):
        raise StoreError("A page of the search index is damaged. `kgmem doctor --repair` makes it again.") from None
    headers, arrays["words"] = json.loads(arrays["texts"].tobytes())
    arrays["headers"] = [Header(session, role, name, tuple(tags)) for session, role, name, tags in headers]
    arrays["keywords"] = Keywords._make(arrays[name] for name in Keywords._fields)
    arrays["vectors"] = Quantised._make(arrays[name] for name in Quantised._fields)
    return Page(ids, Columns._make(arrays[name] for name in Columns._fields), arrays["records"], arrays["bounds"])
