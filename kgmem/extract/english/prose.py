"""Finds the sentences in which a speaker speaks for themselves: no code, quotation, paste or role-play."""

import re
from dataclasses import dataclass

from kgmem.extract.english.vocabulary import cue
from kgmem.extract.protocol import Turn
from kgmem.lang.segments import sentence_spans

QUOTATION = "Quotation"
"""Stands for quoted words, which the parser then takes for one name."""

# Past this length a message is a paste, and only a short line before or after it is the speaker's.
_LONGEST_MESSAGE = 2500
_LONGEST_FRAME = 400
_LONGEST_SENTENCE = 600
_HIDDEN = "\ue000"
_CODE = re.compile(
    r"```.*?(?:```|\Z)|\"\"\".*?\"\"\"|`[^`\n]*`|https?://\S+"
    r"|^(?:[ ]*>|[ ]{4}|\t|\s*(?://|#+ |def |import |SELECT ))[^\n]*|^[^\n]*(?:[{}]|\);)$",
    re.DOTALL | re.MULTILINE,
)
_QUOTED = re.compile(
    r"(?<!\d)\"[^\"]{1,1500}\"|“[^”]{1,1500}”|«[^»]{1,1500}»"
    r"|(?<![\w'’])['‘](?!(?:em|cause|til|till|bout|n)\b|\d\d)\w(?:[^'’\n]|(?<=\w)['’](?=\w)){0,300}['’](?!\w)"
    r"|\*(?-i:[A-Z])[^*\n]{1,80}\*"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    span: tuple[int, int]
    quotations: tuple[str, ...] = ()
    """What each `QUOTATION` in the text stands for."""
    context: tuple[str, ...] = ()
    """Ids of the earlier messages that the text was completed from."""


def own_sentences(turn: Turn) -> list[Sentence]:
    text = turn.episode.text
    if is_role_play(turn):
        return []
    return [sentence for start, end in _own_parts(text) for sentence in _sentences(text[start:end], start)]


def is_role_play(turn: Turn) -> bool:
    for episode in (turn.episode, *reversed(turn.earlier)):
        opening = episode.text[:_LONGEST_FRAME]
        if episode.from_person and cue("role_play_ends").search(opening):
            return False
        if episode.from_person and episode is not turn.episode and cue("role_play").search(opening):
            return True
    return False


def _own_parts(text: str) -> list[tuple[int, int]]:
    if handover := cue("handover").search(text, 0, _LONGEST_MESSAGE):
        return [(0, handover.end())]
    if len(text) <= _LONGEST_MESSAGE:
        return [] if cue("letter").search(text) else [(0, len(text))]
    first, last = text.find("\n"), text.rstrip().rfind("\n") + 1
    frames = [(0, first), (last, len(text))] if first > 0 else []
    return [
        (start, end)
        for start, end in frames
        if end - start <= _LONGEST_FRAME and cue("request").search(text, start, end)
    ]


def _sentences(text: str, offset: int) -> list[Sentence]:
    masked = _QUOTED.sub(_hide, _CODE.sub(lambda code: "\n" * len(code.group()), text.replace(_HIDDEN, " ")))
    sentences = []
    for start, end in sentence_spans(masked):
        said = masked[start:end]
        if fiction := cue("fiction").search(said):
            said = said[: fiction.start()]
        if len(said) <= _LONGEST_SENTENCE:
            hidden = re.finditer(f"{_HIDDEN}+", said)
            quotations = tuple(text[start + m.start() : start + m.end()].strip("\"'“”‘’«»*,.") for m in hidden)
            said = re.sub(f"{_HIDDEN}+", QUOTATION, said.replace(QUOTATION, QUOTATION.lower()))
            sentences.append(Sentence(said, (offset + start, offset + end), quotations))
        if fiction:
            break
    return sentences


def _hide(quoted: re.Match[str]) -> str:
    """Keeps the length, and a full stop inside the marks that also ends the sentence around them."""
    after = quoted.string[quoted.end() : quoted.end() + 2]
    closes = quoted.group()[-2] == "." and after[1:].isupper()
    return _HIDDEN * (len(quoted.group()) - closes) + "." * closes
