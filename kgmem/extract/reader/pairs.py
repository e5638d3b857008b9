"""Asks the reader whether a property or an instruction takes the place of an earlier one."""

from collections.abc import Sequence

import numpy as np

from kgmem.embed.protocol import Matrix
from kgmem.extract.reader.scheme import as_said, worded
from kgmem.extract.reader.tagger import Tagger
from kgmem.lang.words import content, in_common
from kgmem.model import PROPERTY, Statement

_MOST_COMPARED, _LONGEST = 12, 200


def replaces(new: Statement, earlier: Sequence[Statement], tagger: Tagger) -> list[float]:
    """For each earlier statement, the probability. Of many, the latest that share most words are read; others get 0."""
    later, texts = as_compared(new), [as_compared(statement) for statement in earlier]
    shared = [len(content(text) & content(later)) for text in texts]
    read = sorted(range(len(texts)), key=lambda number: (shared[number], number))[-_MOST_COMPARED:]
    chances = {number: tagger.probability("replacing", evidence(texts[number], later, tagger)) for number in read}
    return [chances.get(number, 0.0) for number in range(len(texts))]


def evidence(earlier: str, later: str, tagger: Tagger) -> Matrix:
    """For two properties as `scheme.worded` gives them, or two instructions."""
    (one, is_property, _), (other, _, _) = earlier.partition(" = "), later.partition(" = ")
    ours, theirs = content(one), content(other)
    shared = in_common(ours, theirs) / max(1, min(len(ours), len(theirs)))
    is_unnamed = bool(is_property) and "?" in one + other
    odds = tagger.compare(earlier, later)
    return np.array([odds, shared, bool(is_property), is_unnamed, odds * bool(is_property)], dtype=np.float32)


def as_compared(statement: Statement) -> str:
    if statement.predicate != PROPERTY:
        return statement.object[:_LONGEST]
    return worded(as_said(statement.subject), statement.qualifier, statement.object)[:_LONGEST]
