"""Reads the runs of words that are no plain noun phrase: actions, ages, names and lists of relatives."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from kgmem.extract.english import people
from kgmem.extract.english.people import Person, Tie
from kgmem.extract.english.phrases import action_end, noun_phrase
from kgmem.extract.english.vagueness import is_vague_action
from kgmem.extract.english.vocabulary import cue
from kgmem.extract.english.words import POSSESSIVES, Words, base_form, dictionary, lower_at, written
from kgmem.lang.english.times.words import NUMBER_WORD, number

_AGES = range(2, 111)


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    person: Person | None = None
    tie: Tie | None = None
    """For a relative or pet. Its owner is left for the clause to say."""
    context: tuple[str, ...] = ()


Filling = Iterator[tuple[list[Value], int]]


def _action(words: Words, position: int) -> Filling:
    action = words[position : (end := action_end(words, position))]
    is_verb = action[0].tag.startswith("VB") or any(form in dictionary("verb") for form in action[0].forms)
    if (
        is_verb
        and (action[0].lower in ("be", "have", "do") or not action[0].among("function"))
        and not is_vague_action(action, needs_object=True)
    ):
        yield [Value(written(action))], end


def _task(words: Words, position: int) -> Filling:
    """An action with its verb in the base form, as a to-do list would have it."""
    for (value,), end in _action(words, position):
        verb = words[position]
        yield [Value(base_form(verb) + value.text.removeprefix(verb.text))], end


def _open_verb(words: Words, position: int) -> Filling:
    """The verb of a main clause, if no rule of its own would have to say what it means."""
    verb = words[position]
    is_plain = not any(map(verb.kind_of, ("empty_verb", "light_verb", "stative"))) or verb.kind_of("plain_light_verb")
    is_known = base_form(verb) in dictionary("verb")
    if verb.dependency == "ROOT" and verb.tag in ("VBP", "VBZ") and is_plain and is_known:
        yield [], position + 1


def any_words(words: Words, position: int) -> Filling:
    """Any words up to the end of the clause, or any fewer."""
    for end in range(action_end(words, position), position, -1):
        if not all(word.among("function") or word.is_punctuation for word in words[position:end]):
            yield [Value(written(words[position:end]))], end


def _age(words: Words, position: int) -> Filling:
    for end in (position + 2, position + 1):
        said = re.fullmatch(
            rf"(\d+|{NUMBER_WORD})(?:-years?-old|yo|[mf]|st|nd|rd|th)?", written(words[position:end]).lower()
        )
        if said and number(said[1]) in _AGES and end <= len(words):
            yield [Value(str(int(number(said[1]))))], end


def _given_name(words: Words, position: int) -> Filling:
    """A name where one is announced, and so in any case."""
    if (end := people.name_at(words, position, expected=True)) > position:
        yield [Value(written(words[position:end]))], end


def _clear_name(words: Words, position: int) -> Filling:
    """A name that shows itself to be a person's."""
    end = people.name_at(words, position)
    word = words[position]
    if end > position and not word.kind_of("known_thing") and lower_at(words, end) != "'s":
        is_adjective = word.lower in dictionary("adj") and (word.tag != "NNP" or word.among("describing"))
        is_word = is_adjective or word.lower.endswith(("ing", "ed")) or word.text.isupper()
        if position == 0 and lower_at(words, end) == "here":  # "Chaos here" has a capital like any other opening.
            is_word = is_word or any(word.lower in dictionary(kind) for kind in ("noun", "adj"))
        if word.among("first_name") or (word.capitalised and not is_word and not word.quoted):
            yield [Value(written(words[position:end]))], end


def _relations(words: Words, position: int) -> Filling:
    """Reads "two cats, Miso and Tofu" or "a son called Idris and a daughter"."""
    values: list[Value] = []
    while found := noun_phrase(words, position):
        phrase, end = found
        if phrase.determiner in POSSESSIVES and not any(word.kind_of("pet") for word in phrase.core):
            break  # A mention says whose they are: "she lives with my sister".
        start = end - len(phrase.core)
        roles = (people.role_at(words, at) for at in range(start, end))
        if (role := next(filter(None, roles), None)) and not any(w.among("disowning") for w in phrase.core):
            names, after = people.names_after(words, role[2])
            if after >= end and not (role[0].predicate == "child" and cue("not_own").match(written(words[end:]))):
                counted = [word for word in words[start : role[1]] if word.tag == "CD" and len(names) < 2]
                said = written([*counted[:1], *words[role[1] : role[2]]]).lower()
                is_plural = len(names) > 1 or (bool(counted) and not said.endswith("s"))
                said = role[0].name if is_plural and names else said
                values += [Value(said, tie=Tie("", role[0], said, name)) for name in names or [None]]
                end = after
                yield from [(values, end)] if lower_at(words, end) not in (",", "and") else []
        if lower_at(words, end) not in (",", "and"):
            break
        position = end + 1 + (lower_at(words, end + 1) == "and")
    if values:
        yield values, position


def _verb_of(word_class: str) -> Callable[[Words, int], Filling]:
    """Reads an action whose verb is of the class."""

    def read(words: Words, position: int) -> Filling:
        if words[position].kind_of(word_class):
            yield from ((value, end) for value, end in _action(words, position) if end > position + 1)

    return read


def _pursuing(words: Words, position: int) -> Filling:
    """A verb that names a pursuit all by itself: "I knit"."""
    if words[position].kind_of("pursuit_verb"):
        yield [Value(words[position].text)], position + 1


def _spelled(cue_name: str) -> Callable[[Words, int], Filling]:
    """Reads what a cue describes."""

    def read(words: Words, position: int) -> Filling:
        if found := cue(cue_name).match(written(words[position : action_end(words, position)])):
            yield [Value(found.group())], position + len(found.group().split())

    return read


def _category(words: Words, position: int) -> Filling:
    """What someone has a favourite of: "band", "kind of music"."""
    start = position + 2 * (lower_at(words, position + 1) == "of")
    for end in range(min(start + 3, len(words)), start, -1):
        if not any(word.among("function") or word.is_punctuation for word in words[start:end]):
            yield [Value(written(words[start:end]))], end


READERS: dict[str, Callable[[Words, int], Filling]] = {
    "action": _action,
    "task": _task,
    "open_verb": _open_verb,
    "rest": any_words,
    "age": _age,
    "given_name": _given_name,
    "clear_name": _clear_name,
    "relation": _relations,
    "category": _category,
    "round": _verb_of("routine_verb"),
    "act": _verb_of("deed"),
    "pursuing": _pursuing,
    "training": _spelled("training"),
    "remedy": _spelled("remedy"),
    "height": _spelled("height"),
    "head_of": _spelled("head_of"),
}
