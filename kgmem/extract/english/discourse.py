"""What a message has spoken of so far, which is what its pronouns can mean."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from kgmem.extract.english.people import Antecedent, Person, owner_at, person_at
from kgmem.extract.english.phrases import Phrase
from kgmem.extract.english.vocabulary import cue
from kgmem.extract.english.words import Word, Words
from kgmem.extract.protocol import Turn
from kgmem.model import USER, Statement

_STRANGER = Person("")


@dataclass
class Discourse:
    turn: Turn
    read_previous: Callable[[], "Discourse | None"]
    """Reads the speaker's message before this one, which is seldom needed."""
    people: list[Person] = field(default_factory=list)
    topic: Phrase | None = None
    """The thing last spoken of."""
    topic_is_near: bool = False
    """The speaker has just said that they liked, saw or tried the topic. Only then may "it" found a fact."""
    statements: list[Statement] = field(default_factory=list)
    _meant: dict[int, Person | None] = field(default_factory=dict)

    @property
    def speaker(self) -> str:
        return self.turn.episode.name or USER

    @cached_property
    def previous(self) -> "Discourse | None":
        return self.read_previous()

    def antecedent(self, gender: str) -> Person | None:
        """Who "he" or "she" is."""
        if self.people:
            person = next((person for person in reversed(self.people) if person.could_be(gender)), None)
            return None if person is _STRANGER else person
        if self.previous and not self._was_interrupted() and (person := self.previous.antecedent(gender)):
            return replace(person, context=(*person.context, self.previous.turn.episode.id))
        return None

    def note_strangers(self, text: str) -> None:
        """After "a neighbour" or a bare "Winston!", "he" is not whoever was spoken of before."""
        if cue("stranger").search(text):
            self.people.append(_STRANGER)

    def _was_interrupted(self) -> bool:
        """Whether another person has brought someone up since the speaker's last message."""
        since = takewhile(lambda episode: episode.speaker != self.turn.episode.speaker, reversed(self.turn.earlier))
        return any(episode.from_person and cue("other_party").search(episode.text) for episode in since)

    def person_at(self, words: Words, position: int) -> tuple[Person, int] | None:
        if position >= len(words):
            return None
        return person_at(words, position, self.speaker, self._antecedent_of(words[position]))

    def owner_at(self, words: Words, position: int) -> tuple[Person, int] | None:
        return owner_at(words, position, self.speaker, self._antecedent_of(words[position]))

    def _antecedent_of(self, pronoun: Word) -> Antecedent:
        """Settled once: after Tom is mentioned, the "her" of "her husband Tom" would be looked for anew."""

        def settled(gender: str) -> Person | None:
            if id(pronoun) not in self._meant:
                self._meant[id(pronoun)] = self.antecedent(gender)
            return self._meant[id(pronoun)]

        return settled

    def mention(self, person: Person) -> None:
        if person.subject != self.speaker:
            self.people.append(person)
