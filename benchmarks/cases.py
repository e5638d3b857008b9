"""Cases of extraction: messages, and the facts that must and must not hold after them.

In a text file a case is one line: `message || message => expectations`. A message that starts with "A:" is the
assistant's. The first is said on 10 January 2024; a reply comes at once, and any other message 100 days after the
one before. A line that starts with "? " is a known miss. Expectations are parted by ";":

    +likes:jazz             holds the day after the last message
    -Wren.age|name:7        does not (the subject is "user" unless given; "*" is any predicate)
    ~lives_in:Leeds         held the day after the first message, and does not now
    +diet:vegan@2022-05-01  holds on that day
    =sibling:Wren           may hold

In a JSON Lines file a case has `id`, `kind`, `messages` and `expect`: a list of `holds` or `not` triples, each with
an optional `as_of`.
"""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from kgmem import Episode, Fact, Memory
from kgmem.extract import Statement, Turn
from kgmem.text import digest

_FIRST = datetime(2024, 1, 10, 10, tzinfo=UTC)
_EXPECTATION = re.compile(r"([-+~=])(?:([^.:]+)\.)?([^:]+):([^@]*)(?:@(.+))?")


@dataclass(frozen=True, slots=True)
class Expectation:
    holds: bool | None
    """None if it may or may not."""
    subject: str
    predicates: str
    words: str
    as_of: str | None = None

    def matches(self, fact: Fact | Statement) -> bool:
        is_predicate = self.predicates == "*" or fact.predicate in self.predicates.split("|")
        is_subject = fact.subject.casefold() == self.subject.casefold()
        return is_predicate and is_subject and self.words.casefold() in fact.object.casefold()


@dataclass(frozen=True, slots=True)
class Case:
    kind: str
    messages: list[dict[str, Any]]
    expected: list[Expectation]
    known_miss: bool = False

    @property
    def user_id(self) -> str:
        return digest(self.messages)

    @property
    def day_after(self) -> datetime:
        return max(datetime.fromisoformat(m["timestamp"]) for m in self.messages) + timedelta(days=1)

    def turns(self) -> list[Turn]:
        """The user's messages, as an extractor is given them."""
        episodes: list[Episode] = []
        for number, message in enumerate(self.messages):
            at, role = datetime.fromisoformat(message["timestamp"]), message.get("role", "user")
            episodes.append(
                Episode(
                    id=f"m{number}",
                    session_id="",
                    position=number,
                    role=role,
                    text=message["content"],
                    said_at=at,
                    recorded_at=at,
                )
            )
        said = [episode for episode in episodes if episode.from_person]
        return [Turn(episode=e, earlier=tuple(episodes[: e.position]), now=e.said_at) for e in said]

    def add_to(self, memory: Memory) -> None:
        for message in self.messages:
            memory.add({"role": "user", "session_id": "main", **message}, user_id=self.user_id)

    def unmet(self, memory: Memory) -> list[Expectation]:
        def holds(expected: Expectation) -> bool:
            return any(
                map(expected.matches, memory.facts(user_id=self.user_id, as_of=expected.as_of or self.day_after))
            )

        return [each for each in self.expected if each.holds is not None and holds(each) != each.holds]

    def junk(self, memory: Memory) -> list[Fact]:
        """The facts that hold in the end, though the case does not name them."""
        named = [each for each in self.expected if each.holds is not False]
        facts = memory.facts(user_id=self.user_id, as_of=self.day_after)
        return [fact for fact in facts if not any(each.matches(fact) for each in named)]


def load(path: Path) -> list[Case]:
    lines = [line for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    return [_from_json(json.loads(line)) if path.suffix == ".jsonl" else parsed(line, path.stem) for line in lines]


def parsed(line: str, kind: str) -> Case:
    said, expected = line.removeprefix("? ").split(" => ")
    messages: list[dict[str, Any]] = []
    at = _FIRST
    for text in said.split(" || "):
        role = "assistant" if text.startswith("A:") else "user"
        if messages:
            at += timedelta(days=100) if role == messages[-1]["role"] else timedelta(minutes=1)
        messages.append(
            {"role": role, "content": text.removeprefix("A:").replace("\\n", "\n"), "timestamp": at.isoformat()}
        )
    expectations = [each for part in expected.split(";") for each in _expectations(part.strip())]
    return Case(kind, messages, expectations, known_miss=line.startswith("? "))


def _expectations(text: str) -> list[Expectation]:
    sign, subject, predicates, words, day = _EXPECTATION.fullmatch(text).groups()
    triple = (subject or "user", predicates, words)
    if sign == "~":
        return [Expectation(True, *triple, "2024-01-11"), Expectation(False, *triple)]
    return [Expectation({"+": True, "-": False, "=": None}[sign], *triple, day)]


def _from_json(case: dict[str, Any]) -> Case:
    expected = [Expectation("holds" in e, *(e.get("holds") or e["not"]), e.get("as_of")) for e in case["expect"]]
    return Case(case["kind"], case["messages"], expected)
