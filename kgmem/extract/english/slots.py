"""Fills the slots of patterns: reads a phrase, checks that it is of the slot's type, and words the value."""

from dataclasses import dataclass, replace

from kgmem.extract.english.clauses import Clause, Time
from kgmem.extract.english.discourse import Discourse
from kgmem.extract.english.kinds import OPEN_KINDS, as_kind
from kgmem.extract.english.people import Person
from kgmem.extract.english.phrases import Phrase, action_end, listed
from kgmem.extract.english.runs import READERS, Filling, Value, any_words
from kgmem.extract.english.substance import CLEAR, EVEN, LIKELY, POSSIBLE, substance
from kgmem.extract.english.vocabulary import cue
from kgmem.extract.english.words import Words, base_form, lower_at, written

_SOMEONE = ("patient", "pronoun", "pet", "ex", "relative")
_VETTED = {
    "undertaking": ("action", LIKELY),
    "project": ("task", LIKELY),
    "routine": ("round", LIKELY),
    "deed": ("act", LIKELY),
    "errand": ("task", POSSIBLE),
}
"""For a slot that only repeats an action: how it is read, and the log odds of substance that it needs."""
_AHEAD = {"plain": EVEN, "telling": CLEAR}
"""These take no words, and only vet the action that starts there."""
_TERSE_ALLOWANCE = 1.5
OWN_TYPES = ("date", "person", "owner", "listed", *_SOMEONE, *_VETTED, *_AHEAD)
"""The slot types that need the clause or the discourse."""
_TASTED = ("thing", "pursuit", "fear")
_AFTER_ITEM = ("off", "from", "to", "on", "as", "is", "done", "", ".", ",", "!")


@dataclass(frozen=True, slots=True)
class Slots:
    """Fills slots in one clause."""

    discourse: Discourse
    clause: Clause
    retracting: bool
    """A retraction that names nothing does no harm, so its pronouns may reach further back."""
    anywhere: bool = False
    """The pattern does not start at a person's verb."""

    def __call__(self, slot_type: str, words: Words, position: int) -> Filling:
        if slot_type == "date":
            is_past = self.clause.verb.tense == "past"
            yield from (([Value(_date(time, is_past))], position) for time in self.clause.times[:1])
        elif position >= len(words):
            return
        elif slot_type in ("person", "owner"):
            read = self.discourse.person_at if slot_type == "person" else self.discourse.owner_at
            if found := read(words, position):
                yield [Value(found[0].subject, person=found[0], context=found[0].context)], found[1]
        elif slot_type in _SOMEONE:
            yield from self._someone(slot_type, words, position)
        elif slot_type == "listed":
            yield from self._listed(words, position)
        elif slot_type.startswith("before:"):
            yield from self._modifier(slot_type.removeprefix("before:"), words, position)
        elif slot_type in _VETTED:
            reader, least = _VETTED[slot_type]
            read_as = READERS[reader](words, position)
            yield from ((values, end) for values, end in read_as if self._has_substance(words[position:end], least))
        elif slot_type in _AHEAD:
            if self._has_substance(words[position : action_end(words, position)], _AHEAD[slot_type]):
                yield [], position
        elif slot_type in READERS:
            yield from READERS[slot_type](words, position)
        else:
            yield from self._phrases(slot_type, words, position)

    def _has_substance(self, action: Words, least: float) -> bool:
        """Whoever sends one short sentence means it to say something, so it is judged more kindly."""
        verb, *rest = action
        if verb.dependency == "relcl" and rest and rest[0].among("preposition"):
            return False  # Its object came before it: "the hat I bought for the party".
        if self.clause.verb.tense != "past" and cue("terse").match(self.discourse.turn.episode.text):
            return verb.kind_of("pursuit_verb") or substance(action) >= least - _TERSE_ALLOWANCE
        return substance(action) >= least

    def _someone(self, slot_type: str, words: Words, position: int) -> Filling:
        """A person or pet as an object: "me" or "him" for a patient, a former partner, a pet."""
        speaker = self.discourse.speaker
        found = self.discourse.person_at(words, position)
        if words[position].lower == "me" and slot_type == "patient":
            found = Person(speaker), position + 1
        if found is None or (slot_type != "patient" and found[0].subject == speaker):
            return
        person, end = found
        is_owned = any(word.lower in ("my", "our", "'s") for word in words[position:end])
        if slot_type == "relative" and not (person.ties and is_owned):
            return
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
        for (value,), end in any_words(words, start) if start < len(words) else ():
            is_gerund = words[start].lower.endswith("ing") and end > start + 1
            text = base_form(words[start]) + value.text.removeprefix(words[start].text) if is_gerund else value.text
            yield [Value(cue("task_wording").sub("", text))], end

    def _modifier(self, kind: str, words: Words, position: int) -> Filling:
        """The start of a compound whose head the pattern spells out: "jazz" in "jazz fan"."""
        for end in range(position + 1, min(position + 4, len(words))):
            if words[end - 1].among("function") or words[end - 1].is_punctuation:
                return
            phrase = Phrase("", words[position:end])
            if (
                not phrase.head.among("role_modifier") and not phrase.head.among("not_job_modifier")
            ) or phrase.head.kind_of("pet"):
                yield from [([Value(text)], end)] if (text := as_kind(phrase, kind)) else []

    def _phrases(self, slot_type: str, words: Words, position: int) -> Filling:
        for full in (True, False) if slot_type in OPEN_KINDS else (False,):
            items = listed(words, position, full=full)
            if items and not full and _is_cut_short(items[0], words):
                return
            if slot_type in _TASTED and items and not self.retracting and _is_unfinished(items[-1], words):
                items.pop()
            if slot_type == "choice" and len(items) == 2 and lower_at(words, position - 1) == "is":
                yield [Value(written(words[position : items[1][1]]))], items[1][1]  # "Mac and cheese".
            values = [self._value(slot_type, phrase) for phrase, _ in items]
            if slot_type == "place" and values and values[0] is None:
                return  # "Lived on pizza and Red Bull".
            for count in range(len(items), 0, -1):
                if found := [value for value in values[:count] if value]:
                    yield found, items[count - 1][1]

    def _could_be_drug(self, phrase: Phrase) -> bool:
        """A safety fact never fades, so an unknown word needs talk of medicine around it: not "I'm on Tinder"."""
        turn = self.discourse.turn
        is_medical = any(cue("medical").search(episode.text) for episode in (turn.episode, *turn.earlier[-1:]))
        is_taken = any(word.kind_of("taking") for word in self.clause.predicate[:1]) and not phrase.determiner
        return is_medical or is_taken or as_kind(phrase, "known_medication") is not None

    def _value(self, slot_type: str, phrase: Phrase) -> Value | None:
        context: tuple[str, ...] = ()
        # In "her asthma is gone" nothing else says that it is not the speaker's.
        if self.anywhere and phrase.determiner in ("his", "her", "their", "your") and not phrase.is_pronoun:
            return None
        if slot_type == "thing" and not self.retracting and _is_one_occasion(phrase, self.clause):
            return None
        if slot_type == "medication" and not self.retracting and not self._could_be_drug(phrase):
            return None
        if slot_type == "just_named" and not phrase.is_pronoun:
            return None
        if phrase.is_pronoun:
            source: Discourse | None = self.discourse
            is_object = any(word is phrase.head for word in self.clause.predicate)
            if self.retracting and is_object and self.discourse.topic is None and (source := self.discourse.previous):
                context = (source.turn.episode.id,)
            if source is None or source.topic is None or not (self.retracting or source.topic_is_near):
                return None
            if phrase.determiner and not source.topic.head.capitalised and not self.retracting:
                return None  # "That game" wants a title.
            phrase = source.topic if slot_type in OPEN_KINDS else replace(source.topic, tail=())
        text = as_kind(phrase, slot_type)
        return Value(text, context=context) if text else None


def _is_one_occasion(phrase: Phrase, clause: Clause) -> bool:
    """Whoever "loved sitting there" tells of one afternoon, and not of a taste."""
    is_past = clause.verb.tense == "past" and clause.verb.mode == "plain" and not clause.says("long_ago")
    is_deed = phrase.head.tag == "VBG" and not phrase.head.kind_of("activity_verb")
    return is_past and (is_deed or phrase.determiner == "the") and phrase.text.islower() and not phrase.entry("pastime")


def _is_cut_short(item: tuple[Phrase, int], words: Words) -> bool:
    """Whoever dislikes "books that preach" does not dislike books, nor is "sinking into it" sinking."""
    phrase, end = item
    if phrase.head.tag == "VBG" and end < len(words) and not phrase.head.kind_of("activity_verb"):
        return any(map(words[end].among, ("preposition", "pronoun", "deictic", "determiner")))
    if lower_at(words, end) == "of" and lower_at(words, end + 1).endswith("ing") and phrase.determiner == "the":
        return True
    return phrase.head.kind_of("medium") and lower_at(words, end) in ("that", "which", "about", "with")


def _is_unfinished(item: tuple[Phrase, int], words: Words) -> bool:
    """Whether what follows is needed: "methods that are safe", "quiet, sunny rooms"."""
    phrase, end = item
    last, following = phrase.words[-1], words[end : end + 2]
    if (
        last.tag == "VBG"
        and phrase.tail
        and phrase.head.tag != "VBG"
        and following
        and following[0].among("determiner")
    ):
        return True  # "The sound of getting a kayak".
    if len(following) < 2 or last.capitalised:
        return False
    if following[0].lower == "of" and following[1].among("deictic"):
        return True  # "The sound of that".
    if following[0].lower == ",":
        return last.tag == "JJ" and following[1].tag in ("JJ", "VBN") and end + 2 < len(words)
    return last.tag == "NNS" and following[0].lower in ("that", "where") and following[1].tag != "NN"


def _date(time: Time, is_past: bool) -> str:
    """The date as it was said, unless that was "today"."""
    day = (time.past if is_past else time.future).start
    is_relative = time.future.precision == "day" and not any(character.isdigit() for character in time.text)
    return f"{day.day} {day:%B}" if is_relative else cue("date_lead").sub("", time.text)
