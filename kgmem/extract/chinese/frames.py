"""Takes a clause apart: its subject, its adverbs and times, and the core that is left for the rules."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from kgmem.extract.chinese.clauses import Clause
from kgmem.extract.chinese.patterns import any_of, pattern
from kgmem.extract.chinese.people import Person, read_person
from kgmem.extract.chinese.phrase import Phrase
from kgmem.resources import lexicon
from kgmem.time.mention import TimeMention

_ENDING = "(?:{particle}|{perfect}|[ ：:、])+$"
# "住了三年", "工作过一阵子"; but in "改到周五" and "生日是3月5日" the time is the object.
_LENGTH = "(?<=..)(?<![是在于到成至◷])(?:(?P<past>过)|了|已经|都|也|快|有|差不多|将近)*{a_while}$"
# "当了五年护士" is "当护士", for five years.
_INNER_LENGTH = "(?<=[当做干学练吃打弹用养住踢教开])(?:了|(?P<past>过))快?{a_while}的?(?=.)"


@dataclass(slots=True, kw_only=True)
class Frame:
    clause: Clause
    core: Phrase
    subject: Person | None = None
    """None for the speaker."""
    marks: set[str] = field(default_factory=set)
    times: list[TimeMention] = field(default_factory=list)
    """Those that date the clause, and are no part of its object."""


def read_frame(clause: Clause, speaker: str, known: list[Person], now: datetime) -> Frame:
    frame = Frame(clause=clause, core=clause.phrase, marks={"done"} if clause.accomplished else set())
    while _take_time(frame) or _take_subject(frame, speaker, known) or _take_adverb(frame):
        frame.core = frame.core.without("^[ ：:]+")
    _take_ending(frame)
    frame.marks |= time_marks(frame.times, now)
    return frame


def time_marks(times: list[TimeMention], now: datetime) -> set[str]:
    marks = set()
    for time in times:
        if time.recurrence:
            marks |= {"recurring", "habit"}
        elif time.relation == "for" or (time.relation == "since" and time.start <= now):
            marks.add("lasting")
        else:
            marks.add("dated")
            if time.start > now:
                marks.add("ahead")
            if time.precision not in ("year", "month") and time.relation != "since":
                marks.add("brief")
    return marks


def _take_time(frame: Frame) -> bool:
    match = frame.core.has("^{time}(?:的(?!.*[是在改]◷))?")
    if match:
        position = frame.clause.span[1] - len(frame.core)
        frame.times += [t for t in frame.clause.times if position <= t.span[0] < position + match.end()]
        frame.core = frame.core[match.end() :]
    return bool(match)


def _take_subject(frame: Frame, speaker: str, known: list[Person]) -> bool:
    # After "我觉得" a second subject may follow.
    if "subject" in frame.marks and not (frame.marks & {"thought", "correction"} and frame.subject is None):
        return False
    if not _adverb(frame.core) and (found := read_person(frame.core, speaker, known)):
        frame.subject, frame.core = found
    elif match := frame.core.has("^{self}"):
        frame.core = frame.core[match.end() :]
    else:
        return False
    frame.marks.add("subject")
    return True


def _take_adverb(frame: Frame) -> bool:
    found = _adverb(frame.core)
    if found:
        frame.marks.add(found[1])
        frame.core = frame.core[found[0] :]
    return bool(found)


def _adverb(phrase: Phrase) -> tuple[int, str] | None:
    """The length and the mark of the longest adverb that the phrase begins with."""
    matches = ((pattern(words).match(phrase.plain), mark) for mark, words in _adverbs().items())
    return max(((match.end(), mark) for match, mark in matches if match), default=None)


def _take_ending(frame: Frame) -> None:
    if frame.core.has("{perfect}"):
        frame.marks.add("done")
    frame.core = frame.core.without(_ENDING)
    lengths = [time for time in frame.clause.times if time.relation == "for" and time not in frame.times]
    length = frame.core.has(_LENGTH) or frame.core.has(_INNER_LENGTH)
    if length and (lengths or "◷" not in length[0]):
        frame.core = frame.core[: length.start()] + frame.core[length.end() :]
        frame.times += lengths
        frame.marks.add("past" if length["past"] else "lasting")
    elif past := frame.core.has("(?<=[住作待呆活干])过$|(?<=^[住当养])过"):
        frame.core = frame.core[: past.start()] + frame.core[past.end() :]
        frame.marks.add("past")


@cache
def _adverbs() -> dict[str, str]:
    return {mark: any_of(words) for mark, words in lexicon("chinese/grammar")["marks"].items()}
