"""The raw message that every format's reader yields, and the helpers that the readers share."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from kgmem.errors import InputError
from kgmem.lang.segments import HAN

T = TypeVar("T")
R = TypeVar("R")
Items = list[tuple[str, dict[str, Any]]]
"""The objects of a JSON list, each after its place."""

_log = logging.getLogger("kgmem.exchange.readers")
_FAULTS_SHOWN = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Found:
    """A message with its values as the file has them, not yet checked."""

    where: str
    """Its place, for errors: "line 12"."""
    content: object
    verbatim: str | None = None
    """The text as the file has it, if the reader took markup out."""
    role: object = None
    name: object = None
    """Empty if the file has a place for it, and that is blank."""
    timestamp: object = None
    id: object = None
    session_id: object = None
    user_id: object = None
    chat: str | None = None
    """The place of its chat, if that is one of a list. A fault in such a chat does not refuse the file."""


def note(text: str) -> None:
    """Logs an assumption as a warning. Like an error, it quotes no message."""
    _log.warning(text)


def report(faults: Sequence[InputError], what: str) -> None:
    """Logs each fault for which `what`, such as "a chat", was left out."""
    for fault in faults[:_FAULTS_SHOWN]:
        note(f"Left out {what}: {fault}")
    if len(faults) > _FAULTS_SHOWN:
        note(f"Left out {len(faults) - _FAULTS_SHOWN:,} more, with faults.")


def read_each(
    items: Iterable[T], read: Callable[[T], Iterable[R]], what: str, may_fail: Callable[[T], bool] = lambda _: True
) -> list[R]:
    """All that `read` gives. An item that may fail is reported when it does, unless nothing else could be read."""
    results: list[R] = []
    faults = []
    for item in items:
        try:
            results += list(read(item))
        except InputError as fault:
            if not may_fail(item):
                raise
            faults.append(fault)
    if faults and not results:
        raise faults[0]
    report(faults, what)
    return results


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def without_zone(stamp: object) -> object:
    """An export's "Z" is the server's zone and not the speaker's, so such a time becomes a Unix time."""
    if isinstance(stamp, str) and stamp.endswith(("Z", "+00:00")):
        with suppress(ValueError):
            return datetime.fromisoformat(stamp).timestamp()
    return stamp


def lines(numbers: Sequence[int]) -> str:
    """Reads "line 3", or "lines 3, 8, 9 and 2 more"."""
    more = f" and {len(numbers) - 3:,} more" if len(numbers) > 3 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:3]))}{more}"


def is_blank(value: object) -> bool:
    """Whether a field is empty, as spreadsheets, databases and pandas write that."""
    if isinstance(value, str):
        return value.strip() in ("", "-", "null", "NULL", "None", "nan", "NaN", "NaT", "N/A", "n/a", "#N/A", "\\N")
    return value is None or value != value


def shown(value: object) -> str:
    """A field's value for an error. A long one may be a message in the wrong column, and is withheld."""
    if not isinstance(value, str | int | float):
        return f"a {type(value).__name__}"
    text = str(value)
    is_short = len(text) <= 40 and sum(word.isalpha() for word in text.split()) <= 2
    return repr(text) if is_short and len(re.findall(f"[{HAN}]", text)) <= 6 else "a longer text"
