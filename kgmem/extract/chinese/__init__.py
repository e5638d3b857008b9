"""The rule extractor for Chinese. What it knows of the language is in `extractors/chinese/`.

A message is cut into the clauses that it asserts (`clauses`). Each loses its subject, adverbs and times
(`frames`), and the core that is left is matched against constructions (`rules`) whose objects must be of the
right kind (`objects`). `reader` carries subjects and times from clause to clause, `dialogue` from turn to turn.
"""

from collections.abc import Sequence

from kgmem.extract.chinese import dialogue
from kgmem.extract.chinese.reader import Reader
from kgmem.extract.protocol import Turn
from kgmem.model import Statement

__all__ = ["read_turns"]


def read_turns(turns: Sequence[Turn]) -> list[list[Statement]]:
    return [_read_turn(turn) for turn in turns]


def _read_turn(turn: Turn) -> list[Statement]:
    if dialogue.is_playing_a_role(turn):
        return []
    known = dialogue.people_spoken_of(turn)
    statements = Reader(turn, known=list(known)).read(turn.episode.text)
    implied = dialogue.correction(turn) or dialogue.short_answer(turn, known)
    # A clause that makes sense by itself needs no earlier turn.
    if implied and any(
        _overlap(statement, implied[0]) and statement.stance == "holds" for statement in statements
    ):
        return statements
    return implied + statements


def _overlap(a: Statement, b: Statement) -> bool:
    return a.span[0] < b.span[1] and b.span[0] < a.span[1]
