"""Builds a history of any length from LoCoMo, quickly enough for a million messages.

It opens with one real conversation, whose questions measure recall. Each later message is one of a thousand turns of
the others, joined with the last sentence of another. So no two are alike, yet their facts and vectors can be put
together from those of their parts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.cached_embedder import CachedEmbedder
from benchmarks.conversations import Conversation
from kgmem import Memory
from kgmem.catalogue import Catalogue
from kgmem.embed.protocol import Matrix, unit_rows
from kgmem.engine.embedders import ENGLISH
from kgmem.extract.protocol import Turn
from kgmem.extract.rules import SpacyExtractor
from kgmem.lang.segments import sentences
from kgmem.model import Statement

USER = "0"
_TURNS, _A_SESSION, _BETWEEN_SESSIONS = 1_000, 25, timedelta(hours=1)
# Each batch folds again the facts that it repeats, which here is all of them.
_A_BATCH = 200_000


class MixedVectors:
    """A text's vector is a mix of its lines', as far from their mean as one line's is."""

    name = ENGLISH

    def __init__(self) -> None:
        self._known: dict[str, Matrix] = {}

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        if new := list({line for text in texts for line in text.split("\n")}.difference(self._known)):
            self._known.update(zip(new, CachedEmbedder(ENGLISH).embed(new), strict=True))
        mean, mixed = np.mean(list(self._known.values()), axis=0), []
        for lines in (text.split("\n") for text in texts):
            offset = sum(len(line) * (self._known[line] - mean) for line in lines)
            mixed.append(mean + offset / sum(len(line) ** 2 for line in lines) ** 0.5)
        return unit_rows(np.array(mixed))


class ReusedParses(SpacyExtractor):
    """Reads a message's first line, once for each text."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[datetime, list[Statement]]] = {}

    def extract(self, turns: Sequence[Turn], catalogue: Catalogue) -> list[list[Statement]]:
        lines = [turn.episode.text.partition("\n")[0] for turn in turns]
        new = {line: turn for line, turn in zip(lines, turns, strict=True) if line not in self._known}
        cut = [replace(turn, episode=replace(turn.episode, text=line), earlier=()) for line, turn in new.items()]
        self._known |= {t.episode.text: (t.now, s) for t, s in zip(cut, super().extract(cut, catalogue), strict=True)}
        known = map(self._known.__getitem__, lines)
        return [[_later(s, turn.now - at) for s in found] for turn, (at, found) in zip(turns, known, strict=True)]


def _later(statement: Statement, by: timedelta) -> Statement:
    return replace(statement, **{name: at + by for name in ("start", "end", "due") if (at := getattr(statement, name))})


def history(conversations: list[Conversation], start: int) -> Iterator[dict[str, Any]]:
    """The messages from the number `start` on, which are those of two other people. It opens with the last chat."""
    *others, opening = conversations
    turns = [message for conversation in others for message in conversation.messages][:_TURNS]
    texts, names = [" ".join(turn["content"].split()) for turn in turns], list(dict.fromkeys(t["name"] for t in turns))
    endings, first = [sentences(text)[-1] for text in texts], opening.messages[-1]["timestamp"] + timedelta(days=1)
    for n in count(start):
        yield {
            "id": str(n),
            "role": "user",
            "name": names[names.index(turns[n % _TURNS]["name"]) % 2],
            "content": f"{texts[n % _TURNS]}\n{endings[(n + 1 + n // _TURNS) % _TURNS]}",
            "session_id": f"later {n // _A_SESSION}",
            "timestamp": first + n // _A_SESSION * _BETWEEN_SESSIONS,
        }


def build(path: Path, conversations: list[Conversation], size: int, models: dict[str, Any]) -> None:
    """Adds what is missing, so that a folder of stores can be kept between runs."""
    opening = conversations[-1].messages[:size]
    with Memory(path, embedder=CachedEmbedder(ENGLISH)) as memory:
        memory.add(opening, user_id=USER)
    with Memory(path, **models) as memory, patch("kgmem.limits.BATCH_MESSAGES", _A_BATCH):
        for start in range(len(opening), size, _A_BATCH):
            batch = list(islice(history(conversations, start), min(_A_BATCH, size - start)))
            if not memory.messages(user_id=USER, ids=[batch[-1]["id"]]):
                memory.add(batch, user_id=USER)
