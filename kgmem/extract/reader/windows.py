"""Cuts a message into the stretches that the tagger reads, each with the text that it needs from before."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kgmem.extract.protocol import Turn
from kgmem.lang import language_of
from kgmem.lang.patterns import cue
from kgmem.lang.segments import Span, packed_sentences, sentence_spans
from kgmem.model import Episode

# As shares of a language's chunk, which is about 128 tokens.
_WINDOW, _SHORT_MESSAGE, _EARLIER = 0.8, 0.25, 0.2
_OWN_TURNS, _LONGEST_ITEM, _BARE_REPLY = 2, 80, 3
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Window:
    earlier: str
    text: str
    start: int
    """Of `text` in the message."""
    sources: tuple[tuple[int, str], ...] = ()
    """If `earlier` is from other messages: where each one's part ends, and its id."""
    is_answer: bool = False
    """Whether `earlier` is someone else's question."""

    @property
    def whole(self) -> str:
        return self.earlier + self.text

    def in_message(self, span: Span) -> Span | None:
        """From a span of `whole`. None if it starts in the earlier text."""
        shift = self.start - len(self.earlier)
        return None if span[0] < len(self.earlier) else (span[0] + shift, span[1] + shift)

    def source_of(self, span: Span) -> tuple[str, ...]:
        """The id of the other message that the span is in, if any."""
        return tuple(key for end, key in self.sources if span[0] < end)[:1]


def windows(turn: Turn) -> Iterator[Window]:
    """All of the message but its blocks of code."""
    if _answers_a_conflict(turn):
        return
    text = _without_code(turn.episode.text)
    chunk = language_of(text).lengths.chunk
    before, heading = "", ""
    for start, end in packed_sentences(text, int(_WINDOW * chunk)):
        if len(text) <= _SHORT_MESSAGE * chunk:
            yield (window := _after_earlier_turns(turn, text[start:end], start))
            # The speaker's earlier turns may as well distract the tagger as help it.
            if window.earlier and not window.is_answer:
                yield Window("", window.text, start)
        else:
            yield Window(heading or before, text[start:end], start)
        before = _tail(text[start:end])
        # The items of a long list mean nothing without the line that opens it.
        lines = [line.strip() for line in text[start:end].split("\n")]
        heading = next((_tail(line) for line in reversed(lines) if line.endswith((":", "："))), heading)
        heading = heading if len(lines) > 1 and len(lines[-1]) <= _LONGEST_ITEM else ""


def _without_code(text: str) -> str:
    return _CODE_BLOCK.sub(lambda code: "\n" * len(code[0]), text)


def _after_earlier_turns(turn: Turn, text: str, start: int) -> Window:
    """A short message may answer the last turn's question, or go on from the speaker's own last turns."""
    own = [episode for episode in turn.earlier if _is_own(episode, turn)]
    is_answer = any(last not in own and last.text.rstrip().endswith(("?", "？")) for last in turn.earlier[-1:])
    shown = turn.earlier[-1:] if is_answer else own[-_OWN_TURNS:]
    earlier, sources = "", []
    for episode in shown:
        earlier += "\n" * bool(earlier) + _tail(_without_code(episode.text))
        sources.append((len(earlier), episode.id))
    return Window(earlier, text, start, tuple(sources), is_answer)


def _answers_a_conflict(turn: Turn) -> bool:
    """Whether it is a bare reply to a question such as "Are you still 30?", which `facts.conflicts` reads exactly."""
    asked = turn.earlier[-1].text[-500:] if turn.earlier and not turn.earlier[-1].from_person else ""
    return rough_tokens(turn.episode.text) <= _BARE_REPLY and bool(cue("question", "answers").search(asked))


def rough_tokens(text: str) -> float:
    """About how many of the encoder's tokens the text has."""
    return len(text) * 128 / language_of(text).lengths.chunk


def _is_own(episode: Episode, turn: Turn) -> bool:
    return episode.from_person and episode.name == turn.episode.name


def _tail(text: str) -> str:
    """The last sentences that fit, or else the end of the last."""
    size = int(_EARLIER * language_of(text[-500:]).lengths.chunk)
    text = text.rstrip()[-2 * size :]
    return text[next((start for start, _ in sentence_spans(text) if len(text) - start <= size), -size) :]
