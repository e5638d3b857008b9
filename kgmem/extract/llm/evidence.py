"""Looks in what people wrote for what the model says that they wrote."""

import re
from decimal import Decimal

from kgmem.lang.english.times.words import NUMBER_WORD
from kgmem.lang.keys import singular, terms
from kgmem.lang.segments import HAN, Span, fold_case, sentence_spans, tokens
from kgmem.resources import lexicon

_PIECE = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_LETTER = rf"[^\W_{HAN}]"
_HAN = re.compile(f"[{HAN}]")
_FIGURE = re.compile(r"(\d+(?:[.,]\d+)*)\s?(k\b|m\b|w\b|thousand|grand|million|[千万萬亿])?")
_SCALES = {"k": 3, "thousand": 3, "grand": 3, "千": 3, "w": 4, "万": 4, "萬": 4, "m": 6, "million": 6, "亿": 8}


def locate(quote: str, text: str) -> Span | None:
    """Where the quote's words stand in the text. Models alter case, spacing and punctuation as they copy."""
    pieces = _PIECE.findall(quote)
    if not pieces or sum(map(len, pieces)) > len(text):
        return None
    before = "" if _HAN.match(pieces[0]) else f"(?<!{_LETTER})"
    after = "" if _HAN.match(pieces[-1]) else f"(?!{_LETTER})"
    match = re.search(before + r"[\W_]*+".join(map(re.escape, pieces)) + after, text, re.IGNORECASE)
    return match.span() if match else None


def sentences_around(span: Span, text: str) -> Span:
    touched = [span, *((start, end) for start, end in sentence_spans(text) if start < span[1] and span[0] < end)]
    return min(start for start, _ in touched), max(end for _, end in touched)


def says(text: str, words: str, *, exactly: bool) -> bool:
    """Whether the words come from the text: all of them, or else half ("buy milk" from "bought milk")."""
    if locate(words, text):
        return True
    folded = fold_case(text)
    present = {*terms(text.replace("’", " ").replace("'", " ")), *terms(text), *map(singular, tokens(text))}
    found = {term: term in folded if _HAN.match(term) else term in present for term in terms(words)}
    if not found or not all(is_there for term, is_there in found.items() if term[0].isdigit()):
        return False
    return all(found.values()) if exactly else 2 * sum(found.values()) >= len(found)


def gives_amount(text: str, amount: Decimal) -> bool:
    """An amount in digits must be there. One in words is taken on trust, if there is such a word."""
    folded = fold_case(text)
    for digits, scale in _FIGURE.findall(folded):
        # A comma may group thousands or mark decimals.
        for reading in (digits.replace(",", ""), digits.replace(".", "").replace(",", ".")):
            if reading.count(".") <= 1 and amount in (Decimal(reading), Decimal(reading).scaleb(_SCALES.get(scale, 0))):
                return True
    return bool(re.search(rf"\b{NUMBER_WORD}\b|{lexicon('llm')['number_words']}", folded))
