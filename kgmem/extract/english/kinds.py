"""The kinds of thing that a noun phrase can name. Each test gives the words to keep, or None."""

from collections.abc import Callable
from itertools import zip_longest

from kgmem.extract.english.phrases import Phrase
from kgmem.extract.english.substance import is_broad, is_empty_activity
from kgmem.extract.english.vocabulary import cue, entry_ending, word_class
from kgmem.extract.english.words import Words, base_form, written

Test = Callable[[Phrase], str | None]
OPEN_KINDS = ("any", "thing", "pursuit", "doing", "fear", "choice", "outing", "possession")
"""Kinds that may be an activity, or a noun with words after it."""


def as_kind(phrase: Phrase, kind: str) -> str | None:
    """A kind is one of the tests here, or else a word class."""
    return KINDS[kind](phrase) if kind in KINDS else _of_class(phrase, kind)


def is_vague(phrase: Phrase) -> bool:
    """Whether the phrase would say nothing once out of its conversation."""
    words = [*phrase.core, *phrase.tail]
    if (
        _points(words)
        or (len(words) == 1 and phrase.head.among("function"))
        or cue("deictic").search(phrase.determiner)
    ):
        return True
    if _is_named(words):
        # In "love the idea Nate" the name is only who is spoken to.
        return len(words) == 2 and words[0].kind_of("vague") and not words[0].capitalised
    if phrase.core[0].lower == "to" or (phrase.core[0].tag == "VBG" and len(phrase.core) == 1):
        return is_vague_action(words[words[0].lower == "to" :])
    if (words[1:] and phrase.head.kind_of("medium")) or (phrase.tail and phrase.head.kind_of("unique")):
        return False
    if phrase.head.among("unique") or (phrase.head.lower in ("people", "places") and phrase.core[1:]):
        return False
    return phrase.head.kind_of("vague") or phrase.head.tag in ("RB", "JJR", "JJS", "CD", "PRP", "VBN")


def _points(words: Words) -> bool:
    """Whether they hold a pronoun. "That" before a noun or a verb is none."""
    for word, following in zip_longest(words, words[1:]):
        leads = word.among("demonstrative") and following and not following.among("preposition")
        if word.among("deictic") and not leads:
            return True
    return False


def _is_named(words: Words) -> bool:
    return any(word.capitalised or cue("decade").fullmatch(word.lower) for word in words)


def is_vague_action(words: Words, *, needs_object: bool = False) -> bool:
    verb, rest = words[0], words[1:]
    if "be" in verb.forms and any(entry_ending([word.lower], "job") or word.kind_of("being") for word in rest):
        return False
    if len(words) == 2 and f"{base_form(verb)} {rest[0].lower}" in word_class("pastime"):
        return False
    # In "the book I read reminds me" the second verb is the book's.
    if verb.kind_of("empty_verb") or _points(rest) or (rest and rest[0].is_finite and rest[1:]):
        return True
    content = [word for word in rest if word.capitalised or not word.among("function")]
    nouns = [word for word in content if word.tag.startswith(("NN", "VBG", "CD"))]
    if not nouns and needs_object:
        return verb.kind_of("light_verb") or not verb.kind_of("activity_verb")
    if not nouns:
        return verb.kind_of("light_verb") and not (verb.kind_of("activity_verb") and not rest)
    return all(word.kind_of("vague") and not word.capitalised for word in nouns)


def _bare(phrase: Phrase) -> str:
    """The phrase without the modifiers that differ between two mentions of one thing."""
    kept = [word for word in phrase.core[:-1] if word.capitalised or not word.among("passing_modifier")]
    return written([*kept, phrase.head])


def _of_class(phrase: Phrase, word_class: str) -> str | None:
    is_disowned = any(word.among("disowning") for word in phrase.core) or phrase.determiner == "no"
    is_empty = _bare(phrase).lower() in ("collection", "group", "game", "industry") or (
        phrase.determiner,
        word_class,
    ) == ("the", "trait")
    return _bare(phrase) if phrase.entry(word_class) and not is_disowned and not is_empty else None


def _thing(phrase: Phrase) -> str | None:
    if is_vague(phrase) or is_empty_activity([*phrase.core, *phrase.tail]):
        return None
    # "The band Velmora" is Velmora.
    for at, word in enumerate(phrase.core[:-1]):
        if word.kind_of("medium") and not word.capitalised and all(w.capitalised for w in phrase.core[at + 1 :]):
            return written([*phrase.core[at + 1 :], *phrase.tail])
    # "The" points at something in view, unless a name or the kind of noun makes it unique.
    is_named = _is_named([*phrase.core, *phrase.tail]) or phrase.head.tag.startswith("NNP")
    is_named = is_named or phrase.core[0].among("gazetteer")
    if len(phrase.core) == 1 and phrase.head.kind_of("colour_word"):
        return None
    is_plural = phrase.head.tag == "NNS" and phrase.text.endswith("s") and not (phrase.core[1:] or phrase.tail)
    opens_unique = phrase.core[0].kind_of("unique") and phrase.core[0].tag != "JJ"
    is_unique = is_named or is_plural or phrase.entry("unique") or opens_unique
    return phrase.text if "the" not in phrase.determiner.split() or is_unique else None


def _name(phrase: Phrase) -> str | None:
    words = list(phrase.core)
    if any(word.capitalised for word in words):
        words = words[next(at for at, word in enumerate(words) if word.capitalised) :]
        return written(words) if words[-1].capitalised or words[-1].tag == "CD" or phrase.entry("named_kind") else None
    is_known = phrase.entry("gazetteer") or phrase.entry("company")
    is_bare = phrase.determiner in ("", "the") and all(word.could_be_name for word in words)
    return written(words) if is_known or (is_bare and not phrase.head.kind_of("vague")) else None


def _place(phrase: Phrase) -> str | None:
    is_other = phrase.entry("tool") or phrase.entry("diet") or phrase.entry("language") or phrase.entry("company")
    is_building = not phrase.head.capitalised and (phrase.entry("group") or phrase.entry("workplace"))
    is_other = is_other or phrase.entry("firm") or (phrase.entry("pastime") if phrase.text.islower() else None)
    if is_other or is_building or phrase.head.quoted or phrase.determiner not in ("", "the"):
        return None
    return _name(phrase)


def _bare_name(phrase: Phrase) -> str | None:
    """Where nothing but a name can stand, a common word with no article is one: "I live in reading"."""
    is_plain = not phrase.determiner and len(phrase.core) < 4 and phrase.head.tag in ("NN", "NNS", "NNP", "NNPS")
    is_common = phrase.head.kind_of("vague") or phrase.head.kind_of("not_place")
    return _name(phrase) or (phrase.text if is_plain and not is_common else None)


def _job(phrase: Phrase) -> str | None:
    if any(word.among("not_job_modifier") for word in phrase.core) or phrase.entry("not_job"):
        return None
    return _of_class(phrase, "job")


def _doer(phrase: Phrase) -> str | None:
    """A noun like "telemarketer", which is a job more often than not."""
    is_other = phrase.head.kind_of("not_job") or any(map(phrase.entry, ("trait", "enthusiast", "pupil", "vague")))
    is_judged = any(word.among("not_job_modifier") for word in phrase.core)
    return None if is_other or is_judged or phrase.determiner not in ("a", "an") else _of_class(phrase, "doer")


def _medication(phrase: Phrase) -> str | None:
    """The drug alone, since a later "came off it" will not repeat the dose."""
    words = [word for word in phrase.core if not cue("dose").fullmatch(word.lower)]
    for end in range(len(words), 0, -1):
        if entry := entry_ending([word.lower for word in words[:end]], "medication"):
            return written(words[end - len(entry.split()) : end])
    if len(words) > 1 and words[-1].kind_of("drug_form"):
        return written(words)
    # A bare number is no dose: "on Court 5".
    is_dosed = any(word not in words and word.lower[-1].isalpha() for word in phrase.core)
    return written(words) if words and (is_dosed or (len(words) == 1 and words[0].unknown)) else None


def _entry(word_class: str) -> Test:
    """Takes the entry wherever in the phrase it is: "keto" from "a strict keto diet"."""

    def read(phrase: Phrase) -> str | None:
        words = phrase.core[:-1] if phrase.head.kind_of(f"after_{word_class}") else phrase.core
        entry = entry_ending([word.lower for word in words], word_class)
        is_disowned = any(word.among("disowning") for word in words)
        return written(words[-len(entry.split()) :]) if entry and not is_disowned else None

    return read


def _noun(phrase: Phrase) -> str | None:
    return None if is_vague(phrase) else _bare(phrase)


def _first_of(*kinds: str) -> Test:
    return lambda phrase: next(filter(None, (as_kind(phrase, kind) for kind in kinds)), None)


def _clear(kind: str) -> Test:
    """For rules that guess: an unknown word in lower case is slang more often than a name."""
    return lambda phrase: as_kind(phrase, kind) if phrase.head.capitalised or phrase.entry("known_thing") else None


def _but_not(kind: str, *word_classes: str) -> Test:
    return lambda phrase: None if any(map(phrase.entry, word_classes)) else as_kind(phrase, kind)


def _narrow(kind: str) -> Test:
    return lambda phrase: None if is_broad(phrase.core) else as_kind(phrase, kind)


def _before(*heads: str) -> Test:
    """Takes "peanut" from "a severe peanut allergy"."""

    def read(phrase: Phrase) -> str | None:
        end = next((at for at, word in enumerate(phrase.core) if not word.forms.isdisjoint(heads)), 0)
        named = [word for word in phrase.core[:end] if not word.among("passing_modifier")]
        is_general = not named or named[-1].lower in ("food", "seasonal", "known", "other", "many")
        return None if is_general or phrase.determiner == "no" else written(named)

    return read


def _with_make(kind: str) -> Test:
    """Also takes a phrase that ends in a model's name: "a Subaru Forester", "a Pixel 8"."""

    def read(phrase: Phrase) -> str | None:
        is_model = phrase.head.could_be_name or any(character.isdigit() for character in phrase.head.text)
        has_make = is_model and any(word.kind_of("vehicle") or word.kind_of("device") for word in phrase.core)
        if phrase.tail and phrase.head.lower in ("collection", "pair", "set"):
            return phrase.text
        return _bare(phrase) if has_make else _of_class(phrase, kind)

    return read


def _named_school(phrase: Phrase) -> str | None:
    is_named = any(word.could_be_name or word.among("university") for word in phrase.core)
    return phrase.text if is_named and any(word.among("school") for word in phrase.core) else None


def _employer(phrase: Phrase) -> str | None:
    if _bare(phrase).lower() in word_class("any_workplace"):
        return None
    is_some_firm = phrase.determiner in ("a", "an") and not phrase.head.kind_of("not_workplace")
    return _name(phrase) or _of_class(phrase, "workplace") or (_noun if is_some_firm else _bare_name)(phrase)


def _named_employer(phrase: Phrase) -> str | None:
    is_other = any(map(phrase.entry, ("gazetteer", "first_name", "medication", "diet", "language")))
    is_other = is_other or (bool(phrase.entry("group")) and phrase.head.text != "Group")
    is_tool = phrase.entry("tool") and not phrase.entry("company")
    return None if is_other or is_tool or phrase.determiner not in ("", "the") else _name(phrase)


def _concrete(phrase: Phrase) -> str | None:
    is_pointed_at = phrase.determiner == "the" and not any(word.capitalised for word in phrase.core)
    is_noun = phrase.head.tag.startswith("NN") or _is_named(phrase.core)
    return _noun(phrase) if is_noun and not is_pointed_at else None


def _dropped(phrase: Phrase) -> str | None:
    """What was given up, without the word that only says what kind of thing it was: "the Crete trip"."""
    words = phrase.core[:-1] if len(phrase.core) > 1 and phrase.head.kind_of("wrapper") else phrase.core
    return _noun(Phrase("", words))


def _choice(phrase: Phrase) -> str | None:
    return None if phrase.core[0].among("deictic") or cue("deictic").search(phrase.determiner) else phrase.text


def _names_a_drug(phrase: Phrase) -> bool:
    return any(entry_ending([word.lower], "medication") or word.kind_of("drug_form") for word in phrase.core)


KINDS: dict[str, Test] = {
    "any": lambda phrase: phrase.text if phrase.tail else _bare(phrase),
    "thing": _thing,
    "pursuit": lambda phrase: None if phrase.determiner or phrase.core[0].lower == "to" else _thing(phrase),
    "fear": lambda phrase: None if is_vague(phrase) else phrase.text,
    "doing": lambda phrase: phrase.text if phrase.tail and phrase.head.tag == "VBG" else None,
    "just_named": lambda phrase: _thing(phrase) if phrase.head.capitalised else None,
    "choice": _choice,
    "noun": _noun,
    "origin": _first_of("bare_name", "setting"),
    "dropped": _dropped,
    "concrete": _concrete,
    "specific": _narrow("concrete"),
    "specific_noun": _narrow("noun"),
    "outing": lambda phrase: phrase.text if phrase.entry("outing") else None,
    "title": lambda phrase: phrase.text if phrase.head.quoted else None,
    "name": _name,
    "bare_name": _bare_name,
    "place": _place,
    "named_school": _named_school,
    "employer": _employer,
    "named_employer": _named_employer,
    "clear_place": _clear("place"),
    "clear_employer": _clear("named_employer"),
    "animal": lambda phrase: phrase.entry("pet") if phrase.determiner == "the" else None,
    "named_firm": lambda phrase: _name(phrase) if phrase.entry("firm") or phrase.entry("company") else None,
    "doer": _doer,
    "job": _job,
    "role": _first_of("job", "concrete"),
    "membership": _first_of("group", "name"),
    "medication": _medication,
    "known_medication": lambda phrase: _medication(phrase) if _names_a_drug(phrase) else None,
    "dose": lambda phrase: phrase.text if cue("dose").fullmatch(phrase.head.lower) else None,
    "allergy": _before("allergy"),
    "allergy_treatment": _before("desensitization", "desensitisation", "immunotherapy", "challenge"),
    "condition_free": lambda phrase: (
        phrase.text[:-5] if phrase.text.lower().endswith(("-free", " free")) and not phrase.entry("diet") else None
    ),
    "diet": _entry("diet"),
    "language": _entry("language"),
    "possession": _with_make("possession"),
    "valuable": _with_make("valuable"),
    "branded": lambda phrase: _name(phrase) if phrase.determiner in ("a", "an") and phrase.head.capitalised else None,
    "belonging": _but_not("noun", "pet"),
    "ride": _first_of("valuable", "name", "some_make"),
    "some_make": lambda phrase: _bare(phrase) if phrase.core[0].among("vehicle") else None,
    "product": _but_not("any_product", "medication", "diet", "gazetteer"),
    "any_product": _first_of("tool", "device", "name"),
    "played": _first_of("game", "instrument", "name", "specific"),
}
