"""Which embedder a user's vectors come from."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from kgmem.embed.loading import load_embedder
from kgmem.embed.protocol import Embedder
from kgmem.errors import InputError, ModelError
from kgmem.model import Entry
from kgmem.text import is_chinese, is_english
from kgmem.time.instants import now

ENTRY = "embedder:"
ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Staying takes half of what switching does, so that a user near the line is not embedded again and again.
_SHARE_TO_SWITCH, _EASE_TO_STAY = 0.2, 2


@dataclass(frozen=True, slots=True)
class Embedding:
    """The embedder that made a user's vectors, and the mix of languages that it has met."""

    name: str | None = None
    chosen: bool = False
    """It was named by the caller, and so does not follow the language."""
    messages: int = 0
    chinese: int = 0
    english: int = 0
    foreign: int = 0
    """Messages in any other language. Short ones count as neither."""

    @classmethod
    def stored_in(cls, entries: Mapping[str, Entry]) -> "Embedding":
        return cls(**entries[ENTRY].value) if ENTRY in entries else cls()

    def entry(self) -> Entry:
        return Entry(id=ENTRY, value=asdict(self), recorded_at=now())

    def after(self, texts: Iterable[str]) -> "Embedding":
        read = [(is_chinese(text), is_english(text)) for text in texts]
        return replace(
            self,
            messages=self.messages + len(read),
            chinese=self.chinese + sum(chinese for chinese, _ in read),
            english=self.english + sum(english is True for _, english in read),
            foreign=self.foreign + sum(english is False for _, english in read),
        )

    @property
    def suited(self) -> str:
        """The embedder that the user should have."""
        if self.name and self.chosen:
            return self.name
        ease = _EASE_TO_STAY if self.name == MULTILINGUAL else 1
        enough = max(1, _SHARE_TO_SWITCH * self.messages / ease)
        mostly_foreign = self.foreign >= enough and self.foreign * ease > self.english
        return MULTILINGUAL if self.chinese >= enough or mostly_foreign else ENGLISH


def checked_embedder(choice: object) -> str | Embedder:
    if isinstance(choice, Embedder):
        return choice
    if isinstance(choice, str | Path) and str(choice).strip():
        # The name is stored, and must mean the same from another working directory.
        return str(Path(choice).resolve() if Path(choice).is_dir() else choice)
    raise InputError("embedder must be a model's name or folder, or an object with `name` and `embed`.")


class Embedders:
    """The embedder that the caller chose, if any, else each user's own."""

    def __init__(self, choice: str | Embedder | None) -> None:
        self._choice = None if choice is None else checked_embedder(choice)
        self.chosen_name = self._choice.name if isinstance(self._choice, Embedder) else self._choice

    def assigned(self, embedding: Embedding) -> Embedding:
        """`embedding`, given an embedder if it has none yet."""
        if embedding.name is None:
            return replace(embedding, name=self.chosen_name or embedding.suited, chosen=self._choice is not None)
        if self.chosen_name not in (None, embedding.name):
            raise ModelError(
                f"This user's vectors were made by {embedding.name!r}, not {self.chosen_name!r}. Open the memory "
                f"without naming an embedder, or change over with: kgmem reembed --embedder {self.chosen_name}"
            )
        return embedding

    def of(self, embedding: Embedding) -> Embedder:
        name = self.assigned(embedding).name
        assert name is not None
        return self._choice if isinstance(self._choice, Embedder) else load_embedder(name)
