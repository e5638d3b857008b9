"""What the conversation so far already says."""

from kgmem.engine.messages import Message
from kgmem.lifecycle.language import content, has_cue, normal, sentences
from kgmem.model import Episode
from kgmem.prompt.gist import gist

_READ_CHARACTERS = 600
# Older turns count only where they are word for word what is stored.
_RECENT_TURNS, _FOLLOW_UP_TURNS = 20, 6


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
        self._gists = [gist(text) for text in told]
        self.subject = next((text for text in reversed(asked) if content(text[:_READ_CHARACTERS])), "")
        """The last thing of substance that a person said."""

    def has(self, episode: Episode | None) -> bool:
        return episode is not None and bool(self._texts) and normal(episode.text).strip() in self._texts

    def says(self, text: str) -> bool:
        said = gist(text if self._gists else "")
        return len(said.terms) > 1 and any(said.is_in(other) for other in self._gists)
