"""What spaCy's segmenter and tagger say of a phrase that no word list knows.

Only the object of a rule that has otherwise matched is tagged, so most clauses never reach the pipeline.
Its parser and entity recogniser are left out: on chat they are often wrong, and they triple the time.
"""

import threading
from functools import lru_cache

from kgmem.extract.pipelines import load_pipeline

_NOMINAL = frozenset({"NN", "NR", "NT", "JJ", "FW", "CD", "OD", "M", "PU", "CC", "X", "URL"})
_CLAUSAL = frozenset({"PN", "AD", "VC", "VE", "AS", "SP", "BA", "SB", "LB", "CS", "DER", "DT"})
_LONGEST = 20
_tagging = threading.Lock()


def is_name(text: str) -> bool:
    tags = _tags(text)
    return "NR" in tags and set(tags) <= _NOMINAL


def is_common_word(text: str) -> bool:
    """Whether the text is one ordinary word, such as 高铁 or 周报, which merely begins like a name."""
    tags = _tags(text)
    return len(tags) == 1 and tags != ("NR",)


def is_noun(text: str) -> bool:
    tags = _tags(_head(text))
    return 0 < len(text) <= _LONGEST and bool(tags) and set(tags) <= _NOMINAL


def is_thing(text: str) -> bool:
    """Whether the text is a noun phrase or an activity (在海边散步), and not a clause."""
    tags = _tags(_head(text))
    if len(text) > _LONGEST or not tags:
        return False
    return len(tags) == 1 or (
        _CLAUSAL.isdisjoint(tags) and tags[-1] not in ("VA", "P") and tags.count("VV") < 3
    )


def _head(text: str) -> str:
    return text.rpartition("的")[2] or text


@lru_cache(maxsize=50_000)
def _tags(text: str) -> tuple[str, ...]:
    pipeline = load_pipeline("zh_core_web_sm", exclude=("parser", "ner"))
    with _tagging:
        return tuple(token.tag_ for token in pipeline(text) if not token.is_space)
