"""A count of tokens for callers who give no tokenizer. It errs on the high side."""

import re
from math import ceil

from kgmem.text import HAN

_PIECE = re.compile(rf"(?P<word>[a-z]+|[A-Z][a-z]*)|(?P<number> ?[0-9]+)|(?P<han>[{HAN}]+)|[^ ]")
_LONGEST_COMMON_WORD = 14


def estimate_tokens(text: str) -> int:
    count = 0.0
    for match in _PIECE.finditer(text):
        piece = match.group()
        if match.lastgroup == "word":
            count += ceil(len(piece) / (6 if len(piece) <= _LONGEST_COMMON_WORD else 2))
        elif match.lastgroup == "number":
            count += ceil(len(piece) / 2)
        elif match.lastgroup == "han":
            count += 1.5 * len(piece)
        else:
            count += max(1, len(piece.encode("utf-8", "replace")) - 1)
    return ceil(max(count, len(text) / 4))
