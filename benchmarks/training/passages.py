"""Fits the weights with which a context picks a message's passages, and prints them for `kgmem.prompt.passages`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.context import consolidated
from benchmarks.conversations import Conversation
from benchmarks.recall import add_store_option, store_folder
from benchmarks.training.corpus import conversations
from kgmem.engine.filters import NO_FILTERS
from kgmem.prompt.passages import WEIGHTS, features, passages
from kgmem.query import Query
from kgmem.retrieve.scan import Scan

Choice = tuple[np.ndarray, int]
"""The features of a message's passages, and which of them answers."""


def choices(talk: Conversation, stores: Path) -> Iterator[Choice]:
    with consolidated(talk, stores) as memory, memory._engine.working_set(talk.user_id) as working_set:
        embedder = memory._engine.embedders.of(working_set.embedding)
        for question in (question for question in talk.questions if question.quotes):
            scan = Scan(
                working_set, embedder, Query.read(question.text, question.as_of, working_set.settings), NO_FILTERS
            )
            for piece, quote in zip(question.evidence, question.quotes, strict=True):
                episode = working_set.episodes[min(piece)]
                parts, at = passages(episode.text), episode.text.lower().find(quote.lower())
                if len(parts) > 1 and quote != episode.text:
                    rows = features(parts, episode, scan)
                    answer = max(0, sum(part.span[0] <= at for part in parts) - 1)
                    yield np.array([[row[name] for name in WEIGHTS] for row in rows], dtype=np.float32), answer


def fitted(examples: list[Choice]) -> np.ndarray:
    rows = torch.nn.utils.rnn.pad_sequence([torch.from_numpy(rows) for rows, _ in examples], batch_first=True)
    padding = torch.arange(rows.shape[1]) >= torch.tensor([len(rows) for rows, _ in examples])[:, None]
    answers, weights = torch.tensor([answer for _, answer in examples]), torch.zeros(len(WEIGHTS), requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.05)
    for _ in range(300):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy((rows @ weights).masked_fill(padding, -torch.inf), answers).backward()
        optimiser.step()
    return weights.detach().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that benchmarks/data/README.md describes.")
    add_store_option(parser)
    arguments = parser.parse_args()
    with store_folder(arguments.stores) as stores:
        training, validation = (
            [choice for talk in part if any(q.quotes for q in talk.questions) for choice in choices(talk, stores)]
            for part in conversations(arguments.data)
        )
    weights = fitted(training)
    print({name: round(weight, 2) for name, weight in zip(WEIGHTS, weights.tolist(), strict=True)})
    for name, tried in (("these weights", weights), ("shared words alone", np.array([n == "words" for n in WEIGHTS]))):
        right = np.mean([(rows @ tried).argmax() == answer for rows, answer in validation])
        print(f"{name}: the right passage comes first in {right:.2f} of {len(validation)} messages held aside")


if __name__ == "__main__":
    main()
