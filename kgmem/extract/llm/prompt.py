"""Divides turns into calls, and writes each call's prompt."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from kgmem.catalogue import Catalogue
from kgmem.extract.protocol import Turn
from kgmem.lang.segments import sentence_spans
from kgmem.model import Episode
from kgmem.resources import lexicon

_CALL_CHARACTERS = 4_000
_EARLIER_TURNS = 4
_EARLIER_CHARACTERS = 600


@dataclass(frozen=True, slots=True)
class Passage:
    """A turn's message, or a part of one that is too long for a call."""

    turn: Turn
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.turn.episode.text[self.start : self.end]

    def with_less_context(self) -> "Passage":
        """With only the message before it, which may be its question, and after that with none."""
        earlier = self.turn.earlier
        return replace(self, turn=replace(self.turn, earlier=earlier[-1:] if len(earlier) > 1 else ()))


class Dialogue:
    """The messages of one call, under the numbers by which the model refers to them."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages: dict[int, Passage] = {}
        self.episodes: dict[int, Episode] = {}
        self._lines: list[dict[str, object]] = []
        sessions: dict[str, list[Passage]] = {}
        for passage in passages:
            sessions.setdefault(passage.turn.episode.session_id, []).append(passage)
        for session in sessions.values():
            if self._lines:
                self._lines.append({"new_conversation": True})
            for passage in session:
                shown = {episode.id for episode in self.episodes.values()}
                for earlier in passage.turn.earlier[-_EARLIER_TURNS:]:
                    if earlier.id not in shown:
                        self._show(earlier, _abridged(earlier.text), extract=False)
                self.passages[self._show(passage.turn.episode, passage.text, extract=True)] = passage

    @property
    def text(self) -> str:
        # As JSON with "<" escaped, no message can close the delimiter or pass for another line.
        lines = (json.dumps(line, ensure_ascii=False).replace("<", "\\u003c") for line in self._lines)
        return "\n".join(["<dialogue>", *lines, "</dialogue>"])

    def _show(self, episode: Episode, text: str, *, extract: bool) -> int:
        number = len(self.episodes) + 1
        self.episodes[number] = episode
        self._lines.append({"n": number, "speaker": episode.speaker, "extract": extract, "text": text})
        return number


def instructions(catalogue: Catalogue) -> str:
    known = lexicon("llm")
    hints = known["hints"]
    listed = ", ".join(f"{p.name} ({hints[p.name]})" if p.name in hints else p.name for p in catalogue)
    return str(known["system"]).replace("{predicates}", listed).strip()


def calls(turns: Iterable[Turn], size: int) -> Iterator[list[Passage]]:
    """The turns' passages, as many to a call as `size` and the limit on text allow."""
    call: list[Passage] = []
    for passage in (passage for turn in turns for passage in _passages(turn)):
        if len(call) == size or sum(p.end - p.start for p in (*call, passage)) > _CALL_CHARACTERS:
            yield call
            call = []
        call.append(passage)
    if call:
        yield call


def _passages(turn: Turn) -> Iterator[Passage]:
    text, start = turn.episode.text, 0
    while len(text) - start > _CALL_CHARACTERS:
        sentences = sentence_spans(text[start : start + _CALL_CHARACTERS])
        # The last sentence of the window is probably unfinished.
        end = start + (sentences[-1][0] if len(sentences) > 1 else _CALL_CHARACTERS)
        yield Passage(turn, start, end)
        start = end
    yield Passage(turn, start, len(text))


def _abridged(text: str) -> str:
    """A long message names its topic at the start, and asks its question at the end."""
    half = _EARLIER_CHARACTERS // 2
    return text if len(text) <= _EARLIER_CHARACTERS else f"{text[:half]} … {text[-half:]}"
