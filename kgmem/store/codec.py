"""Records as JSON values: the form in which they are stored and exported."""

from collections.abc import Callable
from dataclasses import fields
from datetime import datetime
from decimal import Decimal
from typing import Any, get_args, get_origin

from kgmem.model import Claim, Entry, Episode, Fact, Record, Semantic, Vector
from kgmem.store.protocol import R

KINDS: dict[str, type[Record]] = {
    kind.__name__.lower(): kind for kind in (Episode, Claim, Fact, Semantic, Vector, Entry)
}


def plain(value: Any) -> Any:
    """A field's value as JSON. Times keep their offset and amounts their digits."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    return value


def encode(record: Record) -> dict[str, Any]:
    """Fields at their default are left out, so a default is part of the format and never changes."""
    return {
        name: plain(value) for name, default in _DEFAULTS[type(record)] if (value := getattr(record, name)) != default
    }


def decode(kind: type[R], values: dict[str, Any]) -> R:
    readers = _READERS[kind]
    build: Callable[..., R] = kind
    return build(**{name: readers[name](value) if name in readers else value for name, value in values.items()})


def _reader(annotation: Any) -> Callable[[Any], Any] | None:
    types = (annotation, *get_args(annotation))
    if get_origin(annotation) is tuple:
        return (lambda items: tuple(map(datetime.fromisoformat, items))) if datetime in types else tuple
    if datetime in types:
        return datetime.fromisoformat
    if Decimal in types:
        return Decimal
    return bytes.fromhex if bytes in types else None


# A fact's status depends on when it is read.
_DEFAULTS: dict[type, list[tuple[str, Any]]] = {
    kind: [(f.name, f.default) for f in fields(kind) if f.name != "status"] for kind in KINDS.values()
}
_READERS: dict[type, dict[str, Callable[[Any], Any]]] = {
    kind: {f.name: reader for f in fields(kind) if (reader := _reader(f.type))} for kind in KINDS.values()
}
