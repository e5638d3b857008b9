"""Draws facts from Chinese chats, to be checked against their messages.

The chats are `memory_bank_cn.json` of github.com/zhongwanjun/MemoryBank-SiliconFriend (MIT), or folders of
LifeBench's users. Neither has labels for facts.
"""

import argparse
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import lifebench
from benchmarks.conversations import Conversation, message
from kgmem import Memory
from kgmem.model import Fact

_NOON = timedelta(hours=12)


def load(path: Path) -> list[Conversation]:
    """One conversation a user, one session a day. The file gives no times, so turns are a minute apart."""
    conversations = []
    for number, person in enumerate(json.loads(path.read_text(encoding="utf-8")).values()):
        messages = []
        for day, exchanges in person["history"].items():
            start = datetime.fromisoformat(day).replace(tzinfo=UTC) + _NOON
            turns = [turn for e in exchanges for turn in (("user", e["query"]), ("assistant", e["response"]))]
            messages += [
                message(f"{day}:{position}", day, start + timedelta(minutes=position), text, role=role)
                for position, (role, text) in enumerate(turns)
            ]
        conversations.append(Conversation(f"memorybank-{number}", messages, questions=[]))
    return conversations


def facts_with_messages(conversations: list[Conversation]) -> list[tuple[Fact, str]]:
    """Every version of every fact, with the first message that said it."""
    rows = []
    with Memory(":memory:") as memory:
        for conversation in conversations:
            conversation.add_to(memory)
            texts = {sent["id"]: sent["content"] for sent in conversation.messages}
            rows += [(fact, texts[fact.sources[0]]) for fact in memory.history(user_id=conversation.user_id)]
    return sorted(rows, key=lambda row: (row[1], row[0].predicate, row[0].object))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", help="MemoryBank's file, or folders such as data/yinhao.")
    parser.add_argument("--skip", type=int, default=0, help="Leave out this many of the first users.")
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    users = [user for path in arguments.paths for user in ([lifebench.load(path)] if path.is_dir() else load(path))]
    rows = facts_with_messages(users[arguments.skip :])
    drawn = random.Random(arguments.seed).sample(rows, min(arguments.size, len(rows)))
    for number, (fact, text) in enumerate(drawn, 1):
        past = "" if fact.valid_from else " (in the past)"
        print(f"{number}. {fact.subject} | {fact.predicate} | {fact.object}{past}\n   {text}")
    print(f"{len(drawn)} of {len(rows)} facts")


if __name__ == "__main__":
    main()
