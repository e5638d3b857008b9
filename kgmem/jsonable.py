"""Results as JSON values, in the one shape that the CLI, the tools and the HTTP API all give."""

from dataclasses import fields, is_dataclass
from typing import Any

from kgmem.store.codec import plain


def jsonable(value: Any) -> Any:
    """Times become ISO strings and amounts decimal strings. Fields hidden from `repr` are internal, and left out."""
    if is_dataclass(value):
        return {f.name: jsonable(getattr(value, f.name)) for f in fields(value) if f.repr}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, dict):
        return {key: jsonable(item) for key, item in value.items()}
    return plain(value)
