"""Dialogue with questions about it, in the one shape that every data set is read into."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from kgmem import Memory
from kgmem.engine.embedders import Embedding

_BATCH = 500


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: tuple[frozenset[str], ...]
    """Message ids for each piece of evidence. Any one of its messages finds a piece."""
    as_of: datetime
    category: str = ""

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
        return Embedding().after(message["content"] for message in self.messages).suited

    def add_to(self, memory: Memory, *, extract: bool = True) -> None:
        for start in range(0, len(self.messages), _BATCH):
            memory.add(self.messages[start : start + _BATCH], user_id=self.user_id, extract=extract)


def message(
    key: str, session: str, at: datetime, text: str, *, role: str = "user", name: str | None = None
) -> dict[str, Any]:
    return {"id": key, "session_id": session, "timestamp": at, "role": role, "name": name, "content": text}
