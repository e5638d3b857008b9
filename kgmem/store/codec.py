"""Records as JSON values: the form in which they are stored and exported."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from decimal import Decimal
from typing import Any, get_args, get_origin

from kgmem.errors import StoreError
from kgmem.model import Claim, Entry, Episode, Fact, Record, Semantic, Vector
from kgmem.store.protocol import Damaged, R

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


def serialised(record: Record) -> tuple[str, bytes | None]:
    """What a store keeps of a record beside its id: a text, and a vector's bytes."""
    if isinstance(record, Vector):
        return str(record.rows), record.data
    # Unescaped, so that a search of a store's files is a fair check of erasure.
    return json.dumps(encode(record), ensure_ascii=False, separators=(",", ":")), None


class Decoder:
    """The part of a `Reader` that turns what was stored back into records."""

    def __init__(self, user_id: str) -> None:
        self._user_id = user_id
        self._damaged: list[Damaged] | None = None

    def overlook_damage(self) -> list[Damaged]:
        self._damaged = []
        return self._damaged

    def _decoded(self, kind: type[R], rows: Iterable[Sequence[Any]]) -> list[R]:
        """Each row has a place, an id, and the two parts of `serialised`."""
        records = []
        for place, key, text, data in rows:
            try:
                records.append(_record(kind, key, text, data))
            except (ValueError, TypeError, AttributeError, ArithmeticError):
                content = text.decode(errors="replace") if isinstance(text, bytes) else str(text)
                damaged = Damaged(kind, key, content, place)
                if self._damaged is None:
                    owner = f"of the user {self._user_id!r}" if self._user_id else "that all users share"
                    raise StoreError(
                        f"The {damaged.name} {owner} is damaged. `kgmem doctor --repair` sets it aside."
                    ) from None
                self._damaged.append(damaged)
        return records


def _record(kind: type[R], key: str, text: str | bytes, data: bytes) -> R:
    record: Any
    if kind is Vector:
        record = Vector(id=key, rows=int(text), data=bytes(data))
        whole = data and len(data) % (2 * record.rows) == 0
    else:
        record = decode(kind, json.loads(text.decode() if isinstance(text, bytes) else text))
        whole = record.id == key
    if not whole:
        raise ValueError
    return record  # type: ignore[no-any-return]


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
