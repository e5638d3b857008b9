"""Reads a clause that fits no rule without the words that pad it, before its verb or after its object."""

from dataclasses import replace
from itertools import islice

from kgmem.extract.chinese import tags
from kgmem.extract.chinese.frames import Frame, without_adjunct
from kgmem.extract.chinese.matching import Reading, read_core
from kgmem.extract.chinese.patterns import pattern

_FLEETING = ("did", "plans", "mood", "name", "age", "habit")
_WHATEVER_FOLLOWS = ("plays", "speaks", "takes_medication", "has_condition")
_LONGEST_ADJUNCT = 8
_MOST_TRIES = 3


def past_adjunct(frame: Frame) -> Reading | None:
    """The clause without words that no list knows: the "咬牙" of "去年咬牙买了辆车"."""
    if frame.marks.isdisjoint(("subject", "done", "habit")):
        return None
    for verb in islice(pattern("{after_adjunct}").finditer(frame.core.plain, 1, _LONGEST_ADJUNCT + 3), _MOST_TRIES):
        adjunct = frame.core[: verb.start()]
        if not adjunct.fits("{gap}") or adjunct.has("{embedding}"):
            return None
        reading = read_core(without_adjunct(frame, verb.start()))
        is_lasting = reading and all(s.predicate.isascii() and s.predicate not in _FLEETING for s in reading.statements)
        if is_lasting and (adjunct.fits("{apposition}") or tags.is_adjunct(adjunct.plain)):
            return reading
    return None


def before_tail(frame: Frame) -> Reading | None:
    """The clause without what follows a known thing: the "比较多" of "我打乒乓球比较多"."""
    if not frame.marks & {"subject", "habit", "lasting"} or frame.marks & {"brief", "ahead", "done"}:
        return None
    match = frame.core.fits(".+?{familiar}(?P<tail>{afterword})")
    if not match or tags.opens_with_noun(match["tail"]):
        return None
    reading = read_core(replace(frame, core=frame.core[: match.start("tail")]))
    is_safe = reading and all(s.predicate in _WHATEVER_FOLLOWS and s.stance == "holds" for s in reading.statements)
    return reading if is_safe else None
