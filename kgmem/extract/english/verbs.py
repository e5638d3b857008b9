"""Reads the chain of auxiliaries and helping verbs that leads from a subject to its main verb."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, cast

from kgmem.extract.english.vocabulary import base_of_irregular
from kgmem.extract.english.words import Word, Words, dictionary, lower_at
from kgmem.resources import lexicon

Mode = Literal["plain", "started", "stopped", "used_to", "intended", "wished", "needed", "unreal"]


@dataclass(frozen=True, slots=True)
class Verb:
    """All that the chain says about its main verb."""

    tense: Literal["present", "past", "perfect"] = "present"
    mode: Mode = "plain"
    progressive: bool = False
    negated: bool = False
    hedged: bool = False


@cache
def _helpers() -> dict[str, list[tuple[list[str], str]]]:
    """By first word and longest first, the words of each helping verb and what it does."""
    table: dict[str, list[tuple[list[str], str]]] = {}
    for effect, entries in lexicon("english/helping_verbs").items():
        for first, *rest in (entry.split("_") for entry in entries.split()):
            table.setdefault(first, []).append((rest, effect))
    return {first: sorted(rows, key=lambda row: -len(row[0])) for first, rows in table.items()}


def read_verb(words: Words, position: int, verb: Verb | None = None) -> tuple[Verb, int]:
    """The chain that starts there and the position of its main verb. `verb` is what a conjunct inherits."""
    tensed, verb = verb is not None, verb or Verb()
    while position < len(words) - 1:
        word, following = words[position], _next_verb(words, position + 1)
        if word.among("negation"):
            verb, position = replace(verb, negated=True), position + 1
            continue
        if word.tag == "RB" and (word.lower.endswith("ly") or word.among("function")):
            position += 1
            continue
        if not tensed:
            verb, tensed = replace(verb, tense="past" if _is_past(word) else "present"), True
        if helper := _helper(words, position):
            if helper[0] == "stopped" and verb.mode in ("intended", "wished", "needed"):
                break  # Whoever wants to quit smoking does not want to smoke.
            verb, position = _helped(verb, helper[0]), helper[1]
        elif word.lower in ("have", "has", "had") and following and _is_participle(following):
            # "Must have taken" and "may have found" are guesses at the past.
            mode = "unreal" if verb.mode in ("needed", "intended") else verb.mode
            verb = verb if word.lower == "had" else replace(verb, tense="perfect", mode=mode)
            position += 1
        elif "be" in word.forms and following and _is_progressive(following):
            verb, position = replace(verb, progressive=True), position + 1
        elif word.lower in ("do", "does", "did") and following and _is_supported(words, position, following):
            position += 1
        elif "be" in word.forms and following and following is not words[position + 1]:
            return replace(verb, negated=True), position
        else:
            break
    return verb, position


def _helped(verb: Verb, effect: str) -> Verb:
    if effect == "continued" and verb.mode in ("intended", "wished", "needed"):
        return replace(verb, mode="unreal")  # To keep going is no new plan.
    if effect in ("transparent", "continued") or verb.mode == "unreal":
        return verb
    if effect == "possible":
        return replace(verb, mode="intended", hedged=True)
    if effect in ("intended", "wished", "needed", "decided"):
        # What was wanted or needed then may not be now; a decision stands.
        if verb.tense == "past" and effect != "decided":
            return replace(verb, mode="unreal")
        effect = "intended" if effect == "decided" else effect
    if verb.mode in ("intended", "wished", "needed", "used_to"):
        return replace(verb, mode="unreal") if effect == "unreal" else verb
    return replace(verb, mode=cast(Mode, effect), progressive=False)


def _helper(words: Words, position: int) -> tuple[str, int] | None:
    for form in sorted(words[position].forms, key=lambda form: (form != words[position].lower, form)):
        for rest, effect in _helpers().get(form, ()):
            fixed = [part for part in rest if part != "ING"]
            start = position + 1 + (bool(fixed) and lower_at(words, position + 1) == "not")
            end = start + len(fixed)
            if end >= len(words) or [word.lower for word in words[start:end]] != fixed or start > position + 1:
                continue
            if _is_progressive(words[end]) if "ING" in rest else _is_infinitive(words[end], bool(rest)):
                return effect, end
    return None


def _is_infinitive(word: Word, after_to: bool) -> bool:
    """Tells "going to swim" from "going to school" and "going to Bath"."""
    if not after_to or word.among("negation"):
        return True
    is_verb = word.lower in dictionary("verb") or word.tag == "VB"
    return is_verb and not (word.capitalised or word.among("destination") or word.among("gazetteer"))


def _next_verb(words: Words, position: int) -> Word | None:
    return next((word for word in words[position:] if not word.among("negation")), None)


def _is_past(word: Word) -> bool:
    if word.lower in base_of_irregular():
        return word.lower not in ("am", "is", "are", "has", "does", "goes", "going", "doing", "being")
    is_inflected = word.lower.endswith("ed") and len(word.lower) > 3 and word.lower not in dictionary("verb")
    return is_inflected or word.among("same_in_past")


def _is_participle(word: Word) -> bool:
    return _is_past(word) or word.lower in ("come", "become", "run", "read") or word.tag == "VBN"


def _is_progressive(word: Word) -> bool:
    is_verb = any(form in dictionary("verb") for form in word.forms - {word.lower})
    return word.lower.endswith("ing") and is_verb and not word.capitalised and word.tag != "JJ"


def _is_supported(words: Words, position: int, following: Word) -> bool:
    """Tells "I do play" from "I do yoga"."""
    return following is not words[position + 1] or following.tag in ("VB", "VBP") or following.among("liking")
