"""Parses sentences, and hands on the words in a form that is quick to match against."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from kgmem.extract.english.prose import QUOTATION, Sentence
from kgmem.extract.english.vocabulary import base_of_irregular, entry_ending, forms, word_class
from kgmem.extract.pipelines import load_pipeline

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

PIPELINE = "en_core_web_sm"
POSSESSIVES = ("my", "our", "his", "her")
_JOINERS = ("-", "/", "+", "#", "&")


@dataclass(slots=True, kw_only=True, eq=False)
class Word:
    text: str
    lower: str
    forms: frozenset[str]
    tag: str
    """From the Penn Treebank."""
    dependency: str
    index: int
    head: int
    """The index of the word that it depends on."""
    left_edge: int
    """The index of the first word of its subtree."""
    offset: int
    """Where it starts in the sentence."""
    is_punctuation: bool
    quoted: bool
    capitalised: bool
    """Written as a name, and not only because it opens the sentence."""
    unknown: bool
    """In no dictionary, and so perhaps a name typed in lower case."""
    after_time: bool = False
    """It follows a time expression, and so cannot continue the phrase before that."""

    def among(self, name: str) -> bool:
        """Whether the word, as it is written, belongs to the class."""
        return self.lower in word_class(name) and not self.quoted

    def kind_of(self, name: str) -> bool:
        """Whether any base form of the word belongs to the class."""
        return not self.forms.isdisjoint(word_class(name))

    @property
    def is_finite(self) -> bool:
        return self.tag in ("VBD", "VBP", "VBZ", "MD")

    def is_subject_of(self, verb: "Word") -> bool:
        return self.head == verb.index and self.dependency.startswith(("nsubj", "csubj"))

    @property
    def could_be_name(self) -> bool:
        return self.capitalised or ((self.unknown or self.tag.startswith("NNP")) and not self.among("function"))


Words = Sequence[Word]


def written(words: Iterable[Word]) -> str:
    return " ".join(word.text for word in words).replace(" '", "'").replace(" ,", ",")


def lower_at(words: Words, position: int) -> str:
    return words[position].lower if 0 <= position < len(words) else ""


def opens_clause(words: Words, position: int) -> bool:
    """Whether the word is "I", or follows one that a clause can follow."""
    return (
        position == 0
        or lower_at(words, position) == "i"
        or words[position - 1].is_punctuation
        or words[position - 1].among("before_clause")
    )


def base_form(verb: Word) -> str:
    if verb.lower in base_of_irregular():
        return base_of_irregular()[verb.lower]
    if verb.lower in dictionary("verb") and not verb.lower.endswith(("ed", "ing")):
        return verb.lower
    known = sorted(form for form in verb.forms - {verb.lower} if form in dictionary("verb"))
    if known[1:] and known[1] == known[0] + known[0][-1]:
        return known[0]  # "Putting" is seldom golf.
    # "Hoping" is from "hope", since "hop" would double its consonant; "singing" is not from "singe".
    return (known[-1] if re.search(r"[^aeiou][aeiou][^aeiouwxy]$", known[0]) else known[0]) if known else verb.lower


def parse(sentences: Sequence[Sentence]) -> list[list[Word]]:
    if not sentences:
        return []
    # The lemmatiser is loaded for its dictionary alone.
    texts = (sentence.text for sentence in sentences)
    documents = _pipeline().pipe(texts, batch_size=64, disable=["lemmatizer"])
    return [_words(doc, sentence) for doc, sentence in zip(documents, sentences, strict=True)]


def _pipeline() -> "Language":
    return load_pipeline(PIPELINE, exclude=("ner", "senter", "attribute_ruler"))


@cache
def dictionary(*parts_of_speech: str) -> Container[str]:
    """The base forms that the pipeline's lemmatiser knows."""
    index = _pipeline().get_pipe("lemmatizer").lookups.get_table("lemma_index")  # type: ignore[attr-defined]
    return frozenset(word for part in parts_of_speech for word in index[part])


def _words(doc: "Doc", sentence: Sentence) -> list[Word]:
    groups = _compounds(doc)
    index_of = {token.i: index for index, group in enumerate(groups) for token in group}
    quotations = iter(sentence.quotations)
    known = dictionary("noun", "verb", "adj", "adv")
    words = []
    for index, group in enumerate(groups):
        main = next((token for token in reversed(group) if index_of[token.head.i] != index), group[-1])
        text = "".join(token.text for token in group)
        quoted = text == QUOTATION
        text = next(quotations, text) if quoted else text
        lower = text.lower()
        unknown = text.isalpha() and not any(form in known for form in forms(lower))
        is_subject = main.tag_ == "JJ" and main.i + 1 < len(doc) and doc[main.i + 1].tag_ in ("VBD", "VBZ")
        opens_as_name = (unknown or is_subject or main.tag_.startswith("NNP")) and lower not in word_class("function")
        words.append(
            Word(
                text=text,
                lower=lower,
                forms=frozenset() if quoted else forms(lower),
                tag="NNP" if quoted else _tag(main, lower),
                dependency=main.dep_,
                index=index,
                head=index_of[main.head.i],
                left_edge=index_of[main.left_edge.i],
                offset=group[0].idx,
                is_punctuation=not any(map(str.isalnum, text)),
                quoted=quoted,
                capitalised=quoted or (text != lower and text != "I" and (index > 0 or opens_as_name)),
                unknown=unknown,
            )
        )
    return words


def _tag(token: "Token", lower: str) -> str:
    """The tagger's choice, unless the dictionary rules it out: "metformin" is no verb, and "rep" no adjective."""
    if lower in word_class("function") or "-" in lower:
        return token.tag_
    before = token.doc[token.i - 1] if token.i else None
    if before and token.tag_ == "VBZ" and before.tag_ == "VBP" and lower[:-1] in dictionary("noun"):
        return "NNS"  # "I swim laps".
    if before and token.tag_ in ("VB", "VBP") and before.tag_ in ("CC", ",", "VB", "VBP") and before.dep_ != "aux":
        return token.tag_ if any(form in dictionary("verb") for form in forms(lower)) else "NN"
    is_noun = lower in dictionary("noun") or entry_ending([lower], "medication") is not None
    return "NN" if token.tag_ == "JJ" and is_noun and lower not in dictionary("adj") else token.tag_


def _compounds(doc: "Doc") -> list[list["Token"]]:
    """The tokens, with those that make one word ("left-handed", "CI/CD", "$4.50") grouped."""
    groups: list[list[Token]] = []
    for token in doc:
        last = groups[-1][-1] if groups else None
        touches = last is not None and not last.whitespace_
        if last and touches and (token.text in (*_JOINERS, "%") or last.text in _JOINERS or last.is_currency):
            groups[-1].append(token)
        else:
            groups.append([token])
    return groups
