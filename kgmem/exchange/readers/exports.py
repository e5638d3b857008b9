"""The conversations.json of ChatGPT's and Claude's data exports."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from kgmem.errors import InputError
from kgmem.exchange.readers.found import Found

# ChatGPT brackets its citations in private-use characters.
_CITATION = re.compile("\ue200cite[^\ue200\ue201]*\ue201")


def chatgpt_messages(conversation: dict[str, Any], where: str) -> Iterator[Found]:
    """What the chat showed last. Messages that were edited or regenerated lie on other branches."""
    said_at = conversation.get("create_time")
    for number, node in enumerate(_live_branch(conversation, where), 1):
        message = _object(node.get("message"))
        content, role = _object(message.get("content")), _object(message.get("author")).get("role")
        said_at = message.get("create_time") or said_at
        if (
            content.get("content_type", "text") in ("text", "multimodal_text")
            and message.get("recipient") in (None, "all")
            and not _object(message.get("metadata")).get("is_visually_hidden_from_conversation")
        ):
            parts = content.get("parts")
            # A part is text, an image, or speech with its transcript.
            texts = [_object(p).get("text", p) for p in (parts if isinstance(parts, list) else [parts])]
            yield Found(
                where=f"{where}, message {number}",
                content=_CITATION.sub("", "\n".join(text for text in texts if isinstance(text, str))),
                role=role,
                timestamp=said_at,
                id=message.get("id"),
                session_id=conversation.get("conversation_id") or conversation.get("id"),
            )


def claude_messages(conversation: dict[str, Any], where: str) -> Iterator[Found]:
    for number, item in enumerate(conversation["chat_messages"], 1):
        message = _object(item)
        if "sender" not in message:
            raise InputError(f"{where}, message {number} has no sender. Export the conversations again.")
        yield Found(
            where=f"{where}, message {number}",
            # `text` repeats `content` with the model's thoughts mixed in. Older exports have nothing else.
            content=message.get("content") or message.get("text"),
            role=message["sender"],
            timestamp=_unix(message.get("created_at") or conversation.get("created_at")),
            id=message.get("uuid"),
            session_id=conversation.get("uuid"),
        )


def _live_branch(conversation: dict[str, Any], where: str) -> list[dict[str, Any]]:
    nodes = conversation["mapping"]
    parents = {parent for node in nodes.values() if isinstance(parent := _object(node).get("parent"), str)}
    leaves = [name for name in nodes if name not in parents]
    at = conversation.get("current_node") or (leaves[-1] if leaves else None)
    branch: dict[str, dict[str, Any]] = {}
    while at is not None:
        if not isinstance(at, str) or at in branch or at not in nodes:
            raise InputError(f"{where} has a broken tree of messages. Remove it, or export the chats again.")
        branch[at] = _object(nodes[at])
        at = branch[at].get("parent")
    return list(reversed(branch.values()))


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _unix(stamp: object) -> object:
    """The export's "Z" is the server's zone and not the speaker's, so it is dropped."""
    if isinstance(stamp, str) and stamp.endswith(("Z", "+00:00")):
        with suppress(ValueError):
            return datetime.fromisoformat(stamp).timestamp()
    return stamp
