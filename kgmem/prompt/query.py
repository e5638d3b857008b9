"""What a query asks of the memory, and what the conversation so far already says."""

from dataclasses import dataclass
from datetime import datetime

from kgmem.engine.settings import Settings
from kgmem.lifecycle.language import content, has_cue, normal, sentences, topics_in, without_times
from kgmem.model import Episode
from kgmem.prompt.packing import Gist
from kgmem.text import is_chinese
from kgmem.time.expressions import find_times
from kgmem.time.instants import local
from kgmem.time.mention import TimeMention

# Cues are read from both ends of a long query, which is where a pasted document leaves the question.
_READ_CHARACTERS = 600
_RECENT_TURNS = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    text: str
    timeless: str
    """The text without its time expressions."""
    times: list[TimeMention]
    words: frozenset[str]
    topics: frozenset[str]
    chinese: bool
    is_request: bool
    """It asks for a suggestion, or for something to be chosen."""
    is_question: bool
    recalls: bool
    """It asks about the past."""

    @classmethod
    def read(cls, text: str, moment: datetime, settings: Settings) -> "Query":
        if len(text) > 2 * _READ_CHARACTERS:
            text = f"{text[:_READ_CHARACTERS]}\n{text[-_READ_CHARACTERS:]}"
        times = find_times(text, local(moment, settings.zone), week_start=settings.first_weekday)
        timeless = without_times(text, times)
        asked = [sentence for sentence in sentences(text) if has_cue("question", sentence)]
        is_request = has_cue("request", text) and not has_cue("reported", text)
        return cls(
            text=text,
            timeless=timeless,
            times=times,
            words=content(timeless),
            topics=topics_in(timeless),
            chinese=is_chinese(text),
            is_request=is_request,
            is_question=bool(asked),
            recalls=not is_request and any(has_cue("recall", sentence) for sentence in asked),
        )


class Recent:
    """The turns that the prompt already has."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = {normal(text).strip() for text in texts}
        # A question says nothing: "Do I live in Leeds?"
        told = (
            " ".join(sentence for sentence in sentences(text) if not has_cue("question", sentence))
            for text in texts[-_RECENT_TURNS:]
        )
        self._gists = [Gist.of(text) for text in told]

    def has(self, episode: Episode | None) -> bool:
        return episode is not None and bool(self._texts) and normal(episode.text).strip() in self._texts

    def says(self, gist: Gist) -> bool:
        return len(gist.terms) > 1 and any(gist.is_in(other) for other in self._gists)
