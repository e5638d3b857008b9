"""Takes a clause apart: its subject, its adverbs and times, and the core that is left for the rules."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache

from kgmem.extract.chinese.clauses import Clause
from kgmem.extract.chinese.patterns import any_of, pattern
from kgmem.extract.chinese.people import Person, read_person
from kgmem.extract.chinese.phrase import Phrase
from kgmem.resources import lexicon
from kgmem.time.mention import TimeMention

_ENDING = "(?:{particle}|{perfect}|[ ：:、]){1,6}$"
# "住了三年", "工作过一阵子"; but in "改到周五" and "生日是3月5日" the time is the object.
_LENGTH = "(?<=..)(?<![是在于到成至◷])(?:(?P<past>过)|了|已经|都|也|快|有|差不多|将近|整整|足足|得?满){0,3}{a_while}$"
# "当了五年护士" is "当护士", for five years.
_INNER_LENGTH = "(?<=[当做干学练吃打弹用养住踢教开拉玩吹下搞])(?:了|(?P<past>过))快?{a_while}的?(?=.)"
_BOUND = "(?<=[住干待呆作班读职活])(?P<until>到){time}(?:为止|就?满.*)?$|(?<=...)是{time}$"
_EXPERIENTIAL = "(?<=[住作待呆活干班])过$|(?<=^[住当养])过"
_LONGEST_STAY = timedelta(days=25)
# A second subject may follow "我觉得" or "我没说过".
_EMBEDDING = frozenset({"thought", "correction", "denial"})


@dataclass(slots=True, kw_only=True)
class Frame:
    clause: Clause
    core: Phrase
    speaker: str
    now: datetime
    subject: Person | None = None
    """None for the speaker."""
    marks: set[str] = field(default_factory=set)
    """What its adverbs, particles and times say; `marks.toml` lists them."""
    times: list[TimeMention] = field(default_factory=list)
    """Those that date the clause, and are no part of its object."""
    topic: Phrase | None = None
    """What the sentence has been about, which the clause may leave unsaid."""

    @property
    def subject_key(self) -> str:
        return self.subject.key if self.subject else self.speaker

    def date(self, times: list[TimeMention]) -> None:
        self.times += times
        for time in times:
            self.marks |= _time_marks(time, self.now)


def read_frame(clause: Clause, speaker: str, known: list[Person], now: datetime) -> Frame:
    if _looks_ahead(clause, now):
        clause = replace(clause, times=clause.times_ahead)
    frame = Frame(clause=clause, core=clause.phrase, speaker=speaker, now=now, marks=set(clause.marks))
    while _take_time(frame) or _take_adverb(frame) or _take_subject(frame, known):
        frame.core = frame.core.without("^[ ：:]+")
    _take_ending(frame)
    if clause.phrase.has("^我?(?:晚上|下班[以之]?后)") or pattern("^我?每?个?[周週]末").match(clause.phrase.said):
        frame.marks.add("spare")
    if "brief" in frame.marks and "habit" not in frame.marks:
        frame.marks.add("occasion")
    # "可能搬去深圳" has no word for the future, but is about it.
    is_mooted = "hedge" in frame.marks and "done" not in frame.marks and frame.core.has("^[搬去跳辞换转]")
    # The 要 of "每天要吃药" is a routine's.
    if is_mooted or ("future" in frame.marks and "recurring" not in frame.marks):
        frame.marks.add("ahead")
    return frame


def without_adjunct(frame: Frame, length: int) -> Frame:
    """The frame less the first characters of its core, and the adverbs that follow them."""
    shorter = replace(frame, core=frame.core[length:], marks=set(frame.marks))
    while _take_adverb(shorter):
        pass
    return shorter


def _looks_ahead(clause: Clause, now: datetime) -> bool:
    """Whether the 三月 of "三月要搬家" or "三月起去那里上班" is the one to come."""
    if clause.phrase.has("◷我?们?[就才也]?(?:要|将|会[去搬]|打算|准备|计划)"):
        return True
    is_a_move = clause.phrase.has("◷我?们?就?(?:正式)?(?:去|搬|入职|调[去到])[^的了过]*$")
    readings = zip(clause.times, clause.times_ahead, strict=False)
    return bool(is_a_move) and any(ahead.start - now < now - past.end for past, ahead in readings)


def _time_marks(time: TimeMention, now: datetime) -> set[str]:
    if time.recurrence:
        return {"recurring", "habit", "timetabled"} if time.precision == "exact" else {"recurring", "habit"}
    if time.relation == "for" or (time.relation == "since" and time.start <= now):
        return {"lasting"}
    applies = {
        "dated": True,
        "ahead": time.start > now,
        "passed": time.end < now,
        "brief": time.precision not in ("year", "month") and time.relation != "since",
    }
    return {mark for mark, holds in applies.items() if holds}


def _take_time(frame: Frame) -> bool:
    match = frame.core.has("^{time}(?:的(?!.*[是在改]◷))?")
    if match:
        position = frame.clause.span[1] - len(frame.core)
        frame.date([time for time in frame.clause.times if position <= time.span[0] < position + match.end()])
        frame.core = frame.core[match.end() :]
    return bool(match)


def _take_adverb(frame: Frame) -> bool:
    # Some adverbs depend on the word before them, so they are matched in place.
    plain = frame.clause.phrase.plain
    start = plain.rfind(frame.core.plain)
    matches = [(match.end() - start, mark) for mark, words in _adverbs() if (match := words.match(plain, start))]
    if matches and start >= 0:
        length, mark = max(matches)
        frame.marks.add(mark)
        frame.core = frame.core[length:]
        return True
    return False


def _take_subject(frame: Frame, known: list[Person]) -> bool:
    if "subject" in frame.marks and (frame.subject or frame.marks.isdisjoint(_EMBEDDING)):
        return False
    if found := read_person(frame.core, frame.speaker, known):
        frame.subject, frame.core = found
        frame.marks.add("another")
        # "我朋友说他住在巴黎"
        frame.core = frame.core.without("^(?:[跟和对]我)?(?:说|告诉我)[他她](?![们的]|{role})")
    elif match := frame.core.has("^{self}"):
        frame.core = frame.core[match.end() :]
        if match[0].endswith("的"):
            frame.marks.add("possessed")
    else:
        return False
    frame.marks.add("subject")
    return True


def _take_ending(frame: Frame) -> None:
    if frame.core.has("{perfect}"):
        frame.marks.add("done")
    if frame.core.has("了{a_short_while}(?![^，]*了)"):
        frame.marks.add("brief")
    if frame.core.has("的{particle}?$"):
        frame.marks.add("nominal")
    goes_on = frame.core.has("{perfect}{particle}?$")
    frame.core = frame.core.without(_ENDING)
    # In "跟丁岚是2020年结的婚" and "车是去年买的" the date does not lead.
    if not frame.times and frame.core.has("^[和跟与][^◷]{2,8}◷+[^◷]|.是{time}才?{clefted_verb}$"):
        frame.date([time for time in frame.clause.times if time.relation != "for"][:1])
    _take_bound(frame)
    lengths = [time for time in frame.clause.times if time.relation == "for" and time not in frame.times]
    length = frame.core.has(_LENGTH) or frame.core.has(_INNER_LENGTH)
    if length and (lengths or "◷" not in length[0]):
        frame.core = frame.core[: length.start()] + frame.core[length.end() :]
        # "住了一周" was a stay; "住了一周了" is not over.
        if not goes_on and any(time.end - time.start < _LONGEST_STAY for time in lengths):
            frame.marks.add("brief")
        else:
            frame.date(lengths)
            frame.marks.add("past" if length["past"] else "lasting")
    elif frame.core.has("^(?:[吃喝]|服用)了") or (frame.core.has("^没") and "done" not in frame.marks):
        frame.marks.add("once")
    elif frame.core.has(_EXPERIENTIAL):
        frame.core = frame.core.without(_EXPERIENTIAL)
        frame.marks.add("past")


def _take_bound(frame: Frame) -> None:
    """Takes the date that follows the verb, as in "住到2020年" and "做设计是从2014年开始的"."""
    match = frame.core.has(_BOUND)
    dates = [time for time in frame.clause.times if time.relation != "for" and not time.recurrence]
    if not match or not dates:
        return
    bound, dated = dates[-1], frame.times[:1]
    if not (bound.precision in ("year", "month") if match["until"] else bound.relation == "since"):
        return
    frame.core = frame.core[: match.start()]
    if not match["until"]:
        frame.date([bound])
    elif bound.end > frame.now:
        frame.marks.add("lasting")
    elif dated:
        frame.times[0] = replace(dated[0], end=bound.end, relation="during")
        frame.marks = (frame.marks | {"past"}) - {"always"}
    else:
        frame.date([replace(bound, relation="until")])


@cache
def _adverbs() -> list[tuple[str, re.Pattern[str]]]:
    return [(mark, pattern(any_of(words))) for mark, words in lexicon("chinese/marks")["adverbs"].items()]
