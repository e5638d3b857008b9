"""What training on feedback adds to the shipped weights, in recall@10 on LoCoMo."""

import argparse
from pathlib import Path

from benchmarks import locomo
from benchmarks.cached_embedder import CachedEmbedder
from benchmarks.conversations import Conversation
from benchmarks.recall import Table, searcher
from kgmem import Memory

_TAUGHT = 3


def with_feedback(conversations: list[Conversation]) -> Table:
    """The first conversations' evidence is given as feedback, and the others are measured."""
    table = Table()
    with Memory(":memory:", embedder=CachedEmbedder(conversations[0].embedder)) as memory:
        for talk in conversations:
            talk.add_to(memory)
        for talk in conversations[:_TAUGHT]:
            stored = {message["id"] for message in talk.messages}
            for question in talk.questions:
                if useful := stored & frozenset().union(*question.evidence):
                    memory.feedback(question.text, user_id=talk.user_id, useful=useful, at=question.as_of)
        for talk in conversations[_TAUGHT:]:
            table.measure({"shipped weights": searcher(memory, talk.user_id)}, talk.questions)
        print(memory.train())
        for talk in conversations[_TAUGHT:]:
            table.measure({"after training": searcher(memory, talk.user_id)}, talk.questions)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo's JSON file.")
    print(with_feedback(locomo.load(parser.parse_args().file)))


if __name__ == "__main__":
    main()
