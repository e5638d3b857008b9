"""Scores extraction on cases, or draws facts from a data set to be checked against their messages."""

import argparse
import random
from pathlib import Path

from benchmarks import cases, locomo
from benchmarks.recall import add_store_option, opened, store_folder
from kgmem import Memory


def score(arguments: argparse.Namespace) -> None:
    with Memory(":memory:") as memory:
        for path in arguments.files:
            passed = []
            for case in cases.load(path):
                case.add_to(memory)
                passed.append(not (unmet := case.unmet(memory)))
                if unmet and arguments.verbose:
                    print(" || ".join(message["content"] for message in case.messages), unmet)
            print(f"{path.name}: {sum(passed)} of {len(passed)}")


def sample(arguments: argparse.Namespace) -> None:
    """Every version of every fact has the same chance, whether or not it still holds."""
    rows = []
    with store_folder(arguments.stores) as folder:
        for conversation in locomo.load(arguments.locomo)[arguments.skip :]:
            texts = {m["id"]: f"{m['name']}: {m['content']}" for m in conversation.messages}
            with opened(conversation, folder) as memory:
                rows += [(fact, texts[fact.sources[0]]) for fact in memory.history(user_id=conversation.user_id)]
    rows.sort(key=lambda row: (row[1], row[0].predicate, row[0].object))
    drawn = random.Random(arguments.seed).sample(rows, min(arguments.size, len(rows)))
    for number, (fact, text) in enumerate(drawn, 1):
        past = "" if fact.valid_from else " (in the past)"
        print(f"{number}. {fact.subject} | {fact.predicate} | {fact.object}{past}\n   {text}")
    print(f"{len(drawn)} of {len(rows)} facts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    scoring = commands.add_parser("score", help="Run files of cases, as `benchmarks.cases` describes them.")
    scoring.add_argument("files", type=Path, nargs="+")
    scoring.add_argument("--verbose", action="store_true", help="Show the cases that fail.")
    scoring.set_defaults(run=score)
    sampling = commands.add_parser("sample", help="Draw facts from LoCoMo's JSON file.")
    sampling.add_argument("locomo", type=Path)
    sampling.add_argument("--size", type=int, default=100)
    sampling.add_argument("--seed", type=int, default=0)
    sampling.add_argument("--skip", type=int, default=0, help="Leave out this many conversations at the start.")
    add_store_option(sampling)
    sampling.set_defaults(run=sample)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
