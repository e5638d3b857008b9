"""Finds time expressions in either language."""

from datetime import datetime

from kgmem.text import is_chinese
from kgmem.time import chinese, english
from kgmem.time.mention import Tense, TimeMention


def find_times(text: str, now: datetime, *, week_start: int = 0, tense: Tense = "past") -> list[TimeMention]:
    """The text's time expressions in order, read as of `now`. `tense` decides which "Friday" is meant."""
    find = chinese.find_times if is_chinese(text) else english.find_times
    return find(text, now, week_start=week_start, tense=tense)
