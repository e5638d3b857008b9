"""LoCoMo recall@10: the share of a question's evidence turns among ten hits.

LoCoMo (snap-research/LoCoMo, CC BY-NC 4.0) is only measured on. Nothing that ships is trained on it.
"""

import argparse
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.conversations import Conversation, Question, message
from benchmarks.recall import add_store_option, compare

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# Some evidence ids are malformed ("D:11:26"), and some strings hold several.
_TURN_ID = re.compile(r"D:?(\d+):(\d+)")


def load(path: Path) -> list[Conversation]:
    """One user for each conversation in the published JSON file."""
    return [_conversation(sample) for sample in json.loads(path.read_text(encoding="utf-8"))]


def _conversation(sample: dict[str, Any]) -> Conversation:
    dialogue, messages = sample["conversation"], []
    sessions = [key for key in dialogue if re.fullmatch(r"session_\d+", key)]
    for session in sorted(sessions, key=lambda key: int(key.partition("_")[2])):
        at = datetime.strptime(dialogue[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in dialogue[session]:
            text = " ".join(filter(None, (turn["text"], turn.get("blip_caption"))))
            messages.append(message(turn["dia_id"], session, at, text, name=turn["speaker"]))
    as_of = max(m["timestamp"] for m in messages) + timedelta(days=1)
    questions = [
        Question(qa["question"], evidence, as_of, CATEGORIES[qa["category"]])
        for qa in sample["qa"]
        if qa["category"] in CATEGORIES and (evidence := _evidence(qa))
    ]
    return Conversation(sample["sample_id"], messages, questions)


def _evidence(qa: dict[str, Any]) -> tuple[frozenset[str], ...]:
    ids = (f"D{int(session)}:{int(turn)}" for session, turn in _TURN_ID.findall(" ".join(qa["evidence"])))
    return tuple(frozenset([key]) for key in dict.fromkeys(ids))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo's JSON file, such as locomo10.json.")
    add_store_option(parser)
    arguments = parser.parse_args()
    print(compare(load(arguments.file), arguments.stores))


if __name__ == "__main__":
    main()
