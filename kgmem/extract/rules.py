"""The default extractor: rules over spaCy parses, in the language of each message."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from kgmem.catalogue import Catalogue
from kgmem.extract.protocol import Turn
from kgmem.lang import Language, language_of
from kgmem.model import Statement


class SpacyExtractor:
    """Reads English and Chinese with no LLM. Each language's pipeline is loaded when first needed."""

    name = "spacy-2"

    def extract(self, turns: Sequence[Turn], catalogue: Catalogue) -> list[list[Statement]]:
        languages = [_language(turn).name for turn in turns]
        results = {
            name: iter(_read([turn for turn, own in zip(turns, languages, strict=True) if own == name], name))
            for name in set(languages)
        }
        return [next(results[name]) for name in languages]


def _language(turn: Turn) -> Language:
    text = turn.episode.text
    # A bare "41" is in the language of the question that it answers.
    if turn.earlier and not any(character.isalpha() for character in text):
        text = turn.earlier[-1].text
    return language_of(text)


def _read(turns: Sequence[Turn], language: str) -> list[list[Statement]]:
    """By the rules in the package of that name, if there is one. It is imported late, as spaCy takes seconds."""
    package = f"kgmem.extract.{language}"
    return import_module(package).read_turns(turns) if find_spec(package) else [[] for _ in turns]
