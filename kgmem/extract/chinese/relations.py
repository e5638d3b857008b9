"""Clauses that bring in, name or take away a relative, a friend or a pet."""

from dataclasses import replace

from kgmem.extract.chinese.frames import Frame
from kgmem.extract.chinese.objects import kind
from kgmem.extract.chinese.people import Person, in_role, is_personal_name
from kgmem.extract.chinese.phrase import Phrase
from kgmem.model import Statement

_BETWEEN_NEWCOMERS = "{and}(?=.{0,4}{role})|(?<=[猫狗])(?=[一两][只条]?[猫狗])"


def introduced(frame: Frame) -> list[tuple[Person, Phrase]]:
    """Whom "有个姐姐" or "养了一只猫和一条狗" brings in, each with what the clause goes on to say of them."""
    verb = frame.core.has("^{acquire}")
    if not verb or "ahead" in frame.marks or (frame.core.has("^是.?个.{2}$") and "subject" in frame.marks):
        return []
    # One who has just been brought in is not the owner of the next.
    owner = frame.subject if frame.subject and "another" in frame.marks else frame.speaker
    listed = frame.core[verb.end() :].without("的铲屎官$")
    if listed.fits("{son_and_daughter}"):
        return [(in_role(Phrase(word, word), owner), Phrase()) for word in ("儿子", "女儿")]
    # Unless it was born to them, a 男孩 is anyone's.
    if listed.has("[男女]孩") and not frame.core.has("^[生添]"):
        return []
    return [found for item in listed.split(_BETWEEN_NEWCOMERS) if (found := _newcomer(item, owner))]


def identified(frame: Frame) -> list[Person]:
    """The subject with the name or the role that the clause gives: "我姐叫晚晴", "晚晴是我姐"."""
    person, core = frame.subject, frame.core
    if person is None:
        return []
    if person.name and (match := core.fits("是我(?:们?家)?的?{describing}{0,3}?(?P<role>{role})")):
        return [replace(in_role(core.group(match, "role"), frame.speaker), name=person.name)]
    match = core.fits("(?:{is_called}|(?P<copula>是|换成了?))(?P<names>.+)")
    if not match or not person.owner:
        return []
    names = core.group(match, "names").split("{and}|另?一[只个条]叫")
    if match["copula"] and (person.name or not all(map(is_personal_name, names))):
        return []
    return [replace(person, name=found.phrase.said) for name in names for found in kind("name").read(name)]


def departed(frame: Frame) -> list[Statement]:
    """The end of a couple, or of keeping a pet. A parent who has died is still one's parent."""
    person = frame.subject
    if person is None or "done" not in frame.marks:
        return []
    if frame.core.fits("{leaves_me}"):
        ties = [tie for tie in ("partner", "spouse") if person.name or tie == person.predicate]
    else:
        ties = ["has_pet"] if frame.core.fits("{is_gone}") and (person.is_pet or not person.role) else []
    owner, name = person.owner_key or frame.speaker, person.name or ""
    return [
        Statement(subject=owner, predicate=tie, object=name, qualifier=person.role or None, stance="ended")
        for tie in ties
    ]


def _newcomer(item: Phrase, owner: Person | str) -> tuple[Person, Phrase] | None:
    match = item.fits("{newcomer}")
    if not match:
        return None
    person, rest = in_role(item.group(match, "role"), owner), item.group(match, "rest")
    if match["name"]:
        return replace(person, name=item.group(match, "name").said), rest
    if is_personal_name(rest) or (person.is_pet and rest.fits("{pet_name}")):
        return replace(person, name=rest.said), Phrase()
    # "有猫粮" brings in no cat.
    return (person, rest) if not rest or (match["count"] and rest.has("^{predicate_opening}")) else None
