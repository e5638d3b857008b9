"""Long working chats: RealMem (AvatarMemory/RealMemBench, Apache-2.0), with its own queries and with ours."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

from benchmarks.conversations import Conversation, Question, message, written_questions

TRAINING_PERSONAS = ("Adeleke_Okonjo", "Kenta_Tanaka", "Kim_Ji_young", "Lin_Wanyu", "Oliver_Smith", "Pak_Budi")
HELD_OUT_PERSONAS = ("Liam_O_Connor", "Sarah_Miller")
_QUERY_CHARACTERS = 560


def load(folder: Path, persona: str) -> Conversation:
    """A published query is a later turn, and its evidence the turns whose memories the reply used."""
    messages, sources, questions = [], {}, []
    for chat in json.loads((folder / f"{persona}_dialogues_256k.json").read_text(encoding="utf-8"))["dialogues"]:
        session, turns = chat["session_uuid"], chat["dialogue_turns"]
        at = datetime.fromisoformat(chat["current_time"][:10]).replace(tzinfo=UTC)
        at = max(at, messages[-1]["timestamp"] + timedelta(hours=1)) if messages else at
        for asked, reply in pairwise(turns):
            used = (sources.get((m["session_uuid"], str(m["content"]))) for m in reply.get("memory_used") or ())
            if asked.get("is_query") and (evidence := tuple(frozenset([key]) for key in dict.fromkeys(used) if key)):
                text = asked["content"][:_QUERY_CHARACTERS]
                questions.append(Question(text, evidence, at - timedelta(minutes=1), "published"))
        ids = {}
        for turn in turns:
            ids[turn["content"]] = key = str(len(messages))
            role = "user" if turn["speaker"] == "User" else "assistant"
            messages.append(message(key, session, at, turn["content"], role=role))
        for memory in chat["extracted_memory"]:
            sources[session, str(memory["content"])] = ids.get(memory.get("source_content_snapshot"))
    return Conversation(f"realmem-{persona}", messages, questions)


def held_out(folder: Path) -> Iterator[Conversation]:
    """The personas that training leaves out, with our questions alone."""
    for persona in HELD_OUT_PERSONAS:
        chat = load(folder, persona)
        yield Conversation(chat.user_id, chat.messages, written_questions(chat))
