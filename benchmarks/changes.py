"""How many of the changes in a life end the old fact, and how many facts that still hold are ended.

A life starts with `# name`, and has a message on each line. ` => +word; -other` says that the message states the fact
with that word, and shows the one with the other word to be over.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from kgmem import Memory

_FIRST, _APART = datetime(2024, 1, 10, 10, tzinfo=UTC), timedelta(days=6)


def outcomes(lines: list[str], memory: Memory, user_id: str) -> Iterator[tuple[str, str, bool | None]]:
    """For each word: the word, "changed" or "standing", and whether its facts ended. None if it made no fact."""
    stated, changed = dict[str, str](), set[str]()
    for number, line in enumerate(lines):
        text, _, marks = line.partition(" => ")
        message = {"id": str(number), "content": text, "timestamp": _FIRST + number * _APART, "session_id": str(number)}
        memory.add(message, user_id=user_id)
        for mark in filter(None, map(str.strip, marks.casefold().split(";"))):
            changed.add(mark[1:]) if mark[0] == "-" else stated.setdefault(mark[1:], str(number))
    history = [fact for fact in memory.history(user_id=user_id) if fact.valid_from and not fact.contests]
    for word, source in stated.items():
        facts = [fact for fact in history if source in fact.sources and word in fact.object.casefold()]
        # A plan or a task that runs out by itself is no reading's doing.
        is_over = [fact.end_reason not in (None, "expired") for fact in facts]
        is_ended = all(fact.end_reason for fact in facts) if word in changed else any(is_over)
        yield word, "changed" if word in changed else "standing", is_ended if facts else None


def measure(path: Path, *, verbose: bool = False) -> str:
    counts = Counter[tuple[str, bool | None]]()
    with Memory(":memory:") as memory:
        for life in f"\n{path.read_text(encoding='utf-8')}".split("\n# ")[1:]:
            name, *lines = filter(None, life.split("\n"))
            for word, kind, is_ended in outcomes(lines, memory, name):
                counts[kind, is_ended] += 1
                if verbose and is_ended is (kind == "standing"):
                    print(name, kind, word, "ended" if is_ended else "not ended")
    return "; ".join(
        f"{kind}: {counts[kind, True]} ended, {counts[kind, False]} not, {counts[kind, None]} never a fact"
        for kind in ("changed", "standing")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--verbose", action="store_true", help="Name the words that came out wrong.")
    arguments = parser.parse_args()
    for path in arguments.files:
        print(f"{path.name}: {measure(path, verbose=arguments.verbose)}")
        with patch("kgmem.ingest.extraction.endings_in", return_value=[]):
            print(f"{path.name}, without the ending model: {measure(path)}")


if __name__ == "__main__":
    main()
