"""Says what is wrong with the arguments from a model or an HTTP client, without quoting their values."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

_SHOWN = 5
_FIELD_NAME = re.compile(r"[A-Za-z_-]{1,32}")


def explain(errors: Sequence[Mapping[str, Any]]) -> str:
    """One sentence for each of pydantic's first errors."""
    return " ".join(f"{_place(error['loc'])}: {error['msg']}." for error in errors[:_SHOWN])


def _place(location: Sequence[int | str]) -> str:
    # An unknown key is the caller's own text, so it is shown only if it looks like a mistyped name.
    steps = (str(step) if isinstance(step, int) or _FIELD_NAME.fullmatch(step) else "?" for step in location)
    return ".".join(steps) or "arguments"
