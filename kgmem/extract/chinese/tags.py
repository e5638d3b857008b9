"""What spaCy's segmenter and tagger say of a phrase that no word list knows.

Only the object of a rule that has otherwise matched is tagged, so most clauses never reach the pipeline.
Its parser and entity recogniser are left out: on chat they are often wrong, and they triple the time.
"""

from typing import TYPE_CHECKING, Any

from kgmem import forks
from kgmem.extract.pipelines import load_pipeline
from kgmem.text import memoised

if TYPE_CHECKING:
    from spacy.language import Language

_NOMINAL = frozenset({"NN", "NR", "NT", "JJ", "FW", "CD", "OD", "M", "PU", "CC", "X", "URL"})
_CLAUSAL = frozenset({"PN", "AD", "VC", "VE", "AS", "SP", "BA", "SB", "LB", "CS", "DER", "DT"})
_NOUNS = ("NN", "NR")
_LONGEST = 20
_LONGEST_LABEL = 6
_tagging = forks.lock()


def is_name(text: str) -> bool:
    tags = _tags(text)
    return "NR" in tags and set(tags) <= _NOMINAL


def is_common_word(text: str) -> bool:
    """Whether the text is one ordinary word, such as 高铁 or 周报, which merely begins like a name."""
    # The tagger takes many short names for nouns, but the segmenter's dictionary holds few of them.
    return _in_dictionary(text) and _tags(f"{text}说他会来")[0] != "NR"


def is_noun(text: str) -> bool:
    tags = _tags(_head(text))
    return 0 < len(text) <= _LONGEST and bool(tags) and set(tags) <= _NOMINAL


def is_common_noun(text: str) -> bool:
    return _in_dictionary(text) and is_noun(text)


def is_rare_noun(text: str) -> bool:
    return not is_common_word(text) and is_noun(text)


def is_label(text: str) -> bool:
    """Whether the text can be what a firm is called. A coined name gets any tag, but is no string of known verbs."""
    if is_noun(text):
        return True
    known = [tag for word, tag in _tagged(text) if len(word) > 1 and _in_dictionary(word)]
    return len(text) <= _LONGEST_LABEL and (not known or known[-1] in _NOUNS)


def is_thing(text: str) -> bool:
    """Whether the text is a noun phrase or an activity (在海边散步), and not a clause."""
    tags = _tags(_head(text))
    if len(text) > _LONGEST or not tags:
        return False
    return len(tags) == 1 or (_CLAUSAL.isdisjoint(tags) and tags[-1] not in ("VA", "P") and tags.count("VV") < 3)


def is_action(text: str) -> bool:
    """Whether the text is a verb with something that it is done to: 换窗帘, but not 再完善 or 报告很专业."""
    tags = _tags(f"他要{text}")[2:]
    has_noun = any(_is_nounlike(*token) for token in _tagged(f"他要{text}")[3:])
    return has_noun and tags[0] not in _NOUNS and tags[-1] not in ("VA", "P", "LC", "AD")


def ends_in_noun(text: str) -> bool:
    return _is_nounlike(*_tagged(text)[-1])


def opens_with_noun(text: str) -> bool:
    return _tags(text)[0] in (*_NOUNS, "LC", "JJ")


def is_adjunct(text: str) -> bool:
    """Whether words before a verb say how or when, and are not its subject."""
    tags = _tags(text)
    opens_or_closes = tags[0] in ("VV", "VA", "AD", "P", "NT") or tags[-1] in ("LC", "AD", "DEV")
    return opens_or_closes and "NR" not in tags and "PN" not in tags


def word_across(text: str, position: int) -> tuple[int, int] | None:
    """The bounds of the ordinary word that a cut at `position` would break: 养老金, for 养 and 老金."""
    # Segmenting is slow, and a word that is broken must be in the dictionary.
    near = (text[start:end] for start in range(max(position - 3, 0), position) for end in (position + 1, position + 2))
    if not 0 < position < len(text) or not any(map(_in_dictionary, near)):
        return None
    end = 0
    for word in words(text):
        start = text.index(word, end)
        end = start + len(word)
        if start < position < end and _in_dictionary(word):
            return start, end
    return None


@memoised
def words(text: str) -> tuple[str, ...]:
    pipeline = _pipeline()
    with _tagging:
        return tuple(token.text for token in pipeline.make_doc(text) if not token.is_space)


def _is_nounlike(word: str, tag: str) -> bool:
    # The tagger guesses at a word that it has never met, and most such words are nouns.
    return tag in _NOUNS or (len(word) > 1 and not word.isascii() and not _in_dictionary(word))


def _head(text: str) -> str:
    return text.rpartition("的")[2] or text


def _in_dictionary(word: str) -> bool:
    tokenizer: Any = _pipeline().tokenizer
    return word in tokenizer.pkuseg_seg.feature_extractor.unigram


def _tags(text: str) -> tuple[str, ...]:
    return tuple(tag for _, tag in _tagged(text))


@memoised
def _tagged(text: str) -> tuple[tuple[str, str], ...]:
    pipeline = _pipeline()
    with _tagging:
        return tuple((token.text, token.tag_) for token in pipeline(text) if not token.is_space)


def _pipeline() -> "Language":
    return load_pipeline("zh_core_web_sm", exclude=("parser", "ner"))
