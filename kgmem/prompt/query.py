"""What a query asks of the memory, and what the conversation so far already says."""

from dataclasses import dataclass
from datetime import datetime

from kgmem.engine.messages import Message
from kgmem.engine.settings import Settings
from kgmem.lifecycle.language import content, has_cue, normal, sentences, topic, topics_in, widened, without_times
from kgmem.model import Episode
from kgmem.prompt.packing import Gist
from kgmem.resources import lexicon
from kgmem.text import is_chinese
from kgmem.time.expressions import find_times
from kgmem.time.instants import local
from kgmem.time.mention import TimeMention

# Cues are read from both ends of a long query, which is where a pasted document leaves the question.
_READ_CHARACTERS = 600
# Older turns count only where they are word for word what is stored.
_RECENT_TURNS, _FOLLOW_UP_TURNS = 20, 6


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

    @property
    def is_empty(self) -> bool:
        """Whether it is only a greeting, thanks or a "yes", about which there is nothing to recall."""
        return has_cue("greeting", self.text) or not (self.words or self.times or self.is_question or self.is_request)

    @property
    def goes_out(self) -> bool:
        """Whether it is about going somewhere."""
        return any(topic(name).get("outing") for name in widened(self.topics))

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
            words=content(timeless) - content(lexicon("lifecycle")["light"]["asking"] if is_request else ""),
            topics=topics_in(timeless),
            chinese=is_chinese(text),
            is_request=is_request,
            is_question=bool(asked),
            recalls=not is_request and any(has_cue("recall", sentence) for sentence in asked),
        )


class Recent:
    """The turns that the prompt already has."""

    def __init__(self, messages: list[Message]) -> None:
        texts = [message.text for message in messages]
        asked = [message.text for message in messages[-_FOLLOW_UP_TURNS:] if message.role == "user"]
        self._texts = {normal(text).strip() for text in texts}
        # A question says nothing: "Do I live in Leeds?"
        told = (
            " ".join(sentence for sentence in sentences(text) if not has_cue("question", sentence))
            for text in texts[-_RECENT_TURNS:]
        )
        self._gists = [Gist.of(text) for text in told]
        self.subject = next((text for text in reversed(asked) if content(text[:_READ_CHARACTERS])), "")
        """The last thing of substance that a person said."""

    def has(self, episode: Episode | None) -> bool:
        return episode is not None and bool(self._texts) and normal(episode.text).strip() in self._texts

    def says(self, text: str) -> bool:
        gist = Gist.of(text if self._gists else "")
        return len(gist.terms) > 1 and any(gist.is_in(other) for other in self._gists)
