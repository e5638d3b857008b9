"""Reads a price in digits, with its currency in any language."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from kgmem.lang import languages
from kgmem.lang.words import longest_first, normalise
from kgmem.model import is_currency

# Thousands are set off in threes, so two digits after a comma are cents.
_NUMBER = r"(?<![\d.,])(\d{1,3}(?:[.,]\d{3})+|\d{1,9})(?:[.,](\d\d?))?(?![.,]?\d)"
# What would be misread: 1 200, 1万2000, $2 million, R$5.
_UNSURE = re.compile(r"\d \d{3}\b|\d ?(?:[万千百]|(?:k|m|bn?|grand|thousand|mil\w*|billion)\b)|[a-z]\$")


class Money(NamedTuple):
    amount: Decimal
    currency: str


def money_in(sentence: str) -> Money | None:
    """None unless the sentence names exactly one price, in plain digits."""
    pattern, currencies = _prices()
    found = [match for match in pattern.finditer(normalise(sentence)) if match[1] or match[4]]
    if len(found) != 1 or _UNSURE.search(normalise(sentence)):
        return None
    sign, whole, cents, word = found[0].groups()
    digits = re.sub(r"\D", "", whole) + (f".{cents}" if cents else "")
    return Money(Decimal(digits), currencies[word or sign])


@cache
def _prices() -> tuple[re.Pattern[str], dict[str, str]]:
    units = (row for language in languages() for row in language.units("words").items() if is_currency(row[0]))
    currencies = {word: code for code, words in units for word in words}
    signs = longest_first(word for word in currencies if not word.isalpha()).pattern
    return re.compile(rf"(?:({signs}) ?)?{_NUMBER}(?: ?({longest_first(currencies).pattern})(?![a-z]))?"), currencies
