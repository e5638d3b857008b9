"""The rule extractor for Chinese. What it knows of the language is in `extractors/chinese/`.

A message is cut into the clauses that it asserts (`clauses`). Each loses its subject, adverbs and times
(`frames`), and the core that is left is matched against constructions (`rules`, `matching`) whose objects
must be of the right kind (`objects`). `discourse` carries what goes unsaid from clause to clause, and
`dialogue` from turn to turn. `endings` finds the retractions that no construction has to list.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from kgmem.extract.chinese import dialogue
from kgmem.extract.chinese.dialogue import is_role_play
from kgmem.extract.protocol import Turn
from kgmem.lang.segments import overlap
from kgmem.model import Statement

__all__ = ["is_role_play", "read_turns"]

# Past this length a message is a paste. The time of some patterns grows with the square of their text.
_LONGEST_MESSAGE = 2500


def read_turns(turns: Sequence[Turn]) -> list[list[Statement]]:
    return [_read_turn(_clipped(turn)) for turn in turns]


def _clipped(turn: Turn) -> Turn:
    """An assistant's turns stay whole, since only the question at their end is read."""
    said = (*turn.earlier, turn.episode)
    *earlier, episode = (replace(e, text=e.text[:_LONGEST_MESSAGE]) if e.from_person else e for e in said)
    return replace(turn, episode=episode, earlier=tuple(earlier))


def _read_turn(turn: Turn) -> list[Statement]:
    if is_role_play(turn):
        return []
    stated = cache(lambda: dialogue.stated(turn))
    statements = dialogue.with_categories(turn, dialogue.reader_for(turn).read(turn.episode.text, stated))
    implied = dialogue.correction(turn) or dialogue.short_answer(turn) or dialogue.replacement(turn, stated)
    # A clause that makes sense by itself needs no earlier turn.
    if implied and any(s.stance == "holds" and overlap(s.span, implied[0].span) for s in statements):
        return statements
    return implied + statements
