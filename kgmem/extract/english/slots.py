"""Fills the slots of patterns: reads a phrase, checks that it is of the slot's type, and words the value."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from kgmem.extract.english import people
from kgmem.extract.english.clauses import Clause, Time
from kgmem.extract.english.discourse import Discourse
from kgmem.extract.english.kinds import OPEN_KINDS, as_kind, is_vague_action
from kgmem.extract.english.people import Person, Tie
from kgmem.extract.english.phrases import Phrase, action_end, listed, noun_phrase
from kgmem.extract.english.vocabulary import base_of_irregular, cue, entry_ending
from kgmem.extract.english.words import Word, Words, base_form, dictionary, lower_at, written
from kgmem.time.english.words import NUMBER_WORD, number

_AFTER_ITEM = ("off", "from", "to", "on", "as", "is", "done", "", ".", ",", "!")
_AGES = range(2, 111)


@dataclass(frozen=True, slots=True)
class Value:
    text: str
    person: Person | None = None
    tie: Tie | None = None
    """For a relative or pet. Its owner is left for the clause to say."""
    context: tuple[str, ...] = ()


Filling = Iterator[tuple[list[Value], int]]


@dataclass(frozen=True, slots=True)
class Slots:
    """Fills slots in one clause."""

    discourse: Discourse
    clause: Clause
    retracting: bool
    """A retraction that names nothing does no harm, so its pronouns may reach further back."""

    def __call__(self, slot_type: str, words: Words, position: int) -> Filling:
        if slot_type == "date":
            yield from (([Value(_date(time))], position) for time in self.clause.times[:1])
        elif slot_type == "implied":
            topic = self.discourse.topic
            is_known = topic and (self.retracting or self.discourse.topic_is_near)
            if topic and is_known and (position == len(words) or words[position].is_punctuation):
                yield [Value(topic.text)], position
        elif position >= len(words):
            return
        elif slot_type in ("person", "owner"):
            read = people.person_at if slot_type == "person" else people.owner_at
            if found := read(words, position, self.discourse.speaker, self.discourse.antecedent):
                yield [Value(found[0].subject, person=found[0], context=found[0].context)], found[1]
        elif slot_type in ("patient", "pronoun", "pet", "ex", "relative"):
            yield from self._someone(slot_type, words, position)
        elif slot_type == "listed":
            yield from self._listed(words, position)
        elif slot_type.startswith("before:"):
            yield from self._modifier(slot_type.removeprefix("before:"), words, position)
        elif slot_type in _READERS:
            yield from _READERS[slot_type](words, position)
        else:
            yield from self._phrases(slot_type, words, position)

    def _someone(self, slot_type: str, words: Words, position: int) -> Filling:
        """A person or pet as an object: "me" or "him" for a patient, a former partner, a pet."""
        speaker = self.discourse.speaker
        found = people.person_at(words, position, speaker, self.discourse.antecedent)
        if words[position].lower == "me" and slot_type == "patient":
            found = Person(speaker), position + 1
        if found is None or (slot_type != "patient" and found[0].subject == speaker):
            return
        if slot_type == "relative" and words[position].lower not in ("my", "our"):
            return
        person, end = found
        tie = person.ties[-1] if person.ties else None
        wanted = {"pet": ("has_pet",), "ex": ("partner", "spouse")}.get(slot_type)
        if not (wanted and tie and tie.role.predicate not in wanted):
            name = (tie.name or "") if tie else person.subject
            yield [Value(name, person=person, context=person.context)], end

    def _listed(self, words: Words, position: int) -> Filling:
        """An item of a list or calendar: a quotation, an action, a noun phrase or a pronoun."""
        word = words[position]
        if word.lower in ("that", "it", "this") and lower_at(words, position + 1) in (*_AFTER_ITEM, "task"):
            source = self.discourse if self.discourse.statements else self.discourse.previous
            tasks = [s for s in source.statements if s.predicate in ("todo", "plans", "event")] if source else []
            if source and tasks and (tasks[-1].stance == "holds" or source is self.discourse):
                context = () if source is self.discourse else (source.turn.episode.id,)
                yield [Value(tasks[-1].object, context=context)], position + 1
            return
        if word.quoted:
            yield [Value(word.text)], position + 1
            return
        start = position + word.among("determiner")
        for (value,), end in _rest(words, start) if start < len(words) else ():
            is_gerund = words[start].lower.endswith("ing") and end > start + 1
            text = base_form(words[start]) + value.text.removeprefix(words[start].text) if is_gerund else value.text
            yield [Value(cue("task_wording").sub("", text))], end

    def _modifier(self, kind: str, words: Words, position: int) -> Filling:
        """The start of a compound whose head the pattern spells out: "jazz" in "jazz fan"."""
        for end in range(position + 1, min(position + 4, len(words))):
            if words[end - 1].among("function") or words[end - 1].is_punctuation:
                return
            phrase = Phrase("", words[position:end])
            if not phrase.head.among("role_modifier") and not phrase.head.among("not_job_modifier") or phrase.head.kind_of("pet"):
                yield from [([Value(text)], end)] if (text := as_kind(phrase, kind)) else []

    def _phrases(self, slot_type: str, words: Words, position: int) -> Filling:
        for full in (True, False) if slot_type in OPEN_KINDS else (False,):
            items = listed(words, position, full=full)
            if not full and items and _is_cut_short(items[0], words):
                return
            values = [self._value(slot_type, phrase) for phrase, _ in items]
            for count in range(len(items), 0, -1):
                if found := [value for value in values[:count] if value]:
                    yield found, items[count - 1][1]

    def _value(self, slot_type: str, phrase: Phrase) -> Value | None:
        context: tuple[str, ...] = ()
        if slot_type == "just_named" and not phrase.is_pronoun:
            return None
        if phrase.is_pronoun:
            source: Discourse | None = self.discourse
            is_object = any(word is phrase.head for word in self.clause.predicate)
            if self.retracting and is_object and self.discourse.topic is None and (source := self.discourse.previous):
                context = (source.turn.episode.id,)
            if source is None or source.topic is None or not (self.retracting or source.topic_is_near):
                return None
            phrase = source.topic if slot_type in OPEN_KINDS else replace(source.topic, tail=())
        text = as_kind(phrase, slot_type)
        return Value(text, context=context) if text else None


def _is_cut_short(item: tuple[Phrase, int], words: Words) -> bool:
    """Whoever dislikes "books that preach" does not dislike books."""
    return item[0].head.kind_of("medium") and lower_at(words, item[1]) in ("that", "which", "about", "with")


def _date(time: Time) -> str:
    """The date as it was said, unless that was "today"."""
    day = time.future.start
    is_relative = time.future.precision == "day" and not any(character.isdigit() for character in time.text)
    return f"{day.day} {day:%B}" if is_relative else cue("date_lead").sub("", time.text)


def _action(words: Words, position: int) -> Filling:
    action = words[position : (end := action_end(words, position))]
    is_verb = action[0].tag.startswith("VB") or any(form in dictionary("verb") for form in action[0].forms)
    if is_verb and (action[0].lower in ("be", "have", "do") or not action[0].among("function")) and not is_vague_action(action, needs_object=True):
        yield [Value(written(action))], end


def _task(words: Words, position: int) -> Filling:
    """An action with its verb in the base form, as a to-do list would have it."""
    for (value,), end in _action(words, position):
        verb = words[position]
        yield [Value(base_form(verb) + value.text.removeprefix(verb.text))], end


def _rest(words: Words, position: int) -> Filling:
    """Any words up to the end of the clause, or any fewer."""
    for end in range(action_end(words, position), position, -1):
        if not all(word.among("function") or word.is_punctuation for word in words[position:end]):
            yield [Value(written(words[position:end]))], end


def _age(words: Words, position: int) -> Filling:
    for end in (position + 2, position + 1):
        said = re.fullmatch(rf"(\d+|{NUMBER_WORD})(?:-years?-old|yo|[mf]|st|nd|rd|th)?", written(words[position:end]).lower())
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
        is_word = word.lower in dictionary("adj") or word.lower.endswith(("ing", "ed")) or word.text.isupper()
        if word.among("first_name") or (word.capitalised and not is_word and not word.quoted):
            yield [Value(written(words[position:end]))], end


def _relations(words: Words, position: int) -> Filling:
    """Reads "two cats, Miso and Tofu" or "a son called Idris and a daughter"."""
    values: list[Value] = []
    while found := noun_phrase(words, position):
        phrase, end = found
        start = end - len(phrase.core)
        roles = (people.role_at(words, at) for at in range(start, end))
        if (role := next(filter(None, roles), None)) and not any(w.among("disowning") for w in phrase.core):
            names, after = people.names_after(words, role[2])
            if after >= end:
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


def _famous(words: Words, position: int) -> Filling:
    if words[position].capitalised and (end := people.name_at(words, position)) > position:
        yield [Value(written(words[position:end]))], end


_READERS: dict[str, Callable[[Words, int], Filling]] = {
    "action": _action,
    "task": _task,
    "rest": _rest,
    "age": _age,
    "given_name": _given_name,
    "clear_name": _clear_name,
    "famous": _famous,
    "relation": _relations,
    "category": _category,
    "deed": _verb_of("deed"),
    "pursuing": _pursuing,
    "training": _spelled("training"),
    "height": _spelled("height"),
    "head_of": _spelled("head_of"),
}
