"""Phrases that point back into their conversation, or whose words are known to name nothing in particular."""

from itertools import zip_longest

from kgmem.extract.english.phrases import Phrase
from kgmem.extract.english.substance import EVEN, substance
from kgmem.extract.english.vocabulary import cue, entry_ending, word_class
from kgmem.extract.english.words import Words, base_form, written


def is_vague(phrase: Phrase) -> bool:
    """Whether the phrase would say nothing once out of its conversation."""
    words = phrase.words
    if (
        _points(words)
        or (len(words) == 1 and phrase.head.among("function"))
        or cue("deictic").search(phrase.determiner)
    ):
        return True
    if is_named_in(words):
        # In "love the idea Nate" the name is only who is spoken to.
        return len(words) == 2 and words[0].kind_of("vague") and not words[0].capitalised
    if phrase.core[0].lower == "to" or (phrase.core[0].tag == "VBG" and len(phrase.core) == 1):
        return is_vague_action(words[words[0].lower == "to" :])
    if (words[1:] and phrase.head.kind_of("medium")) or (phrase.tail and phrase.head.kind_of("unique")):
        return False
    if phrase.head.among("unique") or (phrase.head.lower in ("people", "places") and phrase.core[1:]):
        return False
    if phrase.head.kind_of("vague"):
        is_modified = bool(phrase.core[1:]) and all(word.tag != "CD" for word in phrase.core)
        return not is_modified or substance(words, is_action=False) < EVEN  # "Rainy days" says enough.
    return phrase.head.tag in ("RB", "JJR", "JJS", "CD", "PRP", "VBN")


def _points(words: Words) -> bool:
    """Whether they hold a pronoun. "That" before a noun or a verb is none."""
    for at, (word, following) in enumerate(zip_longest(words, words[1:])):
        leads = word.among("demonstrative") and following and not following.among("preposition")
        is_bound = word.lower == "its" and any(earlier.tag == "NN" for earlier in words[:at])
        if word.among("deictic") and not leads and not is_bound:
            return True
    return False


def is_named_in(words: Words) -> bool:
    return any(word.capitalised or cue("decade").fullmatch(word.lower) for word in words)


def is_vague_action(words: Words, *, needs_object: bool = False) -> bool:
    verb, rest = words[0], words[1:]
    if "be" in verb.forms and any(entry_ending([word.lower], "job") or word.kind_of("being") for word in rest):
        return False
    if verb.lower == "be" and 0 < len(rest) < 4 and rest[-1].tag == "JJ" and not _points(rest):
        return substance(words) < EVEN  # "Be debt free", and not "be honest".
    if len(words) == 2 and f"{base_form(verb)} {rest[0].lower}" in word_class("pastime"):
        return False
    # In "the book I read reminds me" the second verb is the book's.
    if verb.kind_of("empty_verb") or _points(rest) or (rest and rest[0].is_finite and rest[1:]):
        return True
    if rest and rest[-1].lower in ("some", "any"):
        return True
    content = [word for word in rest if word.capitalised or not word.among("function")]
    nouns = [word for word in content if word.tag.startswith(("NN", "VBG", "CD")) or word.kind_of("activity_verb")]
    if not nouns and needs_object:
        return verb.kind_of("light_verb") or not verb.kind_of("activity_verb")
    if not nouns:
        return verb.kind_of("light_verb") and not (verb.kind_of("activity_verb") and not rest)
    return not verb.kind_of("pursuit_verb") and all(w.kind_of("vague") and not w.capitalised for w in nouns)


def is_one_case(words: Words) -> bool:
    """Whether an activity leaves its object to the conversation: "watching", "baking this cake"."""
    if words[0].tag not in ("VBG", "TO") or any(word.capitalised for word in words):
        return False
    if len(words) == 1:
        return words[0].kind_of("needs_object")
    return cue("pointing").search(written(words).replace(" that ", " ")) is not None
