"""Reads one message, clause by clause."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice

from kgmem.extract.chinese import endings, padding, relations
from kgmem.extract.chinese.clauses import Clause, asserted_clauses
from kgmem.extract.chinese.discourse import Discourse
from kgmem.extract.chinese.frames import Frame, read_frame
from kgmem.extract.chinese.matching import Reading, read_core
from kgmem.extract.chinese.patterns import pattern
from kgmem.extract.chinese.people import Person, mentioned
from kgmem.extract.chinese.rules import Aspect
from kgmem.extract.chinese.statements import HEDGED
from kgmem.extract.chinese.timing import timed
from kgmem.extract.protocol import Turn
from kgmem.model import USER, Statement

_SPEAKERS_OWN = ("todo", "style", "spent", "event", "plans", "mood")
_OF_A_PET = ("age", "birthday", "fears", "has_condition", "allergic_to", "takes_medication")
_MORE_ITEMS = "(?:还有|以及|和|比如|特别是|尤其是)?(?P<items>(?:(?:{familiar}|{place}|{latin}){and}?){1,6})等?"
_LOSABLE = ("owns", "uses", "has_pet")
_MOST_CUTS = 3


@dataclass(slots=True)
class Reader:
    turn: Turn
    known: list[Person] = field(default_factory=list)
    """Those mentioned so far, latest last."""
    discourse: Discourse = field(default_factory=Discourse)
    _statements: list[Statement] = field(default_factory=list)
    _frames: list[Frame] = field(default_factory=list)

    def read(self, text: str, stated: Callable[[], list[Statement]] = list) -> list[Statement]:
        """`stated` gives what the speaker's earlier turns hold, and is called only if a clause may end some of it."""
        for clause in asserted_clauses(text, self.turn):
            self._read_clause(clause)
        for ending, frame in endings.ended(self._frames, stated):
            self._end(ending, frame)
        return self._statements

    def _end(self, ending: Statement, frame: Frame) -> None:
        # "我那台相机卖了" owns to the camera only to be rid of it.
        self._statements = [s for s in self._statements if not _is_undone(s, ending, frame)]
        later = (s for s in self._statements if s.span[0] > frame.clause.span[0])
        if not any(_same(s, replace(ending, stance="holds")) for s in later):
            self._add([ending], frame, "change")

    def _frame(self, clause: Clause) -> Frame:
        return read_frame(clause, self.turn.episode.name or USER, self.known, self.turn.now)

    def _read_clause(self, clause: Clause) -> None:
        frame = self._frame(clause)
        self.discourse.complete(frame)
        self._meet_everyone(frame)
        if not self.discourse.adrift:
            self._frames.append(frame)
        if self._date_previous(frame) or self.discourse.goes_on_with_a_list(frame):
            self.discourse.advance(frame, None)
            return
        reading = self._read_relation(frame) or self._read_rule(frame)
        if reading is None and (halves := self._halves(frame)):
            for half in halves:
                self._read_clause(half)
        else:
            self.discourse.advance(frame, reading)

    def _date_previous(self, frame: Frame) -> bool:
        """Reads the clause before again, if this one only says when: "那是2015年的事了", "前年搬来的"."""
        previous, when = self.discourse.previous, frame.clause.phrase.fits("{afterthought_date}")
        if not (when and previous and self.discourse.reading) or previous.times:
            return False
        dated = replace(previous, marks=previous.marks | ({"always"} if when["began"] else set()), times=[])
        dated.date(list(frame.clause.times))
        if not (reading := read_core(dated)) or not reading.statements:
            return False
        undated = {statement.predicate for statement in reading.statements}
        self._statements = [s for s in self._statements if s.span != previous.clause.span or s.predicate not in undated]
        self._read_rule(dated)
        return True

    def _halves(self, frame: Frame) -> tuple[Clause, Clause] | None:
        """The two clauses in "我会弹吉他也会打鼓", if the first is a statement or only a setting."""
        clause = frame.clause
        if setting := clause.phrase.has("^{setting}"):
            return clause.cut(setting.end())
        if frame.marks.isdisjoint(("subject", "done")) or "possessed" in frame.marks or frame.core.has("^{condition}"):
            return None
        start = max(clause.phrase.plain.find(frame.core.plain), 0) + 2
        for cut in islice(pattern("{weak_opening}").finditer(clause.phrase.plain, start), _MOST_CUTS):
            head, tail = clause.cut(cut.start())
            framed = self._frame(head)
            if "subject" in framed.marks or "lasting" in framed.marks:
                reading = read_core(framed)
                if reading and any(s.stance == "holds" and s.predicate != "did" for s in reading.statements):
                    return head, tail
        return None

    def _meet_everyone(self, frame: Frame) -> None:
        people = [*mentioned(frame.clause.phrase, frame.speaker)]
        if frame.subject and "subject" in frame.marks:
            people = [*(person for person in people if person != frame.subject), frame.subject]
        for person in people:
            self._meet(person)
            if person.name and not frame.clause.phrase.has("分手|离婚|[分离]了|{die}了"):
                is_taken_in = person is frame.subject and person.is_pet and frame.core.fits("{taken_in}")
                self._add(person.ties(), frame, "change" if is_taken_in else None)

    def _meet(self, person: Person) -> None:
        self.known = [*(other for other in self.known if other.key != person.key), person]

    def _read_relation(self, frame: Frame) -> Reading | None:
        if self.discourse.adrift:
            return None
        if ended := relations.departed(frame):
            self._add(ended, frame, "change")
            self.discourse.subject = None
            return Reading()
        if named := relations.identified(frame):
            self._name(named, frame)
            return Reading()
        newcomers = relations.introduced(frame)
        is_new = frame.core.has("^.{1,2}了") and frame.marks.isdisjoint(("past", "lasting"))
        for person, rest in newcomers:
            self._introduce(person, frame, "change" if is_new else "state")
            if rest:
                self.discourse.advance(frame, Reading())
                self._read_clause(replace(frame.clause, phrase=rest))
        return Reading() if newcomers else None

    def _name(self, named: list[Person], frame: Frame) -> None:
        """Puts them in the place of the one who went unnamed, whose date they keep."""
        is_unnamed = frame.subject and not frame.subject.name
        unnamed = [s for s in self._statements if is_unnamed and s.referent == frame.subject_key]
        self._statements = [s for s in self._statements if s not in unnamed]
        first = len(self._statements)
        for person in named:
            self._introduce(person, frame, "state")
        for old in unnamed[-1:]:
            self._statements[first:] = [
                replace(s, start=old.start, precision=old.precision, ongoing=old.ongoing)
                if old.start and (s.subject, s.predicate) == (old.subject, old.predicate)
                else s
                for s in self._statements[first:]
            ]

    def _introduce(self, person: Person, frame: Frame, aspect: Aspect) -> None:
        self._meet(person)
        self._add(person.ties(), frame, aspect)
        self.discourse.subject = person

    def _read_rule(self, frame: Frame) -> Reading | None:
        reading = (
            read_core(frame) or self._more_items(frame) or padding.past_adjunct(frame) or padding.before_tail(frame)
        )
        if reading is None:
            return None
        statements, subject = [s for s in reading.statements if not _is_ironic(s, frame)], frame.subject
        if self.discourse.adrift:
            statements = [replace(s, subject=frame.speaker) for s in statements if s.predicate in ("todo", "style")]
        elif subject and "subject" not in frame.marks:
            statements = [replace(s, subject=frame.speaker) if _falls_to_speaker(s, subject) else s for s in statements]
        if subject and any(statement.subject == subject.key for statement in statements):
            statements = [*subject.ties(), *(replace(s, context=subject.context) for s in statements)]
        self._add(statements, frame)
        return reading

    def _more_items(self, frame: Frame) -> Reading | None:
        """The "健身" of "我喜欢唱歌，健身，旅游"."""
        reading = self.discourse.reading
        if not (reading and reading.last_kind and reading.last_kind.listed and reading.statements):
            return None
        model = reading.statements[0]
        match = frame.marks.isdisjoint(("subject", "opening")) and frame.core.fits(_MORE_ITEMS)
        found = reading.last_kind.read(frame.core.group(match, "items")) if match else []
        statements = [replace(model, object=item.phrase.said, qualifier=item.qualifier) for item in found]
        return replace(reading, statements=statements) if statements and model.predicate != "favorite" else None

    def _add(self, statements: list[Statement], frame: Frame, aspect: Aspect | None = None) -> None:
        for statement in statements:
            if "found_again" in frame.marks and statement.stance == "ended" and statement.predicate in _LOSABLE:
                continue
            dated = timed(statement, aspect, frame) if aspect else statement
            if dated and not any(_same(dated, earlier) for earlier in self._statements):
                self._statements.append(
                    replace(
                        dated,
                        span=frame.clause.span,
                        confidence=HEDGED if "hedge" in frame.marks else dated.confidence,
                        corrects=not frame.marks.isdisjoint(("correction", "denial")),
                    )
                )


def _is_undone(statement: Statement, ending: Statement, frame: Frame) -> bool:
    is_alike = (statement.span, statement.predicate, statement.stance) == (frame.clause.span, ending.predicate, "holds")
    return is_alike and ending.object in statement.object


def _is_ironic(statement: Statement, frame: Frame) -> bool:
    """Whether it is "我最喜欢加班了，呵呵". It takes two signs, for some do like to work late."""
    if statement.predicate not in ("likes", "favorite") or statement.stance != "holds":
        return False
    is_gushing = frame.clause.phrase.has("(?:最|可太|真是太|可真|就)(?:喜欢|爱).*[了啦呢]$")
    signs = ("irony" in frame.marks, is_gushing, pattern("{nuisance}").search(statement.object))
    return sum(map(bool, signs)) > 1


def _falls_to_speaker(statement: Statement, carried: Person) -> bool:
    """In "我养了只猫，住在杭州" it is not the cat that lives there."""
    return statement.predicate in _SPEAKERS_OWN or (carried.is_pet and statement.predicate not in _OF_A_PET)


def _same(a: Statement, b: Statement) -> bool:
    details = ("subject", "predicate", "object", "qualifier", "stance", "amount", "due", "hedged")
    return all(getattr(a, name) == getattr(b, name) for name in details)
