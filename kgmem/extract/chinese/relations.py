"""Clauses that bring in, name or take away a relative, a friend or a pet."""

from dataclasses import replace

from kgmem.extract.chinese.frames import Frame
from kgmem.extract.chinese.objects import kind
from kgmem.extract.chinese.people import Person, in_role, is_personal_name
from kgmem.extract.chinese.phrase import Phrase
from kgmem.model import Statement

_INTRODUCED = (
    "^(?P<count>{count})?(?:(?P<age>{numeral})岁半?大?的|叫(?P<name>{plain}{1,4}|{latin})的|{plain}{2,4}的)?"
    "{describing}*?(?P<role>{role})(?P<rest>.*)"
)


def introduced(frame: Frame) -> list[tuple[Person, Phrase]]:
    """Whom "有个姐姐" or "养了一只猫和一条狗" brings in, each with what the clause goes on to say of them."""
    verb = frame.core.has("^(?:{acquire}|是(?=.{1,4}孩子的[妈爸])|买了(?=.{0,4}{animal}$))")
    if not verb or "ahead" in frame.marks:
        return []
    # One who has just been brought in is not the owner of the next.
    owner = frame.subject if frame.subject and "subject" in frame.marks else frame.speaker
    if frame.core.fits(".{1,2}(?:一儿一女|一双儿女|龙凤胎)"):
        return [(in_role(Phrase(word, word), owner), Phrase()) for word in ("儿子", "女儿")]
    found = []
    for item in frame.core[verb.end() :].split("{and}(?=.{0,4}{role})|(?<=[猫狗])(?=[一两][只条]?[猫狗])"):
        match = item.has(_INTRODUCED)
        if not match:
            break
        person, rest = in_role(item.group(match, "role"), owner), item.group(match, "rest")
        if match["name"]:
            person = replace(person, name=item.group(match, "name").said)
        elif rest and (is_personal_name(rest) or (person.is_pet and rest.fits("{pet_name}"))):
            person, rest = replace(person, name=rest.said), Phrase()
        # "有个男孩" is anyone's, "找了师傅" a hired hand, and "有猫粮" no cat.
        is_stranger = item.has("[男女]孩") and not verb[0].startswith(("生", "添"))
        if is_stranger or (rest and not (match["count"] and rest.has("^{predicate_opening}"))):
            break
        found.append((person, rest))
    return found


def identified(frame: Frame) -> list[Person]:
    """The subject with the name or the role that the clause gives: "我姐叫晚晴", "晚晴是我姐"."""
    person, core = frame.subject, frame.core
    if person is None:
        return []
    if match := core.fits("是我(?:们?家)?的?{describing}*?(?P<role>{role})"):
        return (
            [replace(in_role(core.group(match, "role"), frame.speaker), name=person.name)]
            if person.name
            else []
        )
    match = core.fits(
        "(?:一[只个条]|分别|大的|小的|另一[只个条])?(?:(?:名字|小名|大名|取名|起名)?叫做?|名叫|名字是|(是))(.+)"
    )
    if not match or not person.owner:
        return []
    names = core.group(match, 2).split("{and}|一[只个条]叫")
    if match[1] and not all(map(is_personal_name, names)):
        return []
    return [replace(person, name=found.phrase.said) for name in names for found in kind("name").read(name)]


def departed(frame: Frame) -> list[Statement]:
    """The end of a pet that has died or been given away. A parent who has died is still one's parent."""
    pet = frame.subject
    if (
        pet
        and "done" in frame.marks
        and frame.core.fits(
            "(?:[和跟]我|把我)(?:提了?)?{adverb}?(?:分手?|离婚?|甩)|是我的?前.{1,3}|成了?我?的?前.{1,3}"
        )
    ):
        return [
            Statement(subject=frame.speaker, predicate=tie, object=pet.name or "", stance="ended")
            for tie in ("partner", "spouse")
            if pet.name or tie == pet.predicate
        ]
    if not (
        pet
        and "done" in frame.marks
        and frame.core.fits("(?:被我|我)?{adverb}?(?:{die}|{dispose}|不养|送给.+)了?我?")
    ):
        return []
    if not pet.is_pet and pet.role:
        return []
    return [
        Statement(
            subject=pet.owner_key or frame.speaker,
            predicate="has_pet",
            object=pet.name or "",
            qualifier=pet.role or None,
            stance="ended",
        )
    ]
