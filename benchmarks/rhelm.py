"""RHELM recall@10: the share of a question's evidence exchanges among ten hits.

RHELM is microsoft/RHELM, MIT: a year of reflective chat with an assistant for each persona, labelled by models.
"""

import argparse
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.conversations import Conversation, Question, message
from benchmarks.recall import add_store_option, compare

TRAINING_PERSONAS = ("Dr._Alastair_McEwan", "Dr._Elias_Romero")
"""The shipped weights have seen these, so they are never measured."""

_ROLES = ("user", "assistant")
_EXCHANGE = re.compile(r"\d{4}-\d\d-\d\d:\d+")


def load(folder: Path, persona: str) -> Conversation:
    """Both speakers, a session a day, and the questions whose evidence is all in the chat."""
    messages = []
    for path in sorted((folder / "conversations" / persona).glob("*.json")):
        day = json.loads(path.read_text(encoding="utf-8"))
        for turn in day["conversation"]:
            key, at = f"{day['date']}:{turn['turn']}", datetime.fromisoformat(turn["timestamp"]).replace(tzinfo=UTC)
            messages += [message(f"{key}:{role}", day["date"], at, turn[role], role=role) for role in _ROLES]
    as_of = max(m["timestamp"] for m in messages) + timedelta(days=1)
    labels = folder / "QA_final" / f"low_score_qa_{persona}_all_validated.jsonl"
    questions = []
    for qa in map(json.loads, labels.read_text(encoding="utf-8").splitlines()):
        cited = dict.fromkeys(qa["supporting_evidence"])
        if cited and all(map(_EXCHANGE.fullmatch, cited)):
            evidence = tuple(frozenset(f"{key}:{role}" for role in _ROLES) for key in cited)
            questions.append(Question(qa["question"], evidence, as_of, qa["question_type"]))
    return Conversation(f"rhelm-{persona}", messages, questions)


def held_out(folder: Path) -> Iterator[Conversation]:
    personas = sorted(path.name for path in (folder / "conversations").iterdir())
    return (load(folder, persona) for persona in personas if persona not in TRAINING_PERSONAS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="The folder that holds conversations and QA_final.")
    add_store_option(parser)
    arguments = parser.parse_args()
    print(compare(list(held_out(arguments.folder)), arguments.stores))


if __name__ == "__main__":
    main()
