"""The default extractor: rules over spaCy parses, in the language of each message."""

from collections.abc import Sequence

from kgmem.catalogue import Catalogue
from kgmem.extract.protocol import Turn
from kgmem.model import Statement
from kgmem.text import is_chinese


class SpacyExtractor:
    """Reads English and Chinese with no LLM. Each language's pipeline is loaded when first needed."""

    name = "spacy-2"

    def extract(self, turns: Sequence[Turn], catalogue: Catalogue) -> list[list[Statement]]:
        in_chinese = [_is_in_chinese(turn) for turn in turns]
        results = {
            chinese: iter(_read([t for t, c in zip(turns, in_chinese, strict=True) if c == chinese], chinese))
            for chinese in set(in_chinese)
        }
        return [next(results[chinese]) for chinese in in_chinese]


def _is_in_chinese(turn: Turn) -> bool:
    text = turn.episode.text
    # A bare "41" is in the language of the question that it answers.
    if turn.earlier and not any(character.isalpha() for character in text):
        text = turn.earlier[-1].text
    return is_chinese(text)


def _read(turns: Sequence[Turn], in_chinese: bool) -> list[list[Statement]]:
    # Imported here because importing spaCy takes seconds.
    if in_chinese:
        from kgmem.extract import chinese

        return chinese.read_turns(turns)
    from kgmem.extract import english

    return english.read_turns(turns)
