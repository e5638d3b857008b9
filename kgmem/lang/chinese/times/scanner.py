"""A cursor over a text, for the readers of each part of a time expression."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from kgmem.lang.chinese.script import NUMERAL
from kgmem.resources import language_data
from kgmem.time.mention import Tense

_FRAGMENTS = {
    "numeral": NUMERAL,
    "small": "(?:[0-9]{1,2}(?![0-9])|[二三四五]?十[一二三四五六七八九]?|[一二两三四五六七八九])",
    "week": "(?:周|星期|礼拜)",
}


@dataclass(slots=True)
class Scanner:
    text: str
    position: int
    now: datetime
    week_start: int
    tense: Tense

    def take(self, pattern: str) -> re.Match[str] | None:
        """Moves past the pattern if it comes next."""
        match = compiled(pattern).match(self.text, self.position)
        if match:
            self.position = match.end()
        return match


def table(name: str) -> dict[str, Any]:
    """A table of `kgmem/lang/chinese/times.toml`."""
    found: dict[str, Any] = language_data("chinese", "times")[name]
    return found


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """The pattern, in which `{name}` stands for a fragment or for any word of a table."""

    def expand(reference: re.Match[str]) -> str:
        name = reference[1]
        return _FRAGMENTS.get(name) or f"(?:{'|'.join(sorted(table(name), key=len, reverse=True))})"

    return re.compile(re.sub(r"\{([a-z_]+)\}", expand, pattern))
