"""Whether a clause is asserted, or is only asked, supposed, reported or feared."""

from typing import Literal

from kgmem.extract.english.vocabulary import cue
from kgmem.extract.english.words import Words, lower_at

Force = Literal["asserted", "hedged", "denied", "former", "none"]


def force_of(sentence: str, words: Words, clause: range, text: str) -> Force:
    """`clause` holds the positions of its words, and `text` is all that it says."""
    start, end = clause.start, clause.stop
    before = sentence[: words[start].offset]
    is_question = sentence.endswith("?") and start == 0 and end == len(words) and "," not in text
    is_question = is_question or (sentence.endswith("?") and bool(cue("asks_about").search(before)))
    if is_question or cue("unasserted").search(before) or cue("joking").search(sentence):
        return "none"
    if cue("purpose").search(before) and cue("enabled").search(text):
        return "none"
    if cue("dreads").search(before) and cue("might").search(text):
        return "none"
    if cue("reported").search(before) and not cue("trusted_report").search(before):
        return "none"
    if cue("temporal").search(before) and not any(word.tag == "VBD" for word in words[start:end]):
        return "none"
    if before.lower().endswith("when "):
        return "former"  # "When I turned ten" is long ago.
    forces: tuple[Force, ...] = ("denied", "former", "hedged")
    led = next((force for force in forces if cue(f"leads_{force}").search(before)), None)
    return led or ("hedged" if cue("hedge").search(text) else "asserted")


def lacks_object(words: Words, subject: int, main: int) -> bool:
    """In "the kids I met at camp" the object came first, and the clause alone says too little."""
    noun = subject - 1 - (lower_at(words, subject - 1) == "that")
    if noun < 0 or words[subject].after_time or words[subject].lower == "who" or words[noun].among("adverbial_noun"):
        return False
    if words[noun].among("indefinite"):
        return True
    if words[noun].tag not in ("NN", "NNS") or all(word.dependency != "relcl" for word in words[subject : main + 1]):
        return False
    # The parser also takes "I like dogs I have two cats" for such a clause.
    following = words[main + 1] if main + 1 < len(words) else None
    has_object = following and not (
        following.is_punctuation or following.among("preposition") or following.tag.startswith("VB")
    )
    is_pointed_at = any(word.lower == "the" for word in words[max(0, noun - 3) : noun])
    return not has_object or noun < subject - 1 or (is_pointed_at and words[main + 1].tag[:2] == "NN")
