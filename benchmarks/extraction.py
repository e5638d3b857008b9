"""Scores extraction on cases, or draws facts from a data set to be checked against their messages.

A case is a line of JSON: `id`, `kind`, `messages`, and `expect`, a list of `holds` or `not` triples that may
have an `as_of`. A triple is a subject, a predicate ("|" between alternatives, "*" for any) and words of the
object.
"""

import argparse
import json
import random
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks import locomo
from benchmarks.recall import add_store_option, opened, store_folder
from kgmem import Memory
from kgmem.model import Fact


def unmet(memory: Memory, case: dict[str, Any]) -> list[str]:
    """Adds the case's messages for a user of its own, and gives the expectations that fail."""
    for message in case["messages"]:
        memory.add({"role": "user", "session_id": "main", **message}, user_id=case["id"])
    day_after = max(datetime.fromisoformat(m["timestamp"]) for m in case["messages"]) + timedelta(days=1)
    failures = []
    for expected in case["expect"]:
        facts = memory.facts(user_id=case["id"], as_of=expected.get("as_of", day_after))
        if any(_matches(fact, *expected.get("holds") or expected["not"]) for fact in facts) != ("holds" in expected):
            held = "; ".join(f"{fact.subject} {fact.predicate} {fact.object}" for fact in facts)
            failures.append(f"{json.dumps(expected, ensure_ascii=False)} but: {held}")
    return failures


def _matches(fact: Fact, subject: str, predicates: str, words: str) -> bool:
    is_predicate = predicates == "*" or fact.predicate in predicates.split("|")
    return is_predicate and fact.subject.casefold() == subject.casefold() and words.casefold() in fact.object.casefold()


def score(arguments: argparse.Namespace) -> None:
    lines = arguments.cases.read_text(encoding="utf-8").splitlines()
    results: dict[str, list[bool]] = defaultdict(list)
    with Memory(":memory:") as memory:
        for case in (json.loads(line) for line in lines if line.strip()):
            if not case["id"].startswith(arguments.prefix):
                continue
            failures = unmet(memory, case)
            for group in (case["kind"], "all"):
                results[group].append(not failures)
            for failure in failures:
                print(f"{case['id']}: {failure}")
    for group, passed in sorted(results.items()):
        print(f"{group}: {sum(passed)}/{len(passed)}")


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
    scoring = commands.add_parser("score", help="Run a JSONL file of cases.")
    scoring.add_argument("cases", type=Path)
    scoring.add_argument("--prefix", default="", help='Only the cases whose id starts so, such as "en".')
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
