"""The default extractor: the learned reader, joined with rules over spaCy parses where a language has them."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from math import prod
from types import ModuleType

from kgmem import forks
from kgmem.catalogue import Catalogue
from kgmem.embed.compiled import on_each_core
from kgmem.extract.merging import merged
from kgmem.extract.protocol import Change, Statements, Turn
from kgmem.extract.reader import pairs
from kgmem.extract.reader.endings import Held, load_ending_model
from kgmem.extract.reader.statements import Candidate, read
from kgmem.extract.reader.tagger import load_tagger
from kgmem.lang import language_of
from kgmem.model import USER, Episode, Fact, Statement

_BARE_ANSWER = 16


class SpacyExtractor:
    """Reads many languages with no LLM. Each model is loaded when first needed."""

    name = "reader-1"

    def extract(self, turns: Sequence[Turn], catalogue: Catalogue) -> list[list[Statement]]:
        with forks.postponed():
            tagger = load_tagger()
            findings = dict(zip(turns, read(turns, tagger, catalogue), strict=True))
            promising = [
                turn
                for turn in turns
                if (findings[turn].candidates or _is_worth_parsing(turn)) and not _is_role_play(turn)
            ]
            weigh = partial(tagger.probability, "agreement")
            found = {
                turn: merged(turn.episode.text, findings[turn].candidates, ruled, weigh, catalogue)
                for turn, ruled in zip(promising, by_rules(promising), strict=True)
            }
            changes = {turn: own.changes for turn, own in findings.items() if own.changes and not _is_role_play(turn)}
        return [Statements(found.get(t, []), _lasting(findings[t].candidates), changes.get(t, ())) for t in turns]

    def ends(self, episode: Episode, change: Change, facts: Sequence[Fact]) -> list[float]:
        text, held = episode.text[slice(*change.span)], [Held.of(fact, episode.name or USER) for fact in facts]
        with forks.postponed():
            model = load_ending_model()
            return on_each_core(lambda fact: model.probability(fact, text, change.predicates), held)

    def replaces(self, new: Statement, earlier: Sequence[Statement]) -> list[float]:
        with forks.postponed():
            return pairs.replaces(new, earlier, load_tagger())


def by_rules(turns: Sequence[Turn]) -> list[list[Statement]]:
    """What the rules alone read in each turn."""
    engines = [_rules_for(turn) for turn in turns]
    results = {
        engine: iter(engine.read_turns([turn for turn, own in zip(turns, engines, strict=True) if own is engine]))
        for engine in set(engines)
        if engine
    }
    return [next(results[engine]) if engine else [] for engine in engines]


def _lasting(candidates: list[Candidate]) -> float:
    """The probability that some candidate is right. A minor one counts for half."""
    return round(1 - prod(1 - x.statement.confidence / (1 + x.statement.minor) for x in candidates), 2)


def _is_worth_parsing(turn: Turn) -> bool:
    """Though the reader saw nothing in it: it may be a bare answer, or hold an amount."""
    return len(turn.episode.text) <= _BARE_ANSWER or any(map(str.isnumeric, turn.episode.text))


def _is_role_play(turn: Turn) -> bool:
    """The reader sees too little of the earlier turns to know that a game was agreed on."""
    engine = _rules_for(turn)
    return bool(engine and engine.is_role_play(turn))


def _rules_for(turn: Turn) -> ModuleType | None:
    """The package named after the turn's language, if there is one. It is imported late, as spaCy takes seconds."""
    text = turn.episode.text
    # A bare "41" is in the language of the question that it answers.
    if turn.earlier and not any(character.isalpha() for character in text):
        text = turn.earlier[-1].text
    package = f"kgmem.extract.{language_of(text).name}"
    return import_module(package) if find_spec(package) else None
