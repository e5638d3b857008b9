"""Which embedder a user's vectors come from."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path

from kgmem.embed.loading import load_embedder
from kgmem.embed.protocol import Embedder
from kgmem.entries import EMBEDDER
from kgmem.errors import InputError, ModelError
from kgmem.lang import DEFAULT, Language, language_of, languages
from kgmem.lang.words import is_english
from kgmem.model import Entry
from kgmem.time.instants import now

ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Hysteresis: staying multilingual takes half the share that switching does, to avoid repeated re-embedding.
_SHARE_TO_SWITCH, _EASE_TO_STAY = 0.2, 2


@dataclass(frozen=True, slots=True)
class EmbedderState:
    """The name of a user's embedder, and counts of their messages by language. It holds no vector."""

    name: str | None = None
    chosen: bool = False
    """The caller named the embedder, so it does not change with the user's language."""
    messages: int = 0
    english: int = 0
    foreign: int = 0
    """Messages that are surely English, and surely not. Short ones count as neither."""
    languages: Mapping[str, int] = field(default_factory=dict)
    """The number of messages in each language other than the default, by its name."""

    @classmethod
    def stored_in(cls, entries: Mapping[str, Entry]) -> "EmbedderState":
        counts = dict(entries[EMBEDDER.id()].value) if EMBEDDER.id() in entries else {}
        own = {each.name: counts.pop(each.name) for each in fields(cls) if each.name in counts}
        return cls(**own, languages=counts)

    def entry(self) -> Entry:
        value = asdict(self)
        return Entry(id=EMBEDDER.id(), value=value.pop("languages") | value, recorded_at=now())

    def after(self, texts: Iterable[str]) -> "EmbedderState":
        """A copy with these messages added to the counts."""
        texts = list(texts)
        english = [is_english(text) for text in texts]
        claimed = Counter(language.name for language in map(language_of, texts) if language is not DEFAULT)
        return replace(
            self,
            messages=self.messages + len(texts),
            english=self.english + english.count(True),
            foreign=self.foreign + english.count(False),
            languages=dict(claimed + Counter(self.languages)),
        )

    def using(self, other: "EmbedderState") -> "EmbedderState":
        """These counts with the other's embedder."""
        return replace(self, name=other.name, chosen=other.chosen)

    @property
    def language(self) -> Language:
        """The language of more than half the messages, or else the default."""
        return next((each for each in languages() if 2 * self.languages.get(each.name, 0) > self.messages), DEFAULT)

    @property
    def suited(self) -> str:
        """The embedder that the user should have."""
        if self.name and self.chosen:
            return self.name
        ease = _EASE_TO_STAY if self.name == MULTILINGUAL else 1
        enough = max(1, _SHARE_TO_SWITCH * self.messages / ease)
        mostly_foreign = self.foreign >= enough and self.foreign * ease > self.english
        return MULTILINGUAL if sum(self.languages.values()) >= enough or mostly_foreign else ENGLISH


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

    def assigned(self, embedding: EmbedderState) -> EmbedderState:
        """`embedding`, given an embedder if it has none yet."""
        if embedding.name is None:
            return replace(embedding, name=self.chosen_name or embedding.suited, chosen=self._choice is not None)
        if self.chosen_name not in (None, embedding.name):
            raise ModelError(
                f"This user's vectors were made by {embedding.name!r}, not {self.chosen_name!r}. Open the memory "
                f"without naming an embedder, or change over with: kgmem reembed --embedder {self.chosen_name}"
            )
        return embedding

    def of(self, embedding: EmbedderState) -> Embedder:
        name = self.assigned(embedding).name
        assert name is not None
        return self._choice if isinstance(self._choice, Embedder) else load_embedder(name)
