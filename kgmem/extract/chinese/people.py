"""Reads mentions of people and pets: "我姐姐林晚晴", "我妹的男朋友", "老周", "她"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from kgmem.extract.chinese import tags
from kgmem.extract.chinese.patterns import pattern
from kgmem.extract.chinese.phrase import Phrase
from kgmem.lang.chinese import LANGUAGE as CHINESE
from kgmem.model import Statement
from kgmem.resources import lexicon

_OWNER = (
    "(?P<owner>(?:我们?|俺|咱)(?:家里?)?的?|家里的?|(?=养))?"
    "(?:养(?:了{a_while})?的|(?<=家里)一[只条]|[这那]{classifier})?"
)
_ROLE = "{describing}{0,3}?(?P<role>{role})(?!们)"
_MENTION = "(?:我|(?<=[和跟与给陪带帮]))(?=[们家的]*{describing}{0,3}{role})"
_NAME_ENDS = "(?:$|{predicate_opening}|一起|的|、)"
_FULL_NAME = "{surname}{plain}{1,2}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Person:
    """Someone other than the speaker, or a pet."""

    name: str | None = None
    owner: "Person | str | None" = None
    """Whose relative, friend or pet this is; a string for the speaker."""
    predicate: str = ""
    role: str = ""
    word: str = ""
    """The speaker's word for the role."""
    context: tuple[str, ...] = ()
    """The earlier message that named them, if they are now only "她"."""

    @property
    def key(self) -> str:
        """What stands for them as the subject of a statement."""
        return self.name or f"{self.owner_key}'s {self.role}"

    @property
    def owner_key(self) -> str:
        return self.owner.key if isinstance(self.owner, Person) else self.owner or ""

    @property
    def is_pet(self) -> bool:
        return self.predicate == "has_pet"

    def ties(self) -> list[Statement]:
        """The statements that link them to the speaker. An unnamed friend is not worth one."""
        ties = self.owner.ties() if isinstance(self.owner, Person) else []
        if not self.owner or (self.name is None and self.predicate in ("friend", "colleague", "knows")):
            return ties
        shown = f"{self.word} {self.name}" if self.is_pet and self.name else self.name or self.word
        tie = Statement(
            subject=self.owner_key,
            predicate=self.predicate,
            object=shown,
            qualifier=self.role,
            referent=None if shown == self.key else self.key,
            context=self.context,
        )
        return [*ties, tie]


def in_role(word: Phrase, owner: Person | str) -> Person:
    predicate, role = _roles()[word.plain]
    return Person(owner=owner, predicate=predicate, role=role, word=word.said)


def read_person(phrase: Phrase, speaker: str, known: list[Person]) -> tuple[Person, Phrase] | None:
    """Whom the phrase begins with, and the rest of it. `known` are those mentioned so far, latest last."""
    owner: Person | str = speaker
    if pronoun := phrase.has("^[他她它](?![们汀])的?"):
        antecedent = _antecedent(pronoun[0][0], known)
        if antecedent is None:
            return None
        owner, phrase = antecedent, phrase[pronoun.end() :]
        return _relative(phrase, owner, owned=True) or (owner, phrase)
    if found := _relative(phrase, owner, owned=False):
        return found
    for person in known:
        if person.name and phrase.said.startswith(person.name):
            return Person(name=person.name, predicate=person.predicate), phrase[len(person.name) :]
    if home := phrase.has("^我们?家的?(?={nickname}|{pet_name})"):
        name = _pet_name(phrase[home.end() :])
        return (Person(name=name.said), phrase[home.end() + len(name) :]) if name else None
    name = _leading_name(phrase, expected=False)
    if name is None:
        return None
    person, rest = Person(name=name.said.strip()), phrase[len(name) :].without("^的")
    return _relative(rest, person, owned=True) or (person, rest)


def mentioned(phrase: Phrase, speaker: str) -> Iterator[Person]:
    """The speaker's relatives, friends and pets anywhere in the phrase."""
    for match in pattern(_MENTION).finditer(phrase.plain):
        if found := _relative(phrase[match.start() :], speaker, owned=False):
            yield found[0]


def is_personal_name(phrase: Phrase) -> bool:
    """Whether a phrase that stands where a name may stand is one."""
    if phrase.fits("{not_name}|{place}|{role}|{condition}|{job}|{trait}|{feeling}|{familiar}(?<![a-z])|.色|{place}人"):
        return False
    if phrase.fits("{nickname}") or (phrase.fits("{latin}") and phrase.said.istitle()):
        return True
    return bool(phrase.fits(_FULL_NAME)) and not tags.is_common_word(phrase.plain)


def _relative(phrase: Phrase, owner: Person | str, *, owned: bool) -> tuple[Person, Phrase] | None:
    """`owned` says that the owner has been read, as in the second part of "我妹的男朋友"."""
    match = phrase.has(f"^{_OWNER}{_ROLE}")
    if not match:
        return None
    person, rest = in_role(phrase.group(match, "role"), owner), phrase[match.end() :]
    if not owned and match["owner"] is None:
        # Alone, 妈 or 哥 is a form of address or the start of a word; "小孩都怕黑" is about all children.
        is_general = rest.has("^{generalising}") or (person.is_pet and rest.has("^{of_a_species}"))
        if is_general or (len(person.word) == 1 and not person.is_pet and person.role != "child"):
            return None
    if rest.has("^[家的]|^{kin}") and (further := _relative(rest.without("^家?的?"), person, owned=True)):
        return further
    if name := _pet_name(rest) if person.is_pet else _leading_name(rest, expected=True):
        person, rest = replace(person, name=name.said.strip()), rest[len(name) :]
    return (person, rest.without("^的")) if name or rest.has(f"^{_NAME_ENDS}") else None


def _leading_name(phrase: Phrase, *, expected: bool) -> Phrase | None:
    """The name at the start. Unless a role makes one `expected`, what follows or the tagger must agree."""
    if latin := phrase.has("^ ?[a-z]+(?: [a-z]+)? ?"):
        name, rest = phrase[: latin.end()], phrase[latin.end() :]
        is_likely = rest.has(f"^{_NAME_ENDS}" if expected else "^{personal_predicate}")
        return name if is_likely and is_personal_name(name.without("^ | $")) else None
    # In 陈立新在 the 新 could open a predicate, but is the end of a name; in 张静挑 the 挑 is not.
    lengths = (3, 2, 4) if phrase.has("^..{given}") else (2, 3, 4)
    judge = _follows_a_role if expected else _stands_alone
    return next((phrase[:length] for length in lengths if judge(phrase, length)), None)


def _follows_a_role(phrase: Phrase, length: int) -> bool:
    name, rest = phrase[:length], phrase[length:]
    if len(name) < length or not name.fits(f"{{nickname}}|{_FULL_NAME}"):
        return False
    is_typical = name.fits("{surname}{given}{1,2}")
    # 高考考 and 文化课 begin with an ordinary word, and 小问题 ends in one.
    parts = (name.plain[:2], name.plain[1:]) if name.has("^[小阿]") else (name.plain[:2],)
    is_wordy = length > 2 and not is_typical and any(map(tags.is_common_word, parts))
    if is_wordy and not rest.has("^(?:{personal_predicate}|最)"):
        return False
    if not is_typical and not name.fits("{nickname}"):
        return bool(rest.has("^(?:{sure_predicate}|$)")) and not name.has("{adverb}$|最$") and is_personal_name(name)
    if rest.has("^{sure_predicate}") and not name.fits("{not_name}|{place}|{role}"):
        return True
    return is_personal_name(name) and not tags.word_across(phrase.plain, length)


def _stands_alone(phrase: Phrase, length: int) -> bool:
    name, rest = phrase[:length], phrase[length:]
    if not (name.fits(f"{{nickname}}|{_FULL_NAME}") and rest.has(f"^{_NAME_ENDS}") and is_personal_name(name)):
        return False
    return bool(rest.has("^{personal_predicate}") or name.has("^[小老阿]{surname}")) or tags.is_name(name.plain)


def _pet_name(phrase: Phrase) -> Phrase | None:
    match = phrase.has(f"^(?:{{pet_name}}|{{nickname}}|{{latin}})(?={_NAME_ENDS})")
    # Any two characters may be a pet's name, so what follows them must leave little doubt.
    match = match or phrase.has("^(?!{adverb}){plain}{2}(?={time}|{numeral}岁|{die}了)")
    return phrase.group(match) if match and not phrase.group(match).fits("{not_name}") else None


def _antecedent(pronoun: str, known: list[Person]) -> Person | None:
    other_sex = lexicon("chinese/people")["sexes"].get({"他": "她", "她": "他"}.get(pronoun), "").split()
    fitting = (p for p in reversed(known) if p.role not in other_sex and (p.is_pet or pronoun != "它"))
    return next(fitting, None)


@cache
def _roles() -> dict[str, tuple[str, str]]:
    return {
        word: (predicate, role)
        for predicate, roles in CHINESE.relatives("words").items()
        for role, words in roles.items()
        for word in words
    }
