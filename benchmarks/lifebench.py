"""LifeBench recall@10: the share of a question's assistant chats that ten hits come from.

LifeBench is 1754955896/LifeBench, Apache-2.0.
"""

import argparse
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.conversations import Conversation, Question, message
from benchmarks.recall import add_store_option, compare

TRAINING_USERS = ("fenghaoran", "sunyuwei")
"""The shipped weights have seen these, in either language, so they are never measured."""


def load(folder: Path) -> Conversation:
    """The user's turns of each chat, from one user's folder, such as `data/yinhao`."""
    messages, chats = [], {}
    for chat in _read(folder / "phone_data" / "agent_chat.json"):
        session, at = str(chat["phone_id"]), datetime.fromisoformat(chat["date"]).replace(tzinfo=UTC)
        texts = [turn.get("user", {}).get("content") for turn in chat["conversation"].values()]
        turns = [message(f"{session}:{i}", session, at, text) for i, text in enumerate(texts) if text]
        chats[session] = frozenset(turn["id"] for turn in turns)
        messages += turns
    as_of = max(m["timestamp"] for m in messages) + timedelta(days=1)
    questions = []
    for qa in _read(folder / "QA" / "QA_clean.json"):
        cited = (str(e.get("id", e.get("phone_id"))) for e in qa.get("evidence", ()) if e["type"] == "agent_chat")
        if evidence := tuple(chats[key] for key in dict.fromkeys(cited) if key in chats):
            questions.append(Question(qa["question"], evidence, as_of, qa.get("question_type", "")))
    return Conversation(f"{folder.parent.name}-{folder.name}", messages, questions)


def held_out(folder: Path) -> list[Conversation]:
    """The users who have questions and are left out of training."""
    folders = (path.parent for path in sorted(folder.glob("*/phone_data")))
    return [user for own in folders if own.name not in TRAINING_USERS and (user := load(own)).questions]


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="The folder with one folder for each user, such as LifeBench/data.")
    add_store_option(parser)
    arguments = parser.parse_args()
    print(compare(held_out(arguments.folder), arguments.stores))


if __name__ == "__main__":
    main()
