"""Finds time expressions in either language."""

from datetime import datetime

from kgmem.text import is_chinese
from kgmem.time import chinese, english
from kgmem.time.mention import Tense, TimeMention


def find_times(
    text: str, now: datetime, *, week_start: int = 0, tense: Tense = "past", bare_holidays: bool = False
) -> list[TimeMention]:
    """The text's time expressions in order, read as of `now`.

    `tense` decides which "Friday" is meant. With `bare_holidays`, "my Halloween costume" names a date too.
    """
    if is_chinese(text):
        return chinese.find_times(text, now, week_start=week_start, tense=tense)
    return english.find_times(text, now, week_start=week_start, tense=tense, bare_holidays=bare_holidays)
