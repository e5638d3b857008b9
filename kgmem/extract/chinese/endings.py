"""Retractions that name their object and then say, in any of many ways, that it is over: "公寓终于脱手了".

The object is known by its kind, or because the session has stated it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cache

from kgmem.extract.chinese import tags
from kgmem.extract.chinese.clauses import plain_text
from kgmem.extract.chinese.frames import Frame
from kgmem.extract.chinese.objects import Object, kind
from kgmem.extract.chinese.patterns import any_of, pattern
from kgmem.extract.chinese.phrase import Phrase
from kgmem.extract.chinese.statements import retraction
from kgmem.model import Statement
from kgmem.resources import lexicon

_TAIL = "(?:(?:{perfect}|{particle}|{a_while}|[快大]){0,4}|了[换买改去才].+)$"
# How many clauses before its ending the object may stand.
_REACH = 2
_LONGEST_BRIDGE = 10
_NAMED_IN_FULL = ("takes_medication", "has_condition", "allergic_to")
_DESCRIBED_FREELY = ("plans", "goal", "todo")


@dataclass(frozen=True, slots=True, kw_only=True)
class Ending:
    """One table of `extractors/chinese/endings.toml`, which explains the fields."""

    predicates: list[str]
    things: list[str] = field(default_factory=list)
    says: str = ""
    firmly: str = ""
    alone: str = ""
    needs: str = ""
    unless: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Mention:
    span: tuple[int, int]
    ended: list[Statement]


def ended(frames: Sequence[Frame], stated: Callable[[], list[Statement]]) -> Iterator[tuple[Statement, Frame]]:
    """Each retraction, with the clause that makes it. `stated` gives what the speaker's earlier turns hold."""
    for position, frame in enumerate(frames):
        if "done" not in frame.marks and not frame.clause.phrase.has("再也[不没]|不再|年没"):
            continue
        recent = frames[max(position - _REACH, 0) : position + 1]
        for ending in _endings():
            if _has_happened(ending, recent):
                for statement in _named(ending, recent, stated) or _unnamed(ending, frame, stated):
                    yield statement, frame


def mention(statement: Statement, phrase: Phrase) -> tuple[int, int] | None:
    """Where the phrase names the statement's object, in full or by a part: 王者 for 王者荣耀, 车 for 山地车."""
    name = plain_text(statement.object)
    if statement.predicate == "has_pet":
        name = name.rpartition(" ")[2]
    first, start, size = SequenceMatcher(None, name, phrase.plain, autojunk=False).find_longest_match()
    part = Phrase(name, name)[first : first + size]
    if size < len(name):
        is_head = first + size == len(name) and part.fits("[车房琴球]")
        common = (
            "{undertake}|{chore}"
            if statement.predicate in _DESCRIBED_FREELY
            else "{organisation_suffix}|{school_suffix}"
        )
        is_telling = size > 1 and not part.fits(f"{common}|[a-z0-9 ]{{1,3}}")
        if statement.predicate in _NAMED_IN_FULL or not (is_head or is_telling):
            return None
    return (start, start + size) if size else None


def _has_happened(ending: Ending, recent: Sequence[Frame]) -> bool:
    frame = recent[-1]
    match = frame.clause.phrase.has(_final(ending.says, ending.firmly, ending.alone))
    if not match or not frame.marks.isdisjoint(("hedge", "denial")):
        return False
    if ending.predicates[0] in _DESCRIBED_FREELY:
        return True
    # "今晚篮球不打了" is about tonight alone, and "明天就卖了" is yet to be.
    times = [time for each in recent for time in each.clause.times if time.relation == "at" and not time.recurrence]
    is_for_a_day = match[0][0] in "不没" and any(
        t.precision not in ("year", "month") and t.end > frame.now for t in times
    )
    is_ahead = "future" in frame.marks or any(time.start > frame.now for time in frame.clause.times)
    return not is_for_a_day and not (is_ahead and match[0][0] not in "不再")


def _named(ending: Ending, recent: Sequence[Frame], stated: Callable[[], list[Statement]]) -> list[Statement]:
    *before, frame = recent
    for words, is_firm in (
        (ending.firmly, True),
        (ending.says if frame.marks.isdisjoint(ending.unless) else "", False),
    ):
        if not (match := words and frame.clause.phrase.has(_final(words))):
            continue
        head = frame.clause.phrase[: match.start()]
        for found in _mentions(ending, head, frame, stated):
            if _is_bridge(head[found.span[1] :], is_firm=is_firm):
                return found.ended
        if not _is_bridge(head, is_firm=is_firm) or (frame.subject and "subject" in frame.marks):
            continue
        for earlier in reversed(before):
            phrase = earlier.clause.phrase
            for found in _mentions(ending, phrase, earlier, stated):
                if _is_topic(phrase, found.span):
                    return found.ended
            if not _is_comment(earlier.core):
                break
    return []


def _unnamed(ending: Ending, frame: Frame, stated: Callable[[], list[Statement]]) -> list[Statement]:
    match = ending.alone and frame.clause.phrase.has(_final(ending.alone))
    if not match or not _is_bridge(frame.clause.phrase[: match.start()], is_firm=False):
        return []
    held = _held(ending, frame, stated)
    return [_over(held[0])] if len({statement.object for statement in held}) == 1 else []


def _mentions(
    ending: Ending, phrase: Phrase, frame: Frame, stated: Callable[[], list[Statement]]
) -> Iterator[_Mention]:
    """The objects in the phrase that are the subject's own; first those that the session has stated."""
    found = [_Mention(span, [_over(s)]) for s in _held(ending, frame, stated) if (span := mention(s, phrase))]
    if not ending.needs or ending.needs in frame.marks:
        for thing in map(kind, ending.things):
            for match in pattern(thing.shape).finditer(phrase.plain):
                objects = thing.read(phrase.group(match))
                found += [_Mention(match.span(), _retractions(ending, objects, frame))] if objects else []
    for span in dict.fromkeys(each.span for each in found):
        if _leads_to_own(ending, phrase[: span[0]], frame):
            yield _Mention(span, [statement for each in found if each.span == span for statement in each.ended])


def _leads_to_own(ending: Ending, opening: Phrase, frame: Frame) -> bool:
    """Whether what follows these words is the subject's, and is not merely something that they mean to be rid of."""
    if opening.has("{intention}"):
        return False
    if ending.predicates[0] in _DESCRIBED_FREELY:
        return not opening.has("{stranger}|[没不]")
    if _owner(frame):
        return bool(opening.has("(?:{before_object}|(?:{kin}|[他她])的?)$"))
    if opening.has("{kin}|{stranger}") or not opening.has("{before_object}$"):
        return False
    # In "我们组长从那里离职了" someone else is the subject.
    doer = opening.without("^(?:{self}|{acting_for_one}|{mere_bridge}|把){0,5}")
    return len(doer) < 3 or not tags.opens_with_noun(doer.plain)


def _retractions(ending: Ending, objects: list[Object], frame: Frame) -> list[Statement]:
    subject = _owner(frame) or frame.speaker
    return [retraction(subject, predicate, found) for predicate in ending.predicates for found in objects]


def _held(ending: Ending, frame: Frame, stated: Callable[[], list[Statement]]) -> list[Statement]:
    is_about_a_tie = ending.predicates[0] in ("has_pet", "partner", "friend")
    subject = frame.subject and frame.subject.owner_key if is_about_a_tie else _owner(frame)
    return [s for s in stated() if s.predicate in ending.predicates and s.subject == (subject or frame.speaker)]


def _owner(frame: Frame) -> str | None:
    """Whose things the clause speaks of, if not the speaker's."""
    subject = frame.subject
    if subject is None:
        return None
    owner = subject.owner_key if subject.is_pet else subject.key
    return None if owner == frame.speaker else owner


def _over(statement: Statement) -> Statement:
    return replace(statement, stance="ended", start=None, end=None, due=None, ongoing=False, recurrence=None)


def _is_bridge(between: Phrase, *, is_firm: bool) -> bool:
    """Whether the ending is said of the object before these words, and not of a 手机壳 or of a wish to sell."""
    rest = between.without("^ ?{object_again}?{mere_bridge}{0,6}")
    if not rest or not is_firm:
        return not rest
    if len(rest) > _LONGEST_BRIDGE or rest.has("{unfulfilled}"):
        return False
    # The 伤胃 of "伤胃就停了" is a reason, whatever its tag.
    return not tags.opens_with_noun(rest.plain) or bool(rest.has("^[伤费难贵苦].{0,3}就给?$"))


def _is_topic(phrase: Phrase, span: tuple[int, int]) -> bool:
    """Whether the clause is about the thing, and brings in nothing else that could be what has ended."""
    return _is_comment(phrase[span[1] :].without("^ ?{object_again}?{mere_bridge}{0,6}"))


def _is_comment(phrase: Phrase) -> bool:
    return not phrase or not (phrase.has("^[的里上]|{familiar}|{kin}|[把了].{2}") or tags.opens_with_noun(phrase.plain))


@cache
def _final(*words: str) -> str:
    return any_of(" ".join(words)) + _TAIL


@cache
def _endings() -> list[Ending]:
    return [Ending(**row) for row in lexicon("chinese/endings")["endings"]]
