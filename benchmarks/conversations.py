"""Dialogue with questions about it, in the one shape that every data set is read into."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from kgmem import Memory
from kgmem.engine.embedders import EmbedderState

DATA = Path(__file__).with_name("data")
_BATCH = 500


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: tuple[frozenset[str], ...]
    """Message ids for each piece of evidence. Any one of its messages finds a piece."""
    as_of: datetime
    category: str = ""
    quotes: tuple[str, ...] = ()
    """For each piece, the words in it that answer, where those are known."""
    stale: tuple[str, ...] = ()
    """Words that name an earlier answer."""

    def recall(self, found: Iterable[str]) -> float:
        ids = set(found)
        return sum(not ids.isdisjoint(piece) for piece in self.evidence) / len(self.evidence)


@dataclass(frozen=True, slots=True)
class Conversation:
    user_id: str
    messages: list[dict[str, Any]]
    """As `Memory.add` takes them, each with an id, a session and a timestamp."""
    questions: list[Question]

    @property
    def embedder(self) -> str:
        """The model that kgmem picks for this dialogue by default."""
        return EmbedderState().after(message["content"] for message in self.messages).suited

    def add_to(self, memory: Memory, *, extract: bool = True) -> None:
        for start in range(0, len(self.messages), _BATCH):
            memory.add(self.messages[start : start + _BATCH], user_id=self.user_id, extract=extract)


def message(
    key: str, session: str, at: datetime, text: str, *, role: str = "user", name: str | None = None
) -> dict[str, Any]:
    return {"id": key, "session_id": session, "timestamp": at, "role": role, "name": name, "content": text}


def written_questions(chat: Conversation) -> list[Question]:
    """Our model-written questions about a public chat. Their evidence is `message:start:end`, and holds no text."""
    as_of, questions = max(m["timestamp"] for m in chat.messages) + timedelta(days=1), []
    for line in data_lines(f"questions/{chat.user_id}.txt"):
        kind, text, cited = line.split(" | ")
        places = [tuple(map(int, place.split(":"))) for place in cited.split()]
        evidence = tuple(frozenset([chat.messages[number]["id"]]) for number, _, _ in places)
        quotes = tuple(chat.messages[number]["content"][start:end] for number, start, end in places)
        questions.append(Question(text, evidence, as_of, kind, quotes))
    return questions


def data_lines(pattern: str) -> list[str]:
    """The lines of the files in `benchmarks/data` that match."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(DATA.glob(pattern)))
    return [line for text in texts for line in text.splitlines() if line.strip()]
