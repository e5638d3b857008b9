"""Completes a short answer from its question: "41" after "How old are you?" is "I am 41"."""

import re
from dataclasses import replace

from kgmem.extract.english.prose import Sentence
from kgmem.extract.english.spelling import standardise
from kgmem.extract.english.vocabulary import cue, expression
from kgmem.extract.protocol import Turn
from kgmem.lang.keys import terms
from kgmem.lang.segments import sentence_spans
from kgmem.resources import lexicon

_LONGEST_ANSWER = 8
_QUESTION_WINDOW = 400
_TURNED = {"you": "I", "your": "my", "yours": "mine", "yourself": "myself", "any": "some"}


def completed_answers(turn: Turn, opening: Sentence) -> list[Sentence]:
    """What the message's opening sentence says in reply to the turn before it, as full sentences."""
    asking = turn.earlier[-1] if turn.earlier else None
    if asking is None or asking.speaker == turn.episode.speaker:
        return []
    for question in _questions(asking.text[-_QUESTION_WINDOW:]):
        if texts := _chosen(question, opening.text) or [
            *_yes_or_no(question, opening.text),
            *_filled_in(question, opening.text),
        ]:
            return [replace(opening, text=text, context=(asking.id,)) for text in texts]
    return []


def _questions(text: str) -> list[str]:
    """The questions that end the text, the last first, without what softens them."""
    sentences = [text[start:end] for start, end in sentence_spans(text)][-3:]
    asked = [sentence for sentence in reversed(sentences) if sentence.endswith("?")]
    return [cue("question_padding").sub("", standardise(question)).strip(" ?,") for question in asked]


def _chosen(question: str, answer: str) -> list[str]:
    """Answers "Do you still live in Leeds, or is it Porto?" by a name, or by yes or no to its first half."""
    options = cue("either").match(question)
    if options is None:
        return []
    first, second = options["first"], options["second"]
    said, reply = set(terms(answer)), cue("yes_or_no").match(answer)
    if cue("no_fragment").match(answer) and not reply:
        return []
    if set(terms(second)) <= said or (reply and reply["no"] and len(answer.split()) == 1):
        slot = cue("asked_value").search(first.partition(" still ")[2])
        kept = first.rpartition(" ")[0] + " " if slot is None else first[: first.index(" still ") + 7 + slot.end()]
        return _yes_or_no(kept + second, "yes")
    return _yes_or_no(first, "yes" if said and said - {"still"} <= set(terms(first)) else answer)


def _yes_or_no(question: str, answer: str) -> list[str]:
    asked, reply = cue("closed_question").search(question), cue("yes_or_no").match(answer.replace("’", "'"))
    if not asked or not reply or " or " in asked["rest"]:
        return []
    auxiliary, subject = asked["auxiliary"].lower(), _turned(asked["subject"])
    rest = _turned(asked["rest"])
    if subject == "I":
        auxiliary = {"are": "am", "were": "was"}.get(auxiliary, auxiliary)
    if reply["no"]:
        # A plain no to "do you like it?" is too weak for a dislike.
        rest = rest.removeprefix("still ")
        # "No, Lund" puts its word in the place of the one asked about.
        instead, slot = cue("instead").match(answer, reply.end()), cue("asked_value").search(rest)
        others = [f"{subject} {auxiliary} {rest[: slot.end()]}{instead[1]}"] if instead and slot else []
        return [f"{subject} {auxiliary} no longer {rest}", *others]
    # In "yes, two cats" the details say it better.
    return [] if _filled_in(question, answer) else [f"{subject} {auxiliary} {rest}"]


def _filled_in(question: str, answer: str) -> list[str]:
    fragment = cue("answer_padding").sub("", answer).strip(" .!,")
    if not fragment or cue("no_fragment").match(fragment):
        return []
    if re.match(r"I (?!am\b)", standardise(fragment)):
        return []  # "Took up golf" is a sentence of its own.
    fragment = cue("afterthought").sub("", fragment)
    if len(fragment.split()) > _LONGEST_ANSWER or "?" in fragment:
        return []
    for source, template in lexicon("english/answers")["questions"]:
        if asked := expression(source).search(question):
            parts = {name: _turned(text or "") for name, text in asked.groupdict().items()}
            return [re.sub(r"\b(in|at|to|from) \1\b", r"\1", template.format(fragment, **parts))]
    return []


def _turned(words: str) -> str:
    """The asker's words from the side of the one who answers."""
    return " ".join(_TURNED.get(word.lower(), word) for word in words.split())
