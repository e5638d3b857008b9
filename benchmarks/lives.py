"""Made-up lives: months of model-written chat with an assistant, and later requests that need something from it.

`data/README.md` describes the files.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.conversations import Conversation, Question, data_lines, message
from kgmem.lang import language_of
from kgmem.time.instants import read_instant

FILLER_LINES = 300
_ROLES = {"u": "user", "a": "assistant"}
_FIRST_DAY = datetime(2024, 1, 8, 9, tzinfo=UTC)
_HALF_A_YEAR = timedelta(days=183)


@dataclass(frozen=True, slots=True)
class Filler:
    """Strangers' impersonal requests, to bury a life in. Training and measuring never share a line."""

    folder: Path
    training: bool = False

    def lines(self, language: str, count: int, chance: random.Random) -> list[str]:
        names = ("crosswoz", "kvpi") if language == "zh" else ("arenahard", "clinc")
        pools = ((self.folder / f"{name}.txt").read_text(encoding="utf-8").splitlines() for name in names)
        return [line for pool in pools for line in chance.sample(pool[self.training :: 2], count // 2) if line.strip()]


def load(path: Path, filler: Filler, lines: Sequence[int] = (FILLER_LINES,)) -> list[Conversation]:
    """The lives of a file, or of a folder's files. They take turns at the numbers of filler `lines`."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    lives = [life for file in files for life in _read(file)]
    return [_conversation(life, filler, lines[number % len(lines)]) for number, life in enumerate(lives)]


def preferences(name: str, filler: Filler, sizes: Sequence[tuple[int, int]]) -> list[Conversation]:
    """People who state preferences, and half a year later make requests that need them.

    `name` is how their files' names start. They take turns at `sizes`: how many preferences each states,
    and among how many filler lines.
    """
    by_topic = defaultdict(list)
    for line in data_lines(f"preferences/{name}*"):
        topic, *row = line.split(" | ")
        by_topic[topic].append(row)
    # Dealt out a topic at a time, so that one person seldom contradicts themselves.
    rows = [
        topic[turn]
        for turn in range(max(map(len, by_topic.values())))
        for topic in by_topic.values()
        if turn < len(topic)
    ]
    people: list[Conversation] = []
    while rows:
        count, lines = sizes[len(people) % len(sizes)]
        people.append(_conversation(_stating(f"{name}-{len(people)}", rows[:count]), filler, lines))
        del rows[:count]
    return people


def unseen_preferences(filler: Filler) -> list[Conversation]:
    return preferences("unseen", filler, [(60, FILLER_LINES)])


def _stating(name: str, rows: list[list[str]]) -> dict[str, Any]:
    language, noted = (
        ("zh", "好的，我记下了。")
        if language_of(rows[0][0]).name == "chinese"
        else ("en", "Noted, I will keep that in mind.")
    )
    days = random.Random(name).sample(range(120), len(rows))
    messages = [
        {"role": role, "content": text, "timestamp": _FIRST_DAY + timedelta(days=day), "session_id": str(day)}
        for day, (stated, _) in sorted(zip(days, rows, strict=True))
        for role, text in (("user", stated), ("assistant", noted))
    ]
    as_of = messages[-1]["timestamp"] + _HALF_A_YEAR
    probes = [
        {"query": query, "kind": "preference", "must": [stated], "as_of": as_of}
        for stated, requests in rows
        for query in requests.split(" ;; ")
    ]
    return {"id": f"preferences-{name}", "language": language, "messages": messages, "probes": probes}


def _read(path: Path) -> Iterator[dict[str, Any]]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".jsonl":
        return map(json.loads, text.splitlines())
    return map(_parsed, f"\n{text}".split("\n# ")[1:])


def _parsed(text: str) -> dict[str, Any]:
    head, *rows = filter(None, map(str.strip, text.splitlines()))
    messages, probes, at = [], [], _FIRST_DAY
    for row in rows:
        if row.startswith("@"):
            at = datetime.fromisoformat(row[2:]).replace(hour=12, tzinfo=UTC)
        elif row.startswith("?"):
            kind, query, *texts = (field.strip() for field in f"{row[1:]} ".split(" | "))
            must, stale = ([t.strip() for t in field.split(";;") if t.strip()] for field in [*texts, "", ""][:2])
            probes.append(
                {"query": query, "kind": kind, "must": must, "stale": stale, "as_of": at + timedelta(days=14)}
            )
        else:
            at += timedelta(minutes=1)
            speaker, _, text = row.partition(": ")
            who = {"role": _ROLES[speaker]} if speaker in _ROLES else {"role": "user", "name": speaker}
            messages.append({**who, "content": text, "timestamp": at, "session_id": f"{at:%F}"})
    name, language = head.split()
    return {"id": name, "language": language, "messages": messages, "probes": probes}


def _conversation(life: dict[str, Any], filler: Filler, lines: int) -> Conversation:
    own = [
        message(
            f"m{number}",
            m["session_id"],
            read_instant(m["timestamp"], UTC, name="timestamp"),
            m["content"],
            role=m["role"],
            name=m.get("name"),
        )
        for number, m in enumerate(life["messages"])
    ]
    chance, first, last = random.Random(life["id"]), own[0]["timestamp"], own[-1]["timestamp"]
    strangers = [
        message(f"f{number}", f"f{number}", first + chance.random() * (last - first), text)
        for number, text in enumerate(filler.lines(life["language"], lines, chance))
    ]
    questions = [
        Question(
            probe["query"],
            tuple(frozenset(m["id"] for m in own if text.lower() in m["content"].lower()) for text in probe["must"]),
            read_instant(probe["as_of"], UTC, name="as_of", day_end=True),
            probe.get("kind") or "other",
            tuple(probe["must"]),
            tuple(probe.get("stale", ())),
        )
        for probe in life["probes"]
    ]
    return Conversation(f"life-{life['id']}", sorted(own + strangers, key=lambda m: m["timestamp"]), questions)
