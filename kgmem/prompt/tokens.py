"""A count of tokens for callers who give no tokenizer. It errs on the high side."""

import re
from math import ceil

from kgmem.lang.segments import HAN
from kgmem.text import memoised

# The costs add up: a run of letters too long for a word, or a character of many bytes, matches twice.
_COSTS = (
    (re.compile(r"[A-Za-z][a-z]{0,5}"), 1.0),
    (re.compile(r"(?<=[a-z]{14})[a-z]"), 0.5),
    (re.compile(r"[0-9]| (?=[0-9])"), 0.75),
    (re.compile(f"[^ A-Za-z0-9{HAN}]"), 1.0),
    (re.compile(f"[{HAN}]"), 1.5),
    (re.compile(f"[^\0-\u07ff{HAN}]"), 1.0),
    (re.compile("[\U00010000-\U0010ffff]"), 1.0),
)
_ASCII_COSTS = 4


@memoised
def estimate_tokens(text: str) -> int:
    costs = _COSTS[:_ASCII_COSTS] if text.isascii() else _COSTS
    return ceil(max(sum(cost * len(pieces.findall(text)) for pieces, cost in costs), len(text) / 4))
