"""Reads the model-written cases in `batches/`, one a line: `message || message => expectations`.

A message that starts with "A:" is the assistant's. The first is said on 10 January 2024; a reply comes at
once, and any other message 100 days after the one before. A line that starts with "?" is a known miss.
Expectations are parted by ";":

    +likes:jazz             holds the day after the last message
    -Wren.age|name:7        does not (the subject is "user" unless given; "*" is any predicate)
    ~lives_in:Leeds         held the day after the first message, and does not now
    +diet:vegan@2022-05-01  holds on that day
"""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

FIRST = datetime(2024, 1, 10, 10, tzinfo=UTC)
BATCHES = sorted((Path(__file__).parent / "batches").glob("*.txt"))
_EXPECTATION = re.compile(r"([-+~])(?:([^.:]+)\.)?([^:]+):([^@]*)(?:@(.+))?")


def cases(path):
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
    return [_case(f"{path.stem}-{number}", line) for number, line in lines if line and line[0] != "#"]


def _case(case_id, line):
    said, expected = line.removeprefix("? ").split(" => ")
    messages, at = [], FIRST
    for text in said.split(" || "):
        role = "assistant" if text.startswith("A:") else "user"
        if messages:
            at += timedelta(days=100) if role == messages[-1]["role"] else timedelta(minutes=1)
        content = text.removeprefix("A:").replace("\\n", "\n")
        messages.append({"role": role, "content": content, "timestamp": at.isoformat()})
    expect = [each for part in expected.split(";") for each in _expectations(part.strip())]
    return {"id": case_id, "messages": messages, "expect": expect, "known_miss": line[0] == "?"}


def _expectations(text):
    sign, subject, predicate, words, day = _EXPECTATION.fullmatch(text).groups()
    triple = [subject or "user", predicate, words]
    if sign == "~":
        return [{"holds": triple, "as_of": "2024-01-11"}, {"not": triple}]
    return [{"holds" if sign == "+" else "not": triple, **({"as_of": day} if day else {})}]
