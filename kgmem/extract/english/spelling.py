"""Rewrites chat typing as the plain written English that the parser was trained on."""

import re

from kgmem.extract.english.vocabulary import cue, expression
from kgmem.resources import lexicon

_WORD = re.compile(r"(?<![\w-])'?[A-Za-z]+(?:'[A-Za-z]+|/o?(?!\w))?(?![\w-])")
_SEGMENT_START = re.compile(r"^|[,;:!] | - |\b(?:so|but) ")


def standardise(text: str) -> str:
    """Spells out contractions and slang, drops fillers and restores a dropped "I". Content words stay."""
    rules = lexicon("english/spelling")
    text = " ".join(text.replace("’", "'").split())
    if text.isupper():
        text = text.lower()

    def spelled_out(word: re.Match[str]) -> str:
        is_acronym = word.group().isupper() and len(word.group()) > 1
        return word.group() if is_acronym else str(rules["words"].get(word.group().lower(), word.group()))

    text = _WORD.sub(spelled_out, text)
    for source, replacement in rules["rewrites"]:
        text = expression(source).sub(replacement, text)
    return _with_subjects(" ".join(text.split()))


def _with_subjects(text: str) -> str:
    """ "Went vegan" becomes "I went vegan", unless someone else has been spoken of."""
    for boundary in reversed(list(_SEGMENT_START.finditer(text))):
        before, segment = text[: boundary.end()], text[boundary.end() :]
        if cue("other_subject").search(before):
            continue
        for subject, source in lexicon("english/spelling")["dropped_subjects"].items():
            # A verb shares the subject before it without help; "40 now" has no verb to do so.
            is_needed = not cue("own").search(before) or (subject == "I am" and cue("news").search(segment))
            if is_needed and expression(source).match(segment):
                text = f"{before}{subject} {segment[0].lower()}{segment[1:]}"
                break
    return text
