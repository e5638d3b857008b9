"""The limits on input, which are far above real use, and the checks that every call shares."""

import json
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Any, TypeGuard

from kgmem.errors import InputError
from kgmem.text import storable

MESSAGE_CHARACTERS = 200_000
DOCUMENT_CHARACTERS = 5_000_000
BATCH_MESSAGES = 10_000
CONTENT_DEPTH = 8
ID_CHARACTERS = 256
VALUE_CHARACTERS = 2_000
TAGS = 64
HITS = 10_000


def checked_id(value: object, name: str) -> str:
    """An id, a name or a tag. It is never altered, since two ids must not become one."""
    if not isinstance(value, str) or not value.strip():
        kind = "an empty string" if isinstance(value, str) else type(value).__name__
        raise InputError(f"{name} must be a non-empty string, not {kind}.")
    if len(value) > ID_CHARACTERS:
        raise InputError(f"{name} has {len(value):,} characters. Shorten it to {ID_CHARACTERS}.")
    if storable(value) != value:
        raise InputError(f"{name} holds a NUL or a lone surrogate. Remove that character.")
    return value


def checked_ids(values: object, name: str) -> tuple[str, ...]:
    """One id or several, without repeats."""
    if values is None:
        return ()
    several = values if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]
    return tuple(dict.fromkeys(checked_id(value, f"Each of {name}") for value in several))


def checked_tags(values: object) -> tuple[str, ...]:
    tags = checked_ids(values, "tags")
    if len(tags) > TAGS:
        raise InputError(f"{len(tags)} tags are over the limit of {TAGS}. Give fewer.")
    return tags


def checked_text(value: object, name: str, limit: int = VALUE_CHARACTERS, *, may_be_empty: bool = False) -> str:
    """Free text, in a form that every store can hold."""
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {type(value).__name__}.")
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} characters, over the limit of {limit:,}. Split or shorten it.")
    if not may_be_empty and not value.strip():
        raise InputError(f"{name} is empty. Give some text.")
    return storable(value)


def checked_count(value: object, name: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InputError(f"{name} must be a whole number, {least} or more.")
    return value


def checked_key(value: object, name: str) -> str:
    """A message's or a session's id, which may also be a whole number."""
    return checked_id(str(value) if type(value) is int else value, name)


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def checked_amount(value: Decimal | float | str) -> Decimal:
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        amount = Decimal("NaN")
    if not amount.is_finite() or abs(amount.adjusted()) > 18:
        raise InputError("amount must be a number of ordinary size, such as 4.50. Put its unit or currency in unit.")
    return amount


def checked_json(value: object, name: str) -> Any:
    """The value as it will be after a trip through JSON."""
    try:
        written = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise InputError(f"{name} must be a JSON value: dicts, lists, strings, numbers, booleans.") from None
    return json.loads(checked_text(written, name, MESSAGE_CHARACTERS))
