"""Reads English chat with rules over spaCy parses. `docs/extraction.md` describes the steps."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kgmem.extract.english import revisions
from kgmem.extract.english.answers import completed_answers
from kgmem.extract.english.discourse import Discourse
from kgmem.extract.english.prose import Sentence, is_role_play, own_sentences
from kgmem.extract.english.reader import SentenceReader
from kgmem.extract.english.rules import free_rules
from kgmem.extract.english.spelling import standardise
from kgmem.extract.english.vocabulary import cue, forms
from kgmem.extract.english.words import Words, parse
from kgmem.extract.protocol import Turn
from kgmem.model import Statement

__all__ = ["is_role_play", "read_turns"]

_LOOK_BACK = 3
"""How many of the speaker's own messages a pronoun may reach back over."""


def read_turns(turns: Sequence[Turn]) -> list[list[Statement]]:
    """The statements of each turn."""
    return [revisions.settled(discourse.statements) for discourse in _read(turns, _LOOK_BACK)]


def _read(turns: Sequence[Turn], look_back: int) -> list[Discourse]:
    sentences = [_sentences(turn) for turn in turns]
    parses = iter(parse([sentence for each in sentences for sentence in each]))
    return [
        _read_turn(turn, [(sentence, next(parses)) for sentence in each], look_back)
        for turn, each in zip(turns, sentences, strict=True)
    ]


def _sentences(turn: Turn) -> list[Sentence]:
    """The sentences worth the cost of a parse, in standard spelling."""
    own = own_sentences(turn)
    answers = completed_answers(turn, own[0]) if own else []
    if answers and not cue("clause_break").search(own[0].text):
        own = own[1:]  # It was only the answer, and alone "just turned five" would be about the speaker.
    standard = (replace(sentence, text=standardise(sentence.text)) for sentence in (*answers, *own))
    return [sentence for sentence in standard if _could_state_a_fact(sentence.text, turn.episode.text)]


def _could_state_a_fact(text: str, message: str) -> bool:
    if cue("personal").search(text):
        return True
    if text.endswith("?") and "," not in text:
        return False
    held = frozenset().union(*map(forms, re.findall(r"'s|[\w-]+|\S", text.lower())))
    impersonal = (rule for rule in free_rules() if not rule.pattern.needs_person)
    return any(rule.pattern.could_match(held) and rule.fits(message) for rule in impersonal)


def _read_turn(turn: Turn, sentences: list[tuple[Sentence, Words]], look_back: int) -> Discourse:
    discourse = Discourse(turn, lambda: _read_previous(turn, look_back))
    read_to = 0
    for sentence, words in sentences:
        discourse.note_strangers(turn.episode.text[read_to : sentence.span[0]])
        read_to = sentence.span[1]
        found = [revisions.in_full(each, discourse) for each in SentenceReader(sentence, words, discourse).read()]
        said = turn.episode.text[max(0, sentence.span[0] - 40) : sentence.span[1]]
        found = found or list(revisions.replaced_value(sentence, discourse))
        discourse.statements += revisions.as_corrections(found, sentence, said)
    return discourse


def _read_previous(turn: Turn, look_back: int) -> Discourse | None:
    for position in range(len(turn.earlier) - 1, -1, -1) if look_back else ():
        episode = turn.earlier[position]
        if episode.from_person and episode.name == turn.episode.name:
            previous = replace(turn, episode=episode, earlier=turn.earlier[:position])
            return _read([previous], look_back - 1)[0]
    return None
