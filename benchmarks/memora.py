"""Memora current state: whether fact search finds the to-dos and tastes that stand, and no dropped ones.

Memora is geniesinc/Memora (Apache-2.0). Its labels of sessions and turns never reach the engine.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.conversations import Conversation, message
from benchmarks.recall import add_store_option, opened, store_folder
from kgmem import Memory
from kgmem.lang.keys import terms
from kgmem.model import Fact

WEEK_START = "sunday"
_PREDICATES = {"todo": ("todo",), "likes": ("likes", "favorite"), "dislikes": ("dislikes",)}
_STALE = ("todo", "likes", "favorite")


@dataclass(frozen=True, slots=True)
class Persona:
    conversation: Conversation
    questions: list[dict[str, Any]]
    """As published."""


def load(folder: Path) -> Persona:
    """One persona's folder, such as `weekly/content_writer`."""
    messages: list[dict[str, Any]] = []
    for path in sorted((folder / "conversations").glob("session_*.json")):
        session = json.loads(path.read_text(encoding="utf-8"))
        # Sessions have only a date, so each turn is put a second after the one before it.
        at = datetime.combine(date.fromisoformat(session["date"]), time(8), UTC)
        if messages and messages[-1]["timestamp"].date() == at.date():
            at = messages[-1]["timestamp"] + timedelta(minutes=1)
        for number, turn in enumerate(session["conversation"]):
            role = "user" if turn["speaker"] == "user_agent" else "assistant"
            key, said_at = str(session["session_id"]), at + timedelta(seconds=number)
            messages.append(message(f"{key}:{number}", key, said_at, turn["message"], role=role))
    published = json.loads(next(folder.glob("evaluation_questions_*.json")).read_text(encoding="utf-8"))
    questions = [question for group in published["questions"].values() for question in group]
    return Persona(Conversation(f"{folder.parent.name}-{folder.name}", messages, []), questions)


def asked_at(question: dict[str, Any]) -> datetime:
    return datetime.combine(date.fromisoformat(question["question_date"]), time.max, UTC)


def is_about_state(question: dict[str, Any]) -> bool:
    return str(question["question_id"]).startswith(("activity_todos", "pref_"))


def wanted_items(evidence: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each item that an answer needs, as "todo", "likes" or "dislikes" and its words."""
    yield from (("todo", task["value"]) for task in evidence.get("remaining_tasks", ()))
    for group in [*evidence.get("memory_items", {}).values(), evidence.get("subcategory_data", {})]:
        yield from ((kind, row["item"]) for kind in ("likes", "dislikes") for row in group.get(kind, ()))


def faults(question: dict[str, Any], facts: list[Fact]) -> tuple[float, list[str], list[str]]:
    """The question's score, the wanted items that the facts lack, and the forgotten ones that they name."""
    wanted = list(wanted_items(question["memory_evidence"]))
    dropped = (question.get("forgetting_evidence") or {}).get("forgotten_items", ())
    again = {item.casefold() for _, item in wanted}
    forgotten = {row["value"] for row in dropped if row.get("value") and row["value"].casefold() not in again}
    missing = [item for kind, item in wanted if not _is_named(item, facts, _PREDICATES[kind])]
    stale = sorted(item for item in forgotten if _is_named(item, facts, _STALE))
    found = 1 - len(missing) / len(wanted) if wanted else 1
    return max(0, found - len(stale) / max(1, len(wanted) + len(forgotten))), missing, stale


def _is_named(item: str, facts: Iterable[Fact], predicates: tuple[str, ...]) -> bool:
    words = set(terms(item))
    objects = (set(terms(fact.object)) for fact in facts if fact.predicate in predicates)
    return any(3 * len(words & held) >= 2 * len(words) for held in objects)


def current_state(memory: Memory, persona: Persona, *, verbose: bool = False) -> list[float]:
    scores = []
    for question in filter(is_about_state, persona.questions):
        user_id = persona.conversation.user_id
        hits = memory.search(question["question"], user_id=user_id, k=20, kinds=["fact"], as_of=asked_at(question))
        score, missing, stale = faults(question, [hit.fact for hit in hits if hit.fact])
        if verbose and score < 1:
            print(f"  {score:.2f} {question['question']} missing {missing}, stale {stale}")
        scores.append(score)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("personas", type=Path, nargs="+", help="Folders such as data/weekly/content_writer.")
    parser.add_argument("--verbose", action="store_true", help="Show what each question lost points for.")
    add_store_option(parser)
    arguments = parser.parse_args()
    every: list[float] = []
    with store_folder(arguments.stores) as folder:
        for persona in map(load, arguments.personas):
            with opened(persona.conversation, folder, week_start=WEEK_START) as memory:
                scores = current_state(memory, persona, verbose=arguments.verbose)
            print(f"{persona.conversation.user_id}: {mean(scores):.3f} over {len(scores)} questions")
            every += scores
    print(f"all: {mean(every):.3f} over {len(every)} questions")


if __name__ == "__main__":
    main()
