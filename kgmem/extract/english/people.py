"""Reads mentions of people and pets: "I", "Odile", "my sister Wren", "her husband's dog"."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from kgmem.extract.english.vocabulary import forms, word_class
from kgmem.extract.english.words import POSSESSIVES, Word, Words, lower_at, written
from kgmem.lang.english import LANGUAGE as ENGLISH

_PRONOUNS = {"he": "male", "him": "male", "his": "male", "she": "female", "her": "female"}
_LONGEST_NAME = 3


class Role(NamedTuple):
    name: str
    """In canonical English: "mother" for "mum"."""
    predicate: str


@dataclass(frozen=True, slots=True)
class Tie:
    """That someone is `owner`'s relative, friend or pet."""

    owner: str
    role: Role
    said: str
    """The speaker's words for the role: "mum", "two cats"."""
    name: str | None = None
    which: str = ""
    """What sets them apart from others in the role: "other", "youngest"."""

    @property
    def referent(self) -> str:
        return self.name or f"{self.owner}'s {f'{self.which} {self.role.name}'.lstrip()}"

    @property
    def object(self) -> str:
        if self.role.predicate == "has_pet":
            return f"{self.said} {self.name or ''}".strip()
        return self.name or self.said


@dataclass(frozen=True, slots=True)
class Person:
    subject: str
    ties: tuple[Tie, ...] = ()
    """The steps that the mention took to reach them."""
    context: tuple[str, ...] = ()
    """Ids of the earlier messages that say who a pronoun is."""

    def could_be(self, gender: str) -> bool:
        other = word_class("female" if gender == "male" else "male")
        if not self.ties:
            return True
        tie = self.ties[-1]
        is_several = tie.name is None and tie.said.endswith("s") and not tie.role.name.endswith("s")
        return not is_several and tie.role.name not in other


Antecedent = Callable[[str], Person | None]
"""Gives the person last spoken of who could have a gender."""


@cache
def _roles() -> dict[str, Role]:
    roles = {kind: Role(kind, "has_pet") for kind in word_class("pet")}
    for predicate, rows in ENGLISH.relatives("words").items():
        for name, others in rows.items():
            roles |= {word.replace("_", " "): Role(name, predicate) for word in [name, *others]}
    return roles


def role_at(words: Words, position: int) -> tuple[Role, int, int] | None:
    """The role named there after any modifiers, where the words for it start, and where they end."""
    for start in range(position, min(position + 4, len(words))):
        for end in (start + 3, start + 2, start + 1):
            if end > len(words):
                continue
            last = words[end - 1].lower
            for form in sorted(forms(last), reverse=True) if last.endswith(("s", "n")) else [last]:
                role = _roles().get(" ".join([*(word.lower for word in words[start : end - 1]), form]))
                if form == "pet" and _is_compound(words, end) and not words[end].kind_of("after_role"):
                    return Role(words[end].lower, "has_pet"), end, end + 1
                if role and not _is_compound(words, end):
                    return _narrowed(words, role, start, end)
        if not (words[start].among("role_modifier") or words[start].tag == "CD" or "-old" in words[start].lower):
            break
    return None


def _narrowed(words: Words, role: Role, start: int, end: int) -> tuple[Role, int, int]:
    """In "baby sister" and "tabby cat" the second word is the role."""
    following = _roles().get(lower_at(words, end).removesuffix("s"))
    if following is None or words[end].capitalised:
        return role, start, end
    return following, start if role.predicate == "has_pet" else end, end + 1


def _is_compound(words: Words, position: int) -> bool:
    """Whether the word before only describes the one here, as in "my dog food"."""
    if position == len(words) or words[position].capitalised or words[position].after_time:
        return False
    word = words[position]
    is_plural = word.tag == "NNS" and words[position - 1].head == word.index and word.dependency in ("dobj", "pobj")
    is_noun = (
        (word.tag == "NN" or is_plural)
        and not word.unknown
        and not word.among("first_name")
        and word.lower not in _roles()
    )
    return word.kind_of("after_role") or (is_noun and not word.among("function") and not word.kind_of("stative"))


def name_at(words: Words, position: int, *, expected: bool = False) -> int:
    """The position after the name that starts there. If one is `expected`, it may be in lower case."""
    end = position
    while end < len(words) and end - position < _LONGEST_NAME and not words[end].after_time:
        word = words[end]
        is_first = end == position and not word.among("function") and word.text.isalpha()
        is_plain = word.among("first_name") or (word.could_be_name and word.unknown)
        if (
            word.among("not_name")
            or word.among("pronoun")
            or not (word.capitalised or (is_first and (expected or is_plain)))
        ):
            break
        end += 1
    return end


def named_after(words: Words, position: int) -> tuple[str | None, int]:
    """The name that follows a role: "Wren", ", Wren," or "called Wren"."""
    start = position + (lower_at(words, position) in (",", "(", "-", ":"))
    announced = lower_at(words, start) in ("named", "called")
    end = name_at(words, start + announced, expected=announced)
    following = words[end] if end < len(words) else None
    is_set_off = start > position and not announced
    # In "I told my sister, Tom agreed" the name is no apposition.
    # Nor is it in "Dad, Tom asked", where Dad is spoken to.
    if end == start + announced or (is_set_off and following and following.is_finite and position not in (2, 3)):
        return None, position
    closes = is_set_off and following and following.lower in (",", ")")
    return written(words[start + announced : end]), end + bool(closes and _goes_on(words, end + 1))


def names_after(words: Words, position: int) -> tuple[list[str | None], int]:
    """The same for a role in the plural: "cats, Miso and Tofu"."""
    name, end = named_after(words, position)
    names: list[str | None] = [name] if name else []
    while names and words[position - 1].tag == "NNS" and lower_at(words, end) in (",", "and"):
        start = end + 1 + (lower_at(words, end + 1) == "and")
        if (after := name_at(words, start, expected=lower_at(words, start - 1) == "and")) == start:
            break
        names, end = [*names, written(words[start:after])], after
    return names, end


def _goes_on(words: Words, position: int) -> bool:
    return position < len(words) and (words[position].is_finite or words[position].lower == "who")


def owner_at(words: Words, position: int, speaker: str, antecedent: Antecedent) -> tuple[Person, int] | None:
    """Reads "my", "her", "Wren's" or "my sister's"."""
    found = person_at(words, position, speaker, antecedent)
    if found and lower_at(words, found[1]) in ("'s", "'"):
        return found[0], found[1] + 1
    owner = _possessor(lower_at(words, position), speaker, antecedent)
    return (owner, position + 1) if owner else None


def person_at(words: Words, position: int, speaker: str, antecedent: Antecedent) -> tuple[Person, int] | None:
    if position >= len(words):
        return None
    word = words[position]
    if word.lower in ("i", "we"):
        return Person(speaker), position + 1
    if word.lower in POSSESSIVES and role_at(words, position + 1):
        owner = _possessor(word.lower, speaker, antecedent)
        return _relative(words, position + 1, replace(owner, ties=())) if owner else None
    if word.lower in _PRONOUNS and word.lower != "his":
        person = antecedent(_PRONOUNS[word.lower])
        return (person, position + 1) if person else None
    is_bare = word.among("bare_role") and word.capitalised
    if is_bare or (
        position == 0 and (word.among("bare_role") or (word.lower in ("new", "the") and _is_spouse_or_new(words)))
    ):
        return _relative(words, position + (word.lower == "the"), Person(speaker))
    end = name_at(words, position)
    if end == position or word.quoted or _is_thing(word):
        return None
    person = Person(written(words[position:end]))
    return (lower_at(words, end) == "'s" and _relative(words, end + 1, person)) or (person, end)


def _is_spouse_or_new(words: Words) -> bool:
    """Whether the sentence opens like "new girlfriend" or "the wife", which are the speaker's."""
    found = role_at(words, 1)
    return found is not None and (words[0].lower == "new" or found[0].predicate == "spouse")


def _is_thing(word: Word) -> bool:
    return not word.among("first_name") and (word.text.isupper() or word.among("known_thing"))


def _possessor(word: str, speaker: str, antecedent: Antecedent) -> Person | None:
    if word in ("my", "our"):
        return Person(speaker)
    return antecedent(_PRONOUNS[word]) if word in ("his", "her") else None


def _relative(words: Words, position: int, owner: Person) -> tuple[Person, int] | None:
    if (found := role_at(words, position)) is None:
        return None
    role, start, end = found
    names, after = names_after(words, end)
    said = role.name if names[1:] else written(words[start:end]).lower()
    which = "" if names else " ".join(word.lower for word in words[position:start] if word.among("singling_out"))
    said = f"{which} {said}".lstrip()
    ties = [Tie(owner.subject, role, said, name, which) for name in names or [None]]
    person = replace(owner, subject=ties[0].referent, ties=(*owner.ties, *ties))
    return (lower_at(words, after) == "'s" and _relative(words, after + 1, person)) or (person, after)
