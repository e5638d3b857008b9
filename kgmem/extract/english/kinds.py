"""The kinds of thing that a noun phrase can name. Each test gives the words to keep, or None."""

from collections.abc import Callable

from kgmem.extract.english.phrases import Phrase
from kgmem.extract.english.substance import EVEN, is_broad, substance
from kgmem.extract.english.vagueness import is_named_in, is_one_case, is_vague
from kgmem.extract.english.vocabulary import cue, entry_ending, word_class
from kgmem.extract.english.words import lower_at, written

Test = Callable[[Phrase], str | None]
_EMPTY = -3.0
"""Saying that one likes a thing is reason enough to keep it, short of these log odds."""
OPEN_KINDS = (
    "any",
    "thing",
    "pursuit",
    "doing",
    "fear",
    "choice",
    "played",
    "pastime_doing",
    "described",
    "outing",
    "possession",
)
"""Kinds that may be an activity, or a noun with words after it."""


def as_kind(phrase: Phrase, kind: str) -> str | None:
    """A kind is one of the tests here, or else a word class."""
    return KINDS[kind](phrase) if kind in KINDS else _of_class(phrase, kind)


def _bare(phrase: Phrase) -> str:
    """The phrase without the modifiers that differ between two mentions of one thing."""
    if phrase.text.lower() in word_class("compound"):
        return phrase.text
    kept = [word for word in phrase.core[:-1] if word.capitalised or not word.among("passing_modifier")]
    return written([*kept, phrase.head])


def _of_class(phrase: Phrase, word_class: str) -> str | None:
    is_disowned = any(word.among("disowning") for word in phrase.core) or phrase.determiner == "no"
    is_empty = _bare(phrase).lower() in ("collection", "group", "game", "industry")
    return _bare(phrase) if phrase.entry(word_class) and not is_disowned and not is_empty else None


def _trait(phrase: Phrase) -> str | None:
    """In "I am sorry, man" the noun is only who is spoken to."""
    is_figure = not phrase.determiner or any(word.among("judging") for word in phrase.core)
    if phrase.determiner == "the" or (is_figure and phrase.head.kind_of("form_of_address")):
        return None
    if phrase.head.lower == "person" and phrase.core[1:] and phrase.core[-2].among("trait"):
        return phrase.core[-2].text
    return _of_class(phrase, "trait")


def _tool(phrase: Phrase) -> str | None:
    """Some programs are named by common words, which are something else in "my words" or "a signal"."""
    is_inflected = phrase.entry("tool") is not None and not phrase.text.lower().endswith(phrase.entry("tool") or "")
    is_counted = phrase.determiner not in ("", "the") and not (phrase.head.could_be_name or phrase.head.unknown)
    return None if is_inflected or is_counted else _of_class(phrase, "tool")


def _thing(phrase: Phrase) -> str | None:
    if is_vague(phrase) or is_one_case(phrase.words):
        return None
    if phrase.words[1:] and not phrase.head.kind_of("medium") and substance(phrase.words, is_action=False) < _EMPTY:
        return None
    # "The band Velmora" is Velmora.
    for at, word in enumerate(phrase.core[:-1]):
        if word.kind_of("medium") and not word.capitalised and all(w.capitalised for w in phrase.core[at + 1 :]):
            return written([*phrase.core[at + 1 :], *phrase.tail])
    # "The" points at something in view, unless a name or the kind of noun makes it unique.
    is_named = is_named_in(phrase.words) or phrase.head.tag.startswith("NNP")
    is_named = is_named or phrase.core[0].among("gazetteer") or any(w.could_be_name for w in phrase.core[:-1])
    if len(phrase.core) == 1 and phrase.head.kind_of("colour_word"):
        return None
    is_plural = phrase.head.tag == "NNS" and phrase.text.endswith("s") and not (phrase.core[1:] or phrase.tail)
    opens_unique = phrase.core[0].kind_of("unique") and phrase.core[0].tag != "JJ"
    is_unique = is_named or is_plural or phrase.entry("unique") or opens_unique
    return phrase.text if "the" not in phrase.determiner.split() or is_unique else None


def _fear(phrase: Phrase) -> str | None:
    """To be afraid of "losing momentum" is a worry of the day."""
    is_worry = phrase.head.tag == "VBG" and bool(phrase.tail) and substance(phrase.words) < EVEN
    return None if is_worry or is_vague(phrase) else phrase.text


def _name(phrase: Phrase) -> str | None:
    words = list(phrase.core)
    if any(word.capitalised for word in words):
        first = next(at for at, word in enumerate(words) if word.capitalised)
        if any(word.tag == "VB" for word in words[:first]):
            return None  # "I went to see Hamlet".
        words = words[first:]
        return written(words) if words[-1].capitalised or words[-1].tag == "CD" or phrase.entry("named_kind") else None
    is_known = phrase.entry("gazetteer") or phrase.entry("company")
    is_bare = phrase.determiner in ("", "the") and all(word.could_be_name for word in words)
    return written(words) if is_known or (is_bare and not phrase.head.kind_of("vague")) else None


def _place(phrase: Phrase) -> str | None:
    is_other = phrase.entry("tool") or phrase.entry("diet") or phrase.entry("language") or phrase.entry("company")
    is_building = not phrase.head.capitalised and (phrase.entry("group") or phrase.entry("workplace"))
    is_other = is_other or (phrase.entry("university") if not phrase.entry("gazetteer") else None)
    is_other = is_other or phrase.entry("firm") or (phrase.entry("pastime") if phrase.text.islower() else None)
    if is_other or is_building or phrase.head.quoted or phrase.determiner not in ("", "the"):
        return None
    return _name(phrase)


def _bare_name(phrase: Phrase) -> str | None:
    """Where nothing but a name can stand, a common word with no article is one: "I live in reading"."""
    is_plain = not phrase.determiner and len(phrase.core) < 4 and phrase.head.tag in ("NN", "NNS", "NNP", "NNPS")
    is_common = phrase.head.kind_of("vague") or phrase.head.kind_of("not_place")
    if phrase.entry("tool") and not (phrase.entry("company") or phrase.entry("gazetteer")):
        return None  # "I live in Excel".
    return _name(phrase) or (phrase.text if is_plain and not is_common else None)


def _job(phrase: Phrase) -> str | None:
    is_counted = any(word.tag == "CD" for word in phrase.core) and "old" not in phrase.text
    is_judged = is_counted or any(word.among("not_job_modifier") for word in phrase.core)
    if (is_judged and phrase.text.lower() not in word_class("job")) or phrase.entry("not_job"):
        return None
    return _of_class(phrase, "job")


def _doer(phrase: Phrase) -> str | None:
    """A noun like "telemarketer", which is a job more often than not."""
    is_other = any(map(phrase.entry, ("not_job", "trait", "enthusiast", "pupil", "vague")))
    is_judged = any(word.among("not_job_modifier") for word in phrase.core)
    return None if is_other or is_judged or phrase.determiner not in ("a", "an") else _of_class(phrase, "doer")


def _medication(phrase: Phrase) -> str | None:
    """The drug alone, since a later "came off it" will not repeat the dose."""
    words = [word for word in phrase.core if not cue("dose").fullmatch(word.lower)]
    for end in range(len(words), 0, -1):
        if entry := entry_ending([word.lower for word in words[:end]], "medication"):
            return written(words[end - len(entry.split()) : end])
    if words and words[-1].kind_of("drug_form"):
        return written(words) if words[1:] and not words[-2].among("judging") else None
    # A bare number is no dose: "on Court 5".
    is_dosed = any(word not in words and word.lower[-1].isalpha() for word in phrase.core)
    is_unheard_of = len(words) == 1 and words[0].unknown and not (words[0].capitalised and phrase.determiner == "the")
    return written(words) if words and (is_dosed or is_unheard_of) else None


def _entry(word_class: str, heads: str = "") -> Test:
    """Takes the entry wherever in the phrase it is: "keto" from "a strict keto diet"."""

    def read(phrase: Phrase) -> str | None:
        is_whole = phrase.entry(word_class) is not None
        words = phrase.core[:-1] if heads and phrase.head.kind_of(heads) and not is_whole else phrase.core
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
        if not phrase.determiner and written(phrase.core).lower() == "home":
            return None  # "I got home".
        is_model = phrase.head.could_be_name or any(character.isdigit() for character in phrase.head.text)
        is_model = is_model and all(word.lower != "'s" for word in phrase.core)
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
    is_other = is_other or (bool(phrase.entry("group")) and not phrase.entry("firm"))
    is_tool = phrase.entry("tool") and not phrase.entry("company")
    return None if is_other or is_tool or phrase.determiner not in ("", "the") else _name(phrase)


def _concrete(phrase: Phrase) -> str | None:
    is_pointed_at = phrase.determiner == "the" and not (is_named_in(phrase.core) or phrase.entry("unique"))
    is_noun = phrase.head.tag.startswith("NN") or phrase.head.dependency == "dobj" or is_named_in(phrase.core)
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
    "fear": _fear,
    "doing": lambda phrase: phrase.text if phrase.tail and phrase.head.tag == "VBG" else None,
    "pastime_doing": lambda phrase: _thing(phrase) if phrase.head.lower.endswith("ing") else None,
    "just_named": lambda phrase: _thing(phrase) if phrase.head.capitalised else None,
    "choice": _choice,
    "noun": _noun,
    "origin": _first_of("bare_name", "setting"),
    "dropped": _dropped,
    "concrete": _concrete,
    "specific": _narrow("concrete"),
    "described": lambda phrase: phrase.text if as_kind(phrase, "specific") else None,
    "outing": lambda phrase: phrase.text if phrase.entry("outing") else None,
    "name": _name,
    "bare_name": _bare_name,
    "place": _place,
    "named_school": _named_school,
    "employer": _employer,
    "named_employer": _named_employer,
    "clear_place": _clear("place"),
    "trait": _trait,
    "tool": _tool,
    "doer": _doer,
    "job": _job,
    "role": _first_of("job", "concrete"),
    "medication": _medication,
    "known_medication": lambda phrase: _medication(phrase) if _names_a_drug(phrase) else None,
    "dose": lambda phrase: phrase.text if cue("dose").fullmatch(phrase.head.lower) else None,
    "allergy": _before("allergy"),
    "allergy_treatment": _before("desensitization", "desensitisation", "immunotherapy", "challenge"),
    "mood": lambda phrase: _entry("mood")(phrase) if phrase.head.tag != "NNS" else None,
    "feeling": _entry("feeling"),
    "diet": _entry("diet", "after_diet"),
    "language": _entry("language", "after_language"),
    "possession": _with_make("possession"),
    "valuable": _with_make("valuable"),
    "branded": lambda phrase: _name(phrase) if phrase.determiner in ("a", "an") and phrase.head.capitalised else None,
    "belonging": _but_not("noun", "pet"),
    "product": _but_not("any_product", "medication", "diet", "gazetteer"),
    "any_product": _first_of("tool", "device", "unquoted_name", "aid"),
    "unquoted_name": lambda phrase: None if phrase.head.quoted else _name(phrase),
    "played": _but_not("any_played", "position", "gazetteer"),
    "any_played": _first_of("game_title", "game", "instrument", "name", "specific"),
    "game_title": lambda phrase: phrase.text if lower_at(phrase.tail, 0) == "of" and not phrase.determiner else None,
}
