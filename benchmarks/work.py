"""Memory for work: how often links are right, and how many of the working lives' lasting values and rules are facts."""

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
from kgmem.facts.linking import replaced_by
from kgmem.resolve.links import Heading


def print_links() -> None:
    """Each labelled fact of the scenarios kept from training is compared with those before it, as `add` would."""
    counts, examples = Counter[tuple[str, str]](), labels.written(sorted((DATA / "statements" / "fifth").iterdir()))
    for facts in (facts for is_aside, facts in scenarios(examples) if is_aside):
        for number, (identity, new) in enumerate(facts):
            kind = "properties" if new.predicate == "property" else "instructions"
            counts[kind, "changes"] += any(key == identity for key, _ in facts[:number])
            earlier = {old: key for key, old in facts[:number]}
            if equal := [key for old, key in earlier.items() if Heading.of(old).key == Heading.of(new).key]:
                counts[kind, "equal"] += equal[-1] == identity
            elif old := replaced_by(new, earlier, SpacyExtractor()):
                counts[kind, "right" if earlier[old] == identity else "wrong"] += 1
    print("| | changes | met by equal wording | met by a link | wrong links |")
    for kind in ("properties", "instructions"):
        print(
            f"| {kind} |", " | ".join(str(counts[kind, name]) for name in ("changes", "equal", "right", "wrong")), "|"
        )


def count_facts(life: Conversation, values: list[str], folder: Path) -> int:
    with opened(life, folder) as memory:
        facts = memory.facts(user_id=life.user_id, as_of=max(question.as_of for question in life.questions))
    return sum(any(holds(f"{f.subject} {f.qualifier} {f.object}", value) for f in facts) for value in values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of public data that benchmarks/data/README.md describes.")
    add_store_option(parser)
    arguments = parser.parse_args()
    print_links()
    filler = lives.Filler(arguments.data / "text")
    with store_folder(arguments.stores) as folder:
        for source, values in (("development.jsonl", "values.txt"), ("unseen", "unseen_values.txt")):
            rows = [line.split(" | ") for line in data_lines(f"lives/{values}")]
            wanted = {f"life-{life}": [value for name, value, _ in rows if name == life] for life, *_ in rows}
            working = [life for life in lives.load(DATA / "lives" / source, filler) if life.user_id in wanted]
            found = sum(count_facts(life, wanted[life.user_id], folder) for life in working)
            print(f"{source}: {found} of {len(rows)} values and rules are facts\n{on_lives(working, folder, [BUDGET])}")


if __name__ == "__main__":
    main()
