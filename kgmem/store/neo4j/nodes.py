"""Records as the properties of nodes.

kgmem reads only `record`, the record as JSON, which is exact and many times quicker for the driver to decode
than native values. The other properties repeat its fields in Neo4j's own types, for indexes and for people.
"""

from dataclasses import fields
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from kgmem.model import Claim, Entry, Episode, Fact, Record, Semantic, Vector
from kgmem.store.codec import serialised
from kgmem.text import digest
from kgmem.time.instants import fixed

_CAPTION_LENGTH = 60
_LARGEST_OFFSET = timedelta(hours=18)
_NOT_REPEATED = {"status", "value", "data"}
_END_LABELS = {"superseded": "Superseded", "corrected": "Superseded", "retracted": "Retracted"}


def to_row(record: Record, user_id: str, revision: int) -> dict[str, Any]:
    """What the `put` statement takes for one record."""
    text, data = serialised(record)
    properties: dict[str, Any] = {"user_id": user_id, "id": record.id, "revision": revision, "record": text}
    if isinstance(record, Vector):
        return {"properties": properties | {"data": data}}
    properties |= {
        field.name: native(value)
        for field in fields(record)
        if field.name not in _NOT_REPEATED and (value := getattr(record, field.name)) is not None
    }
    if not isinstance(record, Entry):
        properties["name"] = _caption(record)
    labels = []
    if isinstance(record, Episode):
        properties["speaker"] = record.speaker
        labels += ["Erased"] * record.erased
    elif isinstance(record, Fact):
        # A key can be longer than an index allows.
        properties["subject_id"] = digest(record.subject_key) if record.subject_key else None
        properties["object_id"] = digest(record.object_key) if record.object_key else None
        if record.contests is not None:
            labels.append("Contested")
        if record.end_reason in _END_LABELS:
            labels.append(_END_LABELS[record.end_reason])
    return {"properties": properties, "labels": labels}


def native(value: Any) -> Any:
    """The value in a type that the driver sends faithfully."""
    if isinstance(value, datetime) and (offset := value.utcoffset()) is not None:
        # The driver mishandles `ZoneInfo` zones and offsets with seconds; the server stops at 18 hours.
        usual = abs(offset) <= _LARGEST_OFFSET and not offset % timedelta(minutes=1)
        return fixed(value) if usual else value.astimezone(UTC)
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, tuple | list):
        return [native(item) for item in value]
    if isinstance(value, dict):
        return {key: native(item) for key, item in value.items()}
    return value


def _caption(record: Episode | Claim | Fact | Semantic) -> str:
    """What Browser writes on the node."""
    if isinstance(record, Claim | Fact):
        text = f"{record.predicate.replace('_', ' ')} {record.object}"
    else:
        text = "(erased)" if isinstance(record, Episode) and record.erased else record.text
    return text[:_CAPTION_LENGTH]
