"""Tests for the rules that only repeat a clause's words, and so need evidence that the words say something.

`kinds.is_vague` rejects what is known to be empty. Talk has too many empty phrases to list, so these tests
accept only what is known to be full: a name, a number, a known thing, or a definite undertaking.
"""

from kgmem.extract.english.phrases import Phrase, noun_phrase
from kgmem.extract.english.vocabulary import cue, entry_ending
from kgmem.extract.english.words import Word, Words, lower_at, written


def is_substantial(action: Words) -> bool:
    """Whether a verb phrase is worth keeping as a plan, a goal, a habit or a deed."""
    verb, rest = action[0], action[1:]
    if cue("unspecified").search(written(action)):
        return False
    if verb.dependency == "relcl" and rest and rest[0].among("preposition"):
        return False  # Its object came before it: "the hat I bought for the party".
    if any(word.capitalised or word.tag == "CD" for word in rest):
        return True
    if not any(word.tag.startswith(("NN", "VBG")) for word in rest):
        return verb.kind_of("whole_undertaking") or _names_known_thing(action)
    target = _object(rest)
    if target and is_broad(target.core):
        return False
    is_pointed_at = target is not None and target.determiner == "the"
    return _names_known_thing(rest) or (verb.kind_of("undertaking") and not is_pointed_at)


def is_empty_activity(words: Words) -> bool:
    """Whether a liked activity is a figure of speech, or points at something: "baking this cake"."""
    if words[0].tag not in ("VBG", "TO") or any(word.capitalised for word in words):
        return False
    if len(words) == 1:
        return words[0].kind_of("needs_object")
    verb, *rest = words[words[0].tag == "TO" :]
    target = _object(rest)
    if target and is_broad(target.core) and not verb.kind_of("plain_activity"):
        return True
    said = written(words)
    return bool(cue("unspecified").search(said) or cue("pointing").search(said.replace(" that ", " ")))


def is_broad(noun: Words) -> bool:
    """Whether a noun with its modifiers could be almost anything: "a great film", "new skills"."""
    *modifiers, head = noun
    if any(word.capitalised for word in noun) or any(map(_narrows, modifiers)):
        return False
    return head.kind_of("broad") or entry_ending([head.lower], "broad") is not None


def _narrows(modifier: Word) -> bool:
    return not (modifier.among("judging") or modifier.among("passing_modifier") or modifier.among("function"))


def _object(words: Words) -> Phrase | None:
    """The first noun phrase, unless what follows narrows it down: "a book on bees"."""
    for start in range(len(words)):
        if found := noun_phrase(words, start):
            phrase, end = found
            link = lower_at(words, end)
            is_narrowed = link == "called" or (link in ("about", "on") and phrase.head.kind_of("medium"))
            return None if is_narrowed else phrase
    return None


def _names_known_thing(words: Words) -> bool:
    said = [word.lower for word in words]
    return any(entry_ending(said[:end], name) for end in range(1, len(said) + 1) for name in ("tangible", "job"))
