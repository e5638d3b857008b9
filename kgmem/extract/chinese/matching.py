"""Finds the first rule that fits the core of a clause, in any of the word orders that Chinese allows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from kgmem.extract.chinese import tags
from kgmem.extract.chinese.frames import Frame
from kgmem.extract.chinese.objects import Kind, Object, kind
from kgmem.extract.chinese.phrase import Phrase
from kgmem.extract.chinese.rules import Rule, rules_for
from kgmem.extract.chinese.statements import build_statement
from kgmem.extract.chinese.timing import timed
from kgmem.model import Statement

_OBJECT_FIRST = (
    "把?(?P<object>.*?)(?:的话)?(?P<self>我们?)?(?:{adverb}|被我){0,5}"
    "(?:(?P<verb>{stranded_verb})|(?P<attitude>{stranded_attitude}))"
)
_OBJECT_CLEFT = "(?:[这那]{classifier}?)?(?P<object>.+)是{time}才?(?P<verb>{clefted_verb})"


@dataclass(frozen=True, slots=True)
class Reading:
    statements: list[Statement] = field(default_factory=list)
    last_object: Phrase | None = None
    last_kind: Kind | None = None


def read_core(frame: Frame) -> Reading | None:
    for reordered in _word_orders(frame) if frame.core else ():
        for reading in map(_first_fit, _polarities(reordered)):
            if reading:
                return reading
    return None


def _word_orders(frame: Frame) -> Iterator[Frame]:
    """The clause as said; without its 是 and 的; with its topic for "它"; with a fronted object after its verb."""
    yield frame
    core = frame.core
    yield from _without_copula(frame)
    if core.has("^把?它|它$") and (topic := _antecedent(frame)):
        position = core.plain.index("它")
        core = core[:position] + topic + core[position + 1 :]
        yield replace(frame, core=core)
    match = core.has("(?:{stranded_verb}|{stranded_attitude})$") and core.fits(_OBJECT_FIRST)
    if not match or not (moved := core.group(match, "object").without("{afterthought}$") or _topic(frame)):
        return
    # "麻烦" does not end in the verb 烦, and whatever stood in the clause before need not be what is liked.
    if match["attitude"] and not moved.has("(?:{familiar}|{place}|^[酸甜苦辣咸]的)$"):
        is_short = match["object"] or moved.fits("{plain}{2,6}")
        if not is_short or tags.word_across(core.plain, match.start("attitude")) or not tags.is_noun(moved.plain):
            return
    if match["verb"] and not match["object"] and "done" not in frame.marks:
        return
    # In "年轻人都喜欢" what stands first is the subject.
    has_subject = match["self"] or not match["object"] or not frame.marks.isdisjoint(("subject", "done"))
    if match["verb"] or has_subject or moved.fits("{familiar}"):
        verb = core.group(match, "verb" if match["verb"] else "attitude")
        reordered = replace(frame, core=verb + moved, marks=frame.marks | {"subject"}, times=[*frame.times])
        # "车下个月就卖了" has its date between object and verb.
        if not frame.times and core[match.end("object") :].has("◷"):
            reordered.date(list(frame.clause.times[-1:]))
        yield reordered


def _without_copula(frame: Frame) -> Iterator[Frame]:
    """The plain forms of "是住无锡的", "素食者一个", "2019年进的瑞丰证券" and "车是去年买的"."""
    core, marks = frame.core, frame.marks
    if {"nominal", "subject"} <= marks and core.has("^是[在住用吃学养弹打开会]"):
        yield replace(frame, core=core[1:])
    if "opening" in marks and core.has("..一[个枚名]$"):
        yield replace(frame, core=Phrase("是", "是") + core[:-2], marks=marks | {"subject"})
    if "dated" in marks and "ahead" not in marks:
        clefts = core.has("^是?(?P<verb>{clefted_verb})的(?P<object>.+)"), core.fits(_OBJECT_CLEFT)
        for cleft in filter(None, clefts):
            done = core.group(cleft, "verb") + Phrase("了", "了") + core.group(cleft, "object")
            yield replace(frame, core=done, marks=marks | {"done", "subject", "cleft"})


def _polarities(frame: Frame) -> Iterator[Frame]:
    """The clause as said, for rules that have their own 不; then as the denial of what follows 不 or 没."""
    yield frame
    negation = frame.core.has("^{negation}")
    # "今天不打球了" is about today alone, and "两天没吃了" about a lapse.
    if (
        negation
        and "lapse" not in frame.marks
        and (frame.marks.isdisjoint(("brief", "past", "ahead")) or "passed" in frame.marks)
    ):
        denied = frame.core[len(negation[0].removesuffix("有")) :]
        yield replace(frame, core=denied, marks=frame.marks | {"subject", "denied"})


def _first_fit(frame: Frame) -> Reading | None:
    plain = frame.core.plain
    for rule in rules_for(frozenset(frame.marks - {"filler"})):
        match = rule.regex.fullmatch(plain)
        if not (match and (objects := _objects(rule, match, frame))):
            continue
        statements = [build_statement(predicate, found, rule, match, frame) for predicate, found in objects]
        if frame.marks & {"denied", "denial"}:
            statements = [replace(s, stance="ended") for s in statements if s.stance == "holds"]
        dated = (timed(statement, rule.aspect, frame) for statement in statements)
        last_kind = next((slot.kind for slot in reversed(rule.slots) if slot.predicates), None)
        return Reading([statement for statement in dated if statement], objects[-1][1].phrase, last_kind)
    return None


def _objects(rule: Rule, match: re.Match[str], frame: Frame) -> list[tuple[str, Object]]:
    """Each predicate with its object; nothing if any slot holds the wrong kind of thing."""
    objects: list[tuple[str, Object]] = []
    for predicate, text in rule.fixed.items():
        if not (found := _implied(text, frame)):
            return []
        objects += [(predicate, item) for item in found]
    for slot in rule.slots:
        if not match[slot.group]:
            continue
        found = slot.kind.read(frame.core.group(match, slot.group))
        if not found or (slot.predicates and not all(item.phrase.has(rule.object) for item in found)):
            return []
        if slot.predicates and _breaks_a_word(frame.core, match.start(slot.group), found[0].phrase):
            return []
        objects += [(predicate, item) for item in found for predicate in slot.predicates]
    return objects


def _breaks_a_word(core: Phrase, slot_start: int, found: Phrase) -> bool:
    """Whether the rule's verb is only the start of a word, as 学 is in 学术著作. In 学医 it is a verb."""
    start = core.plain.find(found.plain, slot_start)
    word = tags.word_across(core.plain, start)
    is_compound = word and word[1] == start + len(found)
    return bool(word) and not is_compound and not found.has("^(?:{familiar}|{place}|{job}|{company}|{numeral})")


def _implied(text: str, frame: Frame) -> list[Object]:
    if text.startswith("^"):
        return kind(text[1:]).read(_topic(frame))
    if text == "◷":
        phrase = frame.clause.phrase
        dates = [phrase.group(match) for match in re.finditer("◷+", phrase.plain)]
        # "明天" would soon be wrong.
        return [Object(date) for date in dates[:1] if re.search(r"[^个这本上下]月\w", date.said)]
    return [Object(Phrase(text, text))]


def _antecedent(frame: Frame) -> Phrase:
    """What "它" stands for: a familiar thing, or what was just read, seen or played."""
    before = frame.topic or Phrase()
    if enjoyed := before.fits("(?:通关|[看读听玩追刷][完了过])了?(.{2,12})"):
        return before.group(enjoyed, 1)
    return topic if (topic := _topic(frame)).fits("{plain}{0,4}{familiar}") else Phrase()


def _topic(frame: Frame) -> Phrase:
    """The thing that the clause before named: the "芒果" of "芒果我碰都不能碰"."""
    topic = frame.topic or Phrase()
    found = topic.has("{familiar}")
    # A short phrase that ends in a familiar word is all one name: "索尼相机".
    return topic.group(found) if found and not topic.fits("(?!.{0,3}[吃喝买用打]){plain}{1,4}{familiar}") else topic
