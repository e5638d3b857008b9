"""Records with every required field filled in, and shorthands to store and list them."""

from datetime import UTC, datetime

from kgmem.model import Claim, Entry, Episode, Fact
from kgmem.store.codec import KINDS

AT = datetime(2024, 3, 1, 9, 30, tzinfo=UTC)


def episode(key, position=0, **values):
    defaults = {"session_id": "s", "role": "user", "text": f"text of {key}", "said_at": AT, "recorded_at": AT}
    return Episode(id=key, position=position, **defaults | values)


def claim(key, **values):
    defaults = {"subject": "user", "predicate": "likes", "object": "tea", "said_at": AT, "recorded_at": AT}
    return Claim(id=key, **defaults | values)


def fact(key, spelled="tea", **values):
    triple = {"subject": "user", "predicate": "likes", "object": spelled}
    defaults = {"valid_from": AT, "subject_key": "user", "object_key": spelled.lower()}
    return Fact(id=key, **triple | defaults | values)


def entry(key, **value):
    return Entry(id=key, value=value, recorded_at=AT)


def put(store, *records, user="ada"):
    with store.write(user) as writer:
        writer.put(iter(records))
    return writer.head


def everything(store, user="ada"):
    with store.read(user) as reader:
        return [record for kind in KINDS.values() for record in reader.since(kind)]
