"""The raw message that every format's reader yields, and helpers for their warnings and errors."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from kgmem.lang.segments import HAN

_log = logging.getLogger("kgmem.exchange.readers")


@dataclass(frozen=True, slots=True, kw_only=True)
class Found:
    """A message with its values as the file has them, not yet checked."""

    where: str
    """Its place, for errors: "line 12"."""
    content: object
    role: object = None
    name: object = None
    timestamp: object = None
    id: object = None
    session_id: object = None
    user_id: object = None


def note(text: str) -> None:
    """Logs an assumption as a warning. Like an error, it quotes no message."""
    _log.warning(text)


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
