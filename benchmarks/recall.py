"""Recall@10 of search beside plain hybrid search, for any conversations with labelled evidence."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.cached_embedder import CachedEmbedder
from benchmarks.conversations import Conversation, Question
from kgmem import Memory
from kgmem.embed.vectors import chunks
from kgmem.engine.columns import Keywords
from kgmem.lang.keys import terms
from kgmem.retrieve.postings import Collection, Postings

K = 10
_FUSION_CONSTANT = 60

Ranker = Callable[[Question], list[str]]


class Hybrid:
    """The usual baseline: BM25 and the same embedder over the messages, joined by reciprocal rank fusion."""

    def __init__(self, conversation: Conversation) -> None:
        messages = conversation.messages
        texts = [f"{m['name']}: {m['content']}" if m["name"] else m["content"] for m in messages]
        pieces = [chunks(text) for text in texts]
        self._embedder = CachedEmbedder(conversation.embedder)
        self._vectors = self._embedder.embed([piece for parts in pieces for piece in parts])
        self._starts = np.cumsum([0, *map(len, pieces)])[:-1]
        self._ids = np.array([m["id"] for m in messages])
        self._said = np.array([m["timestamp"].timestamp() for m in messages])
        self._postings = Postings()
        self._postings.extend(Keywords.of([terms(text) for text in texts]))

    def rankers(self) -> dict[str, Ranker]:
        scorers = {"BM25": self._bm25, "vectors": self._cosines, "hybrid": self._fused}
        return {
            name: lambda q, score=score: self._ids[self._order(score(q), q)[:K]].tolist()
            for name, score in scorers.items()
        }

    def _bm25(self, question: Question) -> np.ndarray:
        said = Collection(self._postings, self._said <= question.as_of.timestamp())
        return said.match(dict.fromkeys(terms(question.text), 1.0)).bm25

    def _cosines(self, question: Question) -> np.ndarray:
        return np.maximum.reduceat(self._vectors @ self._embedder.embed([question.text], query=True)[0], self._starts)

    def _fused(self, question: Question) -> np.ndarray:
        fused, bm25 = np.zeros(len(self._ids)), self._bm25(question)
        by_words = self._order(bm25, question)
        for order in (by_words[bm25[by_words] > 0], self._order(self._cosines(question), question)):
            fused[order] += 1 / (_FUSION_CONSTANT + 1 + np.arange(len(order)))
        return fused

    def _order(self, scores: np.ndarray, question: Question) -> np.ndarray:
        order = np.argsort(-scores, kind="stable")
        return order[self._said[order] <= question.as_of.timestamp()]


class Table:
    """The mean of each row's values, for all questions and by their category."""

    def __init__(self) -> None:
        self._values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, row: str, question: Question, value: float) -> None:
        for category in {"all", question.category} - {""}:
            self._values[row][category].append(value)

    def measure(self, rankers: Mapping[str, Ranker], questions: list[Question]) -> None:
        for question in questions:
            for name, ranker in rankers.items():
                self.add(name, question, question.recall(ranker(question)))

    def __str__(self) -> str:
        counts = next(iter(self._values.values()), {})
        columns = sorted(counts, key=lambda category: (category != "all", category))
        lines = [["", *(f"{c} ({len(counts[c])})" for c in columns)], ["---"] * (len(columns) + 1)]
        for row, values in self._values.items():
            lines.append([row, *(f"{mean(values[c]):.3f}" if c in values else "" for c in columns)])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def searcher(memory: Memory, user_id: str) -> Ranker:
    def rank(question: Question) -> list[str]:
        hits = memory.search(question.text, user_id=user_id, k=K, kinds=["episode"], as_of=question.as_of)
        return [hit.sources[0] for hit in hits]

    return rank


def add_store_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stores", type=Path, help="Keep the stores in this folder, and reuse those that are there.")


@contextmanager
def store_folder(given: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = given or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def opened(conversation: Conversation, folder: Path, **options: str) -> Memory:
    """A store of its own that holds the conversation. Messages that it already has are skipped."""
    memory = Memory(folder / f"{conversation.user_id}.db", embedder=CachedEmbedder(conversation.embedder), **options)
    conversation.add_to(memory)
    return memory


def compare(conversations: list[Conversation], stores: Path | None) -> Table:
    table = Table()
    with store_folder(stores) as folder:
        for conversation in conversations:
            with opened(conversation, folder) as memory, opened(conversation, folder, scorer="rules") as plain:
                rankers = {
                    **Hybrid(conversation).rankers(),
                    "rules": searcher(plain, conversation.user_id),
                    "GNN": searcher(memory, conversation.user_id),
                }
                table.measure(rankers, conversation.questions)
    return table
