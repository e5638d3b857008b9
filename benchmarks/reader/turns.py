"""People's messages in the public data sets and in our written chats, each with the turn before it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import lifebench, lives, locomo, memorybank, realmem, rhelm
from benchmarks.conversations import DATA, Conversation
from benchmarks.training import adamem
from kgmem.text import digest


@dataclass(frozen=True, slots=True)
class Turn:
    source: str
    user: str
    """Empty where the set does not say who wrote it."""
    earlier: str
    text: str

    @property
    def key(self) -> str:
        """What a label names it by, in place of its text."""
        return digest(self.text, size=6)


def turns(data: Path) -> dict[str, Turn]:
    """By key. White space is reduced to single spaces. Of equal messages, the first counts."""
    found: dict[str, Turn] = {}
    for turn in _all_turns(data):
        found.setdefault(turn.key, turn)
    return found


def _all_turns(data: Path) -> Iterator[Turn]:
    for path in sorted((data / "text").glob("*.txt")):
        lines = path.read_text(encoding="utf-8").split("\n")
        yield from (Turn(path.stem, "", "", " ".join(line.split())) for line in lines if line.strip())
    personas = (path.name.removesuffix("_dialogues_256k.json") for path in sorted((data / "realmem").glob("*.json")))
    yield from _turns("realmem", (realmem.load(data / "realmem", persona) for persona in personas))
    yield from _turns("rhelm", (rhelm.load(data / "rhelm", p.name) for p in sorted(data.glob("rhelm/conversations/*"))))
    yield from _turns("adamem", map(adamem.load, sorted(data.glob("adamem/story_*"))))
    yield from _turns("lifebench_zh", map(lifebench.load, sorted(data.glob("lifebench/data/*"))))
    yield from _turns("lifebench_en", map(lifebench.load, sorted(data.glob("lifebench/data_en/*"))))
    yield from _turns("memorybank", memorybank.load(data / "memorybank" / "memory_bank_cn.json"))
    yield from _turns("locomo", locomo.load(next((data / "locomo").glob("*.json"))))
    for source, folder in (("lives", "lives/training"), ("friends", "friends")):
        yield from _turns(source, lives.load(DATA / folder, lives.Filler(data / "text"), lines=[0]))


def _turns(source: str, chats: Iterable[Conversation]) -> Iterator[Turn]:
    for chat in chats:
        earlier, session = "", None
        for message in chat.messages:
            text = " ".join(message["content"].split())
            if message["role"] == "user":
                yield Turn(source, chat.user_id, earlier if message["session_id"] == session else "", text)
            earlier, session = text, message["session_id"]
