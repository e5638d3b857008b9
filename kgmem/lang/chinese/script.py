"""Chinese as it is written: traditional and full-width characters, and numerals."""

import re
from decimal import Decimal
from functools import cache

from kgmem.resources import language_data

DIGITS = "零一二三四五六七八九"
NUMERAL = (
    r"(?:[0-9]{1,9}(?:,[0-9]{3})*(?:\.[0-9]+)?(?:[百千万][0-9一二三四五六七八九]?)?"
    r"|[一二两三四五六七八九十][零一二两三四五六七八九十百千万]{0,11})"
)
"""Matches what `number` reads: "1,200", "1.5万", "两千五"."""

_VALUES = {digit: value for value, digit in enumerate(DIGITS)} | {"两": 2, "俩": 2, "仨": 3}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000}
_PIECE = re.compile(r"[0-9.]+|.")


def simplified(text: str) -> str:
    """The text in simplified characters and ASCII digits and letters. Every character keeps its place."""
    return text.translate(_simplifications())


@cache
def _simplifications() -> dict[int, str]:
    table = {ord(pair[0]): pair[1] for pair in language_data("chinese", "characters")["pairs"].split()}
    full_width = {code + 0xFEE0: chr(code) for code in range(128) if chr(code).isalnum()}
    return table | full_width | {ord("〇"): "零"}


def number(numeral: str) -> Decimal:
    """The value of a numeral. A last digit counts in the next lower place: "两千五" is 2500."""
    if len(numeral) > 1 and all(character in DIGITS for character in numeral):
        return Decimal("".join(str(_VALUES[digit]) for digit in numeral))
    total = pending = Decimal(0)
    place = 1
    for piece in _PIECE.findall(numeral.replace(",", "")):
        if power := _POWERS.get(piece):
            total = (total + pending) * power if piece == "万" else total + (pending or 1) * power
            pending, place = Decimal(0), power // 10
        elif piece == "零":
            place = 1
        else:
            pending = Decimal(_VALUES.get(piece, piece))
    return total + pending * place
