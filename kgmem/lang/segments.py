"""Cuts text into words and sentences, by script and punctuation alone."""

import re
import unicodedata

Span = tuple[int, int]

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
HAN_CHARACTER = re.compile(f"[{HAN}]")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_LATIN_WORD = re.compile(r"[A-Za-z]+")
# "+" and "#" stay on a word, so that C, C++ and C# are three things.
_TOKEN = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+(?:['.][^\W_{HAN}]+)*[+#]*")
# The look-behind keeps a long run of dots from being tried again at each of them.
_SENTENCE = re.compile(r"\S.*?(?:(?<![.!?]{2})[.!?]++[\"')\]]*(?=\s)|[。！？]+[”」）]*|$)", re.MULTILINE)
_ABBREVIATION = re.compile(r"\b(?:mr|mrs|ms|dr|prof|st|vs|e\.g|i\.e|(?-i:[A-HJ-Z]))\.$", re.IGNORECASE)


def overlap(a: Span, b: Span) -> bool:
    """Whether the spans share a character."""
    return max(a[0], b[0]) < min(a[1], b[1])


def fold_case(text: str) -> str:
    """The text without differences of case, width or apostrophe."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def tokens(text: str) -> list[str]:
    """Case-folded words. A run of Han characters is one token."""
    return _TOKEN.findall(fold_case(text))


def is_han_character(text: str) -> bool:
    return HAN_CHARACTER.fullmatch(text) is not None


def main_script(text: str) -> str:
    """The text's main script: "han", "kana" or "other". A Han or kana character counts as much as a Latin word."""
    if text.isascii():
        return "other"
    han, kana = len(HAN_CHARACTER.findall(text)), len(_KANA.findall(text))
    if han + kana < max(1, len(_LATIN_WORD.findall(text))):
        return "other"
    # Formal Japanese is mostly Han.
    return "kana" if 4 * kana >= han else "han"


def sentence_spans(text: str) -> list[Span]:
    """Where each sentence starts and ends, by punctuation and line breaks."""
    spans: list[Span] = []
    continues = False
    for match in _SENTENCE.finditer(text):
        start = spans.pop()[0] if continues else match.start()
        spans.append((start, match.end()))
        continues = bool(_ABBREVIATION.search(match.group()[-8:]))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def packed_sentences(text: str, size: int) -> list[Span]:
    """Runs of whole sentences, each of at most `size` characters. A longer sentence is cut at a space."""
    spans: list[Span] = []
    for start, last in sentence_spans(text):
        while start < last:
            end = last if last - start <= size else text.rfind(" ", start + size // 2, start + size) + 1 or start + size
            fits = spans and end - spans[-1][0] <= size
            spans.append((spans.pop()[0] if fits else start, end))
            start = end
    return [(start, end) for start, end in spans if text[start:end].strip()]
