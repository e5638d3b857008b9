"""Memory for work: how often links are right, and how many of four lives' lasting values and rules are facts."""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks import lives
from benchmarks.context import BUDGET, holds, on_lives
from benchmarks.conversations import DATA, Conversation, data_lines
from benchmarks.reader import labels
from benchmarks.reader.pairs import scenarios
from benchmarks.recall import add_store_option, opened, store_folder
from kgmem.extract import SpacyExtractor
from kgmem.facts.linking import LIKELY, may_be_one
from kgmem.resolve.links import Heading


def print_links() -> None:
    """Each labelled fact of the scenarios kept from training is compared with those before it, as `add` would."""
    counts, examples = Counter[tuple[str, str]](), labels.written(sorted((DATA / "statements" / "fifth").iterdir()))
    for facts in (facts for is_aside, facts in scenarios(examples) if is_aside):
        for number, (identity, new) in enumerate(facts):
            kind = "properties" if new.predicate == "property" else "instructions"
            counts[kind, "changes"] += any(key == identity for key, _ in facts[:number])
            rivals = [(key, old) for key, old in facts[:number] if may_be_one(old, new)]
            if equal := [key for key, old in rivals if Heading.of(old).key == Heading.of(new).key]:
                counts[kind, "equal"] += equal[-1] == identity
            elif max(chances := SpacyExtractor().replaces(new, [old for _, old in rivals]), default=0) > LIKELY:
                counts[kind, "right" if rivals[chances.index(max(chances))][0] == identity else "wrong"] += 1
    print("| | changes | met by equal wording | met by a link | wrong links |")
    for kind in ("properties", "instructions"):
        print(
            f"| {kind} |", " | ".join(str(counts[kind, name]) for name in ("changes", "equal", "right", "wrong")), "|"
        )


def print_values(life: Conversation, values: list[str], folder: Path) -> None:
    with opened(life, folder) as memory:
        facts = memory.facts(user_id=life.user_id, as_of=max(question.as_of for question in life.questions))
    found = [value for value in values if any(holds(f"{f.subject} {f.qualifier} {f.object}", value) for f in facts)]
    print(f"{life.user_id}: {len(found)} of {len(values)} values and rules are facts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of public data that benchmarks/data/README.md describes.")
    add_store_option(parser)
    arguments = parser.parse_args()
    print_links()
    rows = [line.split(" | ") for line in data_lines("lives/values.txt")]
    every = lives.load(DATA / "lives" / "development.jsonl", lives.Filler(arguments.data / "text"))
    working = [life for life in every if any(life.user_id == f"life-{name}" for name, *_ in rows)]
    with store_folder(arguments.stores) as folder:
        for life in working:
            print_values(life, [value for name, value, _ in rows if life.user_id == f"life-{name}"], folder)
        print(on_lives(working, folder, [BUDGET]))


if __name__ == "__main__":
    main()
