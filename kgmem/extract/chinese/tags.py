"""What spaCy's segmenter and tagger say of a phrase that no word list knows.

Only the object of a rule that has otherwise matched is tagged, so most clauses never reach the pipeline.
Its parser and entity recogniser are left out: on chat they are often wrong, and they triple the time.
"""

import threading
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from kgmem.extract.pipelines import load_pipeline

if TYPE_CHECKING:
    from spacy.language import Language

_NOMINAL = frozenset({"NN", "NR", "NT", "JJ", "FW", "CD", "OD", "M", "PU", "CC", "X", "URL"})
_CLAUSAL = frozenset({"PN", "AD", "VC", "VE", "AS", "SP", "BA", "SB", "LB", "CS", "DER", "DT"})
_LONGEST = 20
_tagging = threading.Lock()


def is_name(text: str) -> bool:
    tags = _tags(text)
    return "NR" in tags and set(tags) <= _NOMINAL


def is_common_word(text: str) -> bool:
    """Whether the text is one ordinary word, such as 高铁 or 周报, which merely begins like a name."""
    # The tagger takes many short names for nouns, but the segmenter's dictionary holds few of them.
    tokenizer: Any = _pipeline().tokenizer
    return text in tokenizer.pkuseg_seg.feature_extractor.unigram and _tags(f"{text}说他会来")[0] != "NR"


def is_noun(text: str) -> bool:
    tags = _tags(_head(text))
    return 0 < len(text) <= _LONGEST and bool(tags) and set(tags) <= _NOMINAL


def is_rare_noun(text: str) -> bool:
    return not is_common_word(text) and is_noun(text)


def is_thing(text: str) -> bool:
    """Whether the text is a noun phrase or an activity (在海边散步), and not a clause."""
    tags = _tags(_head(text))
    if len(text) > _LONGEST or not tags:
        return False
    return len(tags) == 1 or (_CLAUSAL.isdisjoint(tags) and tags[-1] not in ("VA", "P") and tags.count("VV") < 3)


def is_adjunct(text: str) -> bool:
    """Whether words before a verb say how or when, and are not its subject."""
    tags = _tags(text)
    opens_or_closes = tags[0] in ("VV", "VA", "AD", "P", "NT") or tags[-1] in ("LC", "AD", "DEV")
    return opens_or_closes and "NR" not in tags and "PN" not in tags


def _head(text: str) -> str:
    return text.rpartition("的")[2] or text


@lru_cache(maxsize=50_000)
def _tags(text: str) -> tuple[str, ...]:
    pipeline = _pipeline()
    with _tagging:
        return tuple(token.tag_ for token in pipeline(text) if not token.is_space)


def _pipeline() -> "Language":
    return load_pipeline("zh_core_web_sm", exclude=("parser", "ner"))
