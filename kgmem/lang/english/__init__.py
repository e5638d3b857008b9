"""English. It is the default: text that no language recognises is read and labelled as English."""

from datetime import datetime

from kgmem.lang.base import Language
from kgmem.lang.english import times
from kgmem.time.mention import Tense, TimeMention


class English(Language):
    name = "english"

    def find_times(
        self, text: str, now: datetime, week_start: int, tense: Tense, bare_holidays: bool
    ) -> list[TimeMention]:
        return times.find_times(text, now, week_start=week_start, tense=tense, bare_holidays=bare_holidays)

    def whole_words(self, pattern: str) -> str:
        # With ASCII bounds, an English word is found inside a run of Han characters too.
        return rf"(?a:\b(?:{pattern})\b)"


LANGUAGE = English()
