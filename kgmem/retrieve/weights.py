"""Trained weights in the store, where all its workers find them. They hold numbers and no one's text."""

import base64
from collections.abc import Iterable, Mapping
from functools import lru_cache

from kgmem.engine.core import Engine
from kgmem.entries import SCORER
from kgmem.errors import InputError, StoreError
from kgmem.model import Entry
from kgmem.retrieve.network import Network, shipped
from kgmem.store.protocol import SHARED
from kgmem.time.instants import now

_KEPT = 5


def version(entries: Iterable[str]) -> int:
    """The number of the weights in use, from the ids of the shared entries. 0 is the shipped ones."""
    return max((int(key.removeprefix(SCORER.id())) for key in entries if SCORER.owns(key)), default=0)


def in_use(shared: Mapping[str, Entry]) -> Network:
    number = version(shared)
    return _decoded(shared[SCORER.id(number)].value["safetensors"]) if number else shipped()


def adopt(engine: Engine, network: Network, *, replacing: int) -> int:
    """Returns the new version. The last few stay for `roll_back`."""
    with engine.store.write(SHARED) as writer:
        stored = [entry.id for entry in writer.entries(SCORER.id())]
        if version(stored) != replacing:
            raise StoreError("The scorer's weights changed while these were trained. Train again.")
        value = {"safetensors": base64.b64encode(network.to_bytes()).decode()}
        writer.put([Entry(id=SCORER.id(replacing + 1), value=value, recorded_at=now())])
        writer.delete(Entry, [key for key in stored if version([key]) <= replacing + 1 - _KEPT])
    return replacing + 1


def roll_back(engine: Engine) -> int:
    """Drops the weights in use, and returns the version that takes over."""
    with engine.store.write(SHARED) as writer:
        stored = {entry.id for entry in writer.entries(SCORER.id())}
        if not stored:
            raise InputError("This store uses the shipped weights, so there is no training to roll back.")
        latest = SCORER.id(version(stored))
        writer.delete(Entry, [latest])
    return version(stored - {latest})


@lru_cache(maxsize=8)
def _decoded(text: str) -> Network:
    return Network.from_bytes(base64.b64decode(text))
