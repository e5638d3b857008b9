"""Pages: stored copies of a user's older messages with their `Columns`, from which a large memory loads quickly.

A page is a `PAGE` entry that lists its messages, and a `Vector` of the same id that holds its bytes. Every message last
written up to the newest page's revision is in one page. A write that changes one of them deletes that page's bytes, so
a page never holds what the log has lost. The messages of an empty page are read from the log, until
`kgmem.engine.paging` packs them again.
"""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from kgmem.embed import probes
from kgmem.embed.quantised import Quantised
from kgmem.engine.arrays import Array
from kgmem.engine.columns import Columns, Header, Keywords
from kgmem.entries import PAGE
from kgmem.errors import StoreError
from kgmem.model import Entry, Episode, Vector
from kgmem.store.codec import decode, serialised
from kgmem.store.protocol import Reader
from kgmem.text import digest

# Raise it with any change to `Columns` or to what `keywords` returns. Older pages then count as empty.
_FORMAT = 1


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
    """The user's pages, the ids of the messages in empty ones, and the revision that they reach."""
    entries, pages, loose = _listed(reader), [], []
    for entry in entries:
        if is_filled(entry) and (stored := reader.get(Vector, [entry.id])):
            pages.append(_unpacked(entry.value["messages"], stored[0].data))
        else:
            loose += entry.value["messages"]
    return pages, loose, reach(entries)


def damaged(reader: Reader) -> list[str]:
    """The ids of the pages whose bytes cannot be read."""
    found = []
    for stored in (v for entry in _listed(reader) if is_filled(entry) for v in reader.get(Vector, [entry.id])):
        try:
            _unpacked([], stored.data)
        except StoreError:
            found.append(stored.id)
    return found


def _listed(reader: Reader) -> list[Entry]:
    # Neo4j may show part of a commit, which would leave messages in no page. A second look has all of that commit.
    entries: list[Entry] = []
    while (again := sorted(reader.entries(PAGE.id()), key=lambda entry: entry.id)) != entries:
        entries = again
    return entries


def reach(pages: list[Entry]) -> int:
    return max((int(page.value["revision"]) for page in pages), default=0)


def is_filled(page: Entry) -> bool:
    """False if it is empty, or if its bytes are another release's."""
    return bool(page.value["recipe"] == recipe())


@cache
def recipe() -> str:
    return digest(_FORMAT, probes.SHIPPED.read_bytes().hex())


def packed(episodes: Sequence[Episode], columns: Columns) -> bytes:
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
        headers, arrays["words"] = json.loads(arrays["texts"].tobytes())
        arrays["headers"] = [Header(session, role, name, tuple(tags)) for session, role, name, tags in headers]
        arrays["keywords"] = Keywords._make(arrays[name] for name in Keywords._fields)
        arrays["vectors"] = Quantised._make(arrays[name] for name in Quantised._fields)
        return Page(ids, Columns._make(arrays[name] for name in Columns._fields), arrays["records"], arrays["bounds"])
    except Exception as error:  # A damaged header can raise almost anything.
        raise StoreError("A page of the search index is damaged. `kgmem doctor --repair` makes it again.") from error
