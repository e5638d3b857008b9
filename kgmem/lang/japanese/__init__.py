"""Japanese. Its labels are the default ones, in English."""

from datetime import datetime

from kgmem.lang.base import Language
from kgmem.lang.chinese import LANGUAGE as CHINESE
from kgmem.lang.segments import main_script
from kgmem.time.mention import Tense, TimeMention


class Japanese(Language):
    name = "japanese"
    spaced = False
    drops_subject = True
    lengths = CHINESE.lengths

    def recognises(self, text: str) -> bool:
        return main_script(text) == "kana"

    def find_times(
        self, text: str, now: datetime, week_start: int, tense: Tense, bare_holidays: bool
    ) -> list[TimeMention]:
        """Only those that Chinese writes alike: 3月5日, 去年, 3年前."""
        return CHINESE.find_times(text, now, week_start, tense, bare_holidays)


LANGUAGE = Japanese()
