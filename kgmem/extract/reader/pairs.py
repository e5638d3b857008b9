"""Asks the reader whether a property or an instruction takes the place of an earlier one."""

from collections.abc import Sequence

from kgmem.extract.reader.scheme import worded
from kgmem.extract.reader.tagger import Tagger
from kgmem.model import PROPERTY, TEAM, USER, Statement

_MOST_COMPARED, _LONGEST = 8, 200


def replaces(new: Statement, earlier: Sequence[Statement], tagger: Tagger) -> list[float]:
    """For each earlier statement, the probability. Of many, only the most alike are read, and the others get 0."""
    later, texts = _worded(new), [_worded(statement) for statement in earlier]
    likeness = tagger.likeness(later, texts)
    read = sorted(range(len(texts)), key=lambda number: -likeness[number])[:_MOST_COMPARED]
    chances = {number: tagger.probability("replacing", tagger.compare(texts[number], later)) for number in read}
    return [chances.get(number, 0.0) for number in range(len(texts))]


def _worded(statement: Statement) -> str:
    if statement.predicate != PROPERTY:
        return statement.object[:_LONGEST]
    subject = {USER: "me", TEAM: "we"}.get(statement.subject, statement.subject.replace(f"{USER}'s ", "my "))
    return worded(subject, statement.qualifier, statement.object)[:_LONGEST]
