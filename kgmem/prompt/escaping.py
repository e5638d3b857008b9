"""Keeps remembered text from passing for anything but data."""

import re
from collections.abc import Iterable

# Controls, and the characters that reorder text or carry hidden text.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_OPENING_BRACKET = re.compile("[<\uff1c\ufe64]")


def escape(text: str) -> str:
    """The text on one line and without "<", so that it can neither start a line nor open or close a tag."""
    return _OPENING_BRACKET.sub("&lt;", _UNSEEN.sub("", " ".join(text.split())))


def delimited(lines: Iterable[str], opening: str = "<memory>") -> str:
    """The lines, each escaped, between the tags that mark them as data."""
    return "\n".join([opening, *map(escape, lines), "</memory>"])
