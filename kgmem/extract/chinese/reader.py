"""Reads a message clause by clause, carrying forward what Chinese leaves unsaid."""

from dataclasses import dataclass, field, replace

from kgmem.extract.chinese import relations
from kgmem.extract.chinese.clauses import Clause, asserted_clauses
from kgmem.extract.chinese.frames import Frame, read_frame, time_marks
from kgmem.extract.chinese.people import Person, mentioned
from kgmem.extract.chinese.phrase import Phrase
from kgmem.extract.chinese.rules import Reading, read_core
from kgmem.extract.chinese.timing import Aspect, timed
from kgmem.extract.protocol import Turn
from kgmem.model import USER, Statement

_HEDGED = 0.45
_SPEAKERS_OWN = ("todo", "style", "spent")
_OF_A_PET = ("age", "birthday", "fears", "has_condition")
_LISTABLE = (
    "(?:还有|以及|和|比如|特别是|尤其是)?(?P<items>(?:(?:{pastime}|{language}|{allergen}|{latin}){and}?)+)等?"
)


@dataclass(slots=True)
class Reader:
    turn: Turn
    known: list[Person] = field(default_factory=list)
    """Those mentioned so far, latest last."""
    statements: list[Statement] = field(default_factory=list)
    _previous: Frame | None = None
    _reading: Reading | None = None
    """Of the previous clause."""
    _subject: Person | None = None
    """Of a clause that has none; None for the speaker."""
    _adrift: bool = False
    """The sentence has turned to someone unknown, so a clause with no subject says nothing."""
    _corrects: bool = False

    @property
    def speaker(self) -> str:
        return self.turn.episode.name or USER

    def read(self, text: str) -> list[Statement]:
        for clause in asserted_clauses(text, self.turn):
            self._read_clause(clause)
        return self.statements

    def _read_clause(self, clause: Clause) -> None:
        frame = read_frame(clause, self.speaker, self.known, self.turn.now)
        self._inherit(frame)
        for person in mentioned(clause.phrase, self.speaker):
            self._meet(person)
            if person.name and person != frame.subject and not clause.phrase.has("分手|离婚|分了|离了"):
                self._add(person.ties(), frame)
        if frame.subject:
            self._meet(frame.subject)
        reading = None if self._adrift else self._read_relation(frame) or self._read_rule(frame)
        if frame.subject and "subject" in frame.marks and reading is None:
            self._add(frame.subject.ties() if frame.subject.name else [], frame)
            self._adrift = bool(frame.core)
        self._previous, self._reading = frame, reading

    def _inherit(self, frame: Frame) -> None:
        """Gives the clause the subject, the time and the marks that the one before leaves to it."""
        previous, marks = self._previous, frame.marks
        if previous and previous.clause.sentence != frame.clause.sentence:
            if self._adrift or not self._reading:
                self._subject, self._adrift = None, False
        elif previous:
            if not previous.core:
                marks |= previous.marks
            elif "past" in previous.marks and marks.isdisjoint(("now", "done", "dated", "subject", "ahead")):
                marks.add("past")
            is_sequel = "brief" in previous.marks and frame.core.has("^.{0,6}了")
            if not frame.times and (not previous.core or is_sequel):
                frame.times = previous.times
                marks |= time_marks(frame.times, self.turn.now)
            if not previous.core and "subject" in previous.marks and not frame.clause.phrase.has("^我"):
                frame.subject = frame.subject or previous.subject
        if "future" in marks or (
            "hedge" in marks and "done" not in marks and frame.core.has("^[搬去跳辞换转]")
        ):
            marks.add("ahead")
        if "now" in marks:
            marks.discard("past")
        self._corrects |= "correction" in marks
        if frame.core.has("^(?:{stranger}|{kin})") and not frame.core.has(
            "叫我|喊我|称呼我|提醒我|{reply}|{ornament}"
        ):
            self._adrift = "subject" not in marks or not frame.core.has("^{acquire}")
        elif "subject" in marks:
            self._subject, self._adrift = frame.subject, False
        else:
            frame.subject = self._subject

    def _read_relation(self, frame: Frame) -> Reading | None:
        if ended := relations.departed(frame):
            self._add([replace(s, subject=s.subject or self.speaker) for s in ended], frame, "change")
            self._subject = None
            return Reading(ended)
        if named := relations.identified(frame, self.speaker):
            unnamed = frame.subject.key if frame.subject and not frame.subject.name else None
            self.statements = [s for s in self.statements if unnamed is None or s.referent != unnamed]
            for person in named:
                self._introduce(person, frame, "state")
            return Reading([])
        # One who has just been given a pet or a child is not the owner of the next.
        owner = frame.subject if frame.subject and "subject" in frame.marks else self.speaker
        newcomers = relations.introduced(frame, owner)
        for person, rest in newcomers:
            self._introduce(
                person,
                frame,
                "change" if frame.core.has("^.{1,2}了") and "past" not in frame.marks else "state",
            )
            if rest:
                self._previous, self._reading = frame, Reading([])
                self._read_clause(replace(frame.clause, phrase=rest))
        return Reading([]) if newcomers else None

    def _introduce(self, person: Person, frame: Frame, aspect: Aspect) -> None:
        self._meet(person)
        self._add(person.ties(), frame, aspect)
        self._subject = person

    def _read_rule(self, frame: Frame) -> Reading | None:
        subject = frame.subject
        reading = read_core(frame, subject.key if subject else self.speaker, self._topic(), self.turn.now)
        reading = reading or self._continued_list(frame)
        if reading is None:
            return None
        statements = reading.statements
        if subject and "subject" not in frame.marks:
            statements = [
                replace(s, subject=self.speaker) if _falls_to_speaker(s, subject) else s for s in statements
            ]
        if subject and any(statement.subject == subject.key for statement in statements):
            self._add(subject.ties(), frame)
            statements = [replace(statement, context=subject.context) for statement in statements]
        self._add(statements, frame)
        return reading

    def _topic(self) -> Phrase | None:
        if self._reading and self._reading.topic:
            return self._reading.topic
        return self._previous.core if self._previous and not self._reading else None

    def _continued_list(self, frame: Frame) -> Reading | None:
        """The "健身" of "我喜欢唱歌，健身，旅游"."""
        reading = self._reading
        if not (reading and reading.slot and reading.slot.kind.listed and reading.statements):
            return None
        match = None if "subject" in frame.marks else frame.core.fits(_LISTABLE)
        found = reading.slot.kind.read(frame.core.group(match, "items")) if match else []
        model = reading.statements[0]
        statements = [replace(model, object=item.phrase.said, qualifier=item.qualifier) for item in found]
        return (
            replace(reading, statements=statements) if statements and model.predicate != "favorite" else None
        )

    def _meet(self, person: Person) -> None:
        self.known = [*(other for other in self.known if other.key != person.key), person]

    def _add(self, statements: list[Statement], frame: Frame, aspect: Aspect | None = None) -> None:
        for statement in statements:
            dated = timed(statement, aspect, frame, self.turn.now) if aspect else statement
            if dated is None or any(_same(dated, earlier) for earlier in self.statements):
                continue
            confidence = _HEDGED if "hedge" in frame.marks else dated.confidence
            self.statements.append(
                replace(dated, span=frame.clause.span, confidence=confidence, corrects=self._corrects)
            )


def _falls_to_speaker(statement: Statement, carried: Person) -> bool:
    """In "我养了只猫，住在杭州" it is not the cat that lives there."""
    return statement.predicate in _SPEAKERS_OWN or (carried.is_pet and statement.predicate not in _OF_A_PET)


def _same(a: Statement, b: Statement) -> bool:
    details = ("subject", "predicate", "object", "qualifier", "stance", "amount", "due")
    return all(getattr(a, name) == getattr(b, name) for name in details)
