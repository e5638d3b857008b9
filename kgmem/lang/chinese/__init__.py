"""Chinese, in simplified or traditional characters."""

from datetime import datetime

from kgmem.lang.base import Language, Lengths
from kgmem.lang.chinese import times
from kgmem.lang.chinese.script import simplified
from kgmem.lang.chinese.wording import ChineseWording
from kgmem.lang.segments import main_script
from kgmem.time.mention import Tense, TimeMention


class Chinese(Language):
    name = "chinese"
    spaced = False
    wording_class = ChineseWording
    drops_subject = True
    lengths = Lengths(chunk=170, short_message=22, shortest_passage=10, longest_passage=40)

    def recognises(self, text: str) -> bool:
        return main_script(text) == "han"

    def standardise(self, text: str) -> str:
        return simplified(text)

    def find_times(
        self, text: str, now: datetime, week_start: int, tense: Tense, bare_holidays: bool
    ) -> list[TimeMention]:
        return times.find_times(text, now, week_start=week_start, tense=tense)


LANGUAGE = Chinese()
