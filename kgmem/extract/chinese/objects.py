"""Checks that a phrase is an object of the kind that a rule asks for, and trims it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from kgmem.extract.chinese import tags
from kgmem.extract.chinese.patterns import any_of
from kgmem.extract.chinese.people import is_personal_name
from kgmem.extract.chinese.phrase import Phrase
from kgmem.resources import lexicon

_TAGGED: dict[str, Callable[[Phrase], bool]] = {
    "person": is_personal_name,
    "name": lambda phrase: tags.is_name(phrase.plain),
    "rare": lambda phrase: tags.is_name(phrase.plain) or tags.is_rare_noun(phrase.plain),
    "common": lambda phrase: tags.is_common_noun(phrase.plain),
    "noun": lambda phrase: tags.is_noun(phrase.plain),
    "thing": lambda phrase: tags.is_thing(phrase.plain),
    "label": lambda phrase: tags.is_label(phrase.plain),
    "action": lambda phrase: tags.is_action(phrase.plain),
    "deed": lambda phrase: tags.ends_in_noun(phrase.plain),
    "adjunct": lambda phrase: tags.is_adjunct(phrase.plain),
}


@dataclass(frozen=True, slots=True)
class Object:
    phrase: Phrase
    qualifier: str | None = None
    generic: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Kind:
    """One table of `extractors/chinese/objects.toml`, which explains the fields."""

    name: str
    shape: str = "[^¤]+?"
    listed: bool = False
    trim: str = ""
    known: str = ""
    tagged: str = ""
    reject: str = ""
    qualifiers: dict[str, str] = field(default_factory=dict)
    generic: str = ""
    canonical: dict[str, str] = field(default_factory=dict)

    def read(self, phrase: Phrase) -> list[Object]:
        """The objects that the phrase names; none if it is not of this kind."""
        items = _items(phrase) if self.listed else [phrase]
        objects = [self._object(item) for item in items]
        # What follows a list may be anything, but its first item shows whether it is one.
        return [found for found in objects if found] if objects and objects[0] else []

    def _object(self, item: Phrase) -> Object | None:
        phrase = item.without("^ +| +$")
        trimmed = (phrase.without(self.trim) if self.trim else phrase).without("^ +| +$")
        # The 上 of 上海 is not that of 喜欢上.
        if not (phrase.has("^(?=上){place}") and phrase.plain[1:].startswith(trimmed.plain)):
            phrase = trimmed
        known = phrase.fits(self.known) if self.known else None
        if not (known or self.tagged):
            return None
        # "我妈" is someone in particular.
        is_vague = phrase.without("我(?={kin})").has("{vague}") and not phrase.fits("{familiar}|{place}")
        if not phrase or is_vague or (self.reject and phrase.has(any_of(self.reject))):
            return None
        if known:
            phrase = phrase.group(known, "it") if known.groupdict().get("it") else phrase
        elif not _TAGGED[self.tagged](_taggable(phrase)):
            return None
        wording = next((word for word, source in self.canonical.items() if phrase.has(source)), None)
        return Object(
            Phrase(wording, wording) if wording else phrase,
            qualifier=next((name for name, source in self.qualifiers.items() if item.has(source)), None),
            generic=bool(self.generic and phrase.fits(self.generic)),
        )


@cache
def kind(name: str) -> Kind:
    return Kind(name=name, **lexicon("chinese/objects")[name])


def _items(phrase: Phrase) -> list[Phrase]:
    if phrase.has("{no_list}"):
        return [phrase]
    return phrase.split("{and}|(?<=[房车机脑猫狗])(?=[一两][辆台套部])")


def _taggable(phrase: Phrase) -> Phrase:
    """The phrase with an ordinary noun for each title and time, whose masks the tagger has never seen."""
    if not phrase.has("[□◷]"):
        return phrase
    plain = "作品".join(piece.plain for piece in (phrase + Phrase(" ", " ")).split("{title}|{time}")).strip()
    return Phrase(plain, plain)
