"""Reads AdaMem (galaxyChen/AdaMem, MIT), which the shipped weights are trained on."""

import json
import random
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.conversations import Conversation, Question, message
from kgmem.lang.keys import terms


def load(folder: Path) -> Conversation:
    """One story. Its labels name sessions, in which the user's turn that best states the answer is taken."""
    sessions: dict[str, list[dict[str, Any]]] = {}
    week_ends = {}
    for week in sorted((_read(path) for path in folder.glob("week*.json")), key=lambda week: week["week"]):
        for index, chat in enumerate(week["conversations"]):
            key, at = chat["session_id"], _day(chat["date"]) + timedelta(hours=8 + index)
            sessions[key] = [
                message(f"{key}:{i}", key, at, turn["content"], role=turn["role"])
                for i, turn in enumerate(chat["messages"])
            ]
            week_ends[week["week"]] = max(at, week_ends.get(week["week"], at))
    questions = []
    for qa in _read(folder / "test_qa.json")["test_questions"]:
        cited = dict.fromkeys(ref["session_id"] for ref in qa["target_memory_refs"])
        answer, memory = str(qa["gold_answer"]), qa["target_memory"]
        if evidence := tuple(_stating(sessions[key], answer, memory) for key in cited if key in sessions):
            questions.append(Question(qa["question"], evidence, week_ends[qa["test_week"]] + timedelta(hours=2)))
    questions += _half_remembered(_read(folder / "outline.json"), sessions, max(week_ends.values()))
    return Conversation(f"adamem-{folder.name}", [m for turns in sessions.values() for m in turns], questions)


def between_friends(stories: list[Conversation], names: tuple[str, str]) -> Conversation:
    """Two AdaMem stories as one talk of two named people, each of whom tells one and listens to the other."""
    messages, questions = [], []
    for story, teller, listener in zip(stories, names, reversed(names), strict=True):
        for m in story.messages:
            name = teller if m["role"] == "user" else listener
            messages.append(
                message(teller + m["id"], teller + m["session_id"], m["timestamp"], m["content"], name=name)
            )
        for question in story.questions:
            evidence = tuple(frozenset(teller + key for key in piece) for piece in question.evidence)
            questions.append(replace(question, text=_asked_about(teller, question.text), evidence=evidence))
    return Conversation(f"{stories[0].user_id}-friends", messages, questions)


def _asked_about(name: str, question: str) -> str:
    text = re.sub(r"\b(?:[Mm]y|[Oo]ur)\b", f"{name}'s", re.sub(r"\b(?:I|me|we)\b(?:'\w+)?", name, question))
    return text if name in text else f"{text.rstrip('?')}, according to {name}?"


def _half_remembered(
    outline: dict[str, Any], sessions: dict[str, list[dict[str, Any]]], as_of: datetime
) -> list[Question]:
    """Queries from a few words of the outline's side remarks, as the published ones are mostly easy."""
    chance, questions = random.Random(0), []
    for week in outline["weeks"]:
        for number, scenario in enumerate(week["scenarios"], 1):
            turns = sessions.get(f"w{week['week']}_s{number}")
            for remark in scenario["noise_info"][:2] if turns else ():
                words = [word for word in remark.rstrip(".").split() if word != "Linchen"]
                kept = sorted(chance.sample(range(len(words)), max(2, len(words) // 3)))
                text = " ".join(words[i] for i in kept)
                questions.append(Question(f"What did I say about {text}?", (_stating(turns, "", remark),), as_of))
    return questions


def _stating(turns: list[dict[str, Any]], answer: str, memory: str) -> frozenset[str]:
    def overlap(turn: dict[str, Any]) -> int:
        said = set(terms(turn["content"]))
        return 3 * len(said.intersection(terms(answer))) + len(said.intersection(terms(memory)))

    return frozenset([max((turn for turn in turns if turn["role"] == "user"), key=overlap)["id"]])


def _day(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
