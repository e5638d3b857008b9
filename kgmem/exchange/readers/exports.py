"""The conversations.json of ChatGPT's and Claude's data exports."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from kgmem.errors import InputError
from kgmem.exchange.readers.found import Found, as_list, as_object, without_zone

# ChatGPT brackets what it shows as a widget in private-use characters: a kind, then its arguments.
_WIDGET = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_CITATION = re.compile("\ue200cite[^\ue200\ue201]*\ue201")
_LEFTOVER = re.compile("[\ue200-\ue206]|【[^【】†]*†[^【】]*】")
_CHATGPT_WORKINGS = re.compile(r"thoughts|reasoning_recap|code|execution_output|tether_\w+|\w+_editable_context")
_CLAUDE_ROOT = "00000000-0000-4000-8000-000000000000"


def chatgpt_messages(conversation: dict[str, Any], where: str) -> Iterator[Found]:
    """What the chat showed last. Messages that were edited or regenerated lie on other branches."""
    nodes = {name: as_object(node) for name, node in conversation["mapping"].items()}
    parents = {name: node.get("parent") for name, node in nodes.items()}
    said_at = conversation.get("create_time")
    for number, name in enumerate(_live_branch(parents, conversation.get("current_node"), where), 1):
        message = as_object(nodes[name].get("message"))
        content = as_object(message.get("content"))
        kind = str(content.get("content_type", "text"))
        said_at = message.get("create_time") or said_at
        if (
            not _CHATGPT_WORKINGS.fullmatch(kind)
            and message.get("recipient") in (None, "all")
            and not as_object(message.get("metadata")).get("is_visually_hidden_from_conversation")
        ):
            given = content.get("parts") if kind in ("text", "multimodal_text") else {"content_type": kind}
            parts = [_chatgpt_part(part) for part in as_list(given) or [given]]
            yield Found(
                where=f"{where}, message {number}",
                content=[_without_widgets(part) if isinstance(part, str) else part for part in parts],
                verbatim=_CITATION.sub("", "\n".join(part for part in parts if isinstance(part, str))),
                role=as_object(message.get("author")).get("role"),
                timestamp=said_at,
                id=message.get("id"),
                session_id=conversation.get("conversation_id") or conversation.get("id"),
            )


def claude_messages(conversation: dict[str, Any], where: str) -> Iterator[Found]:
    """What the chat showed last, where the export says which message each one follows."""
    messages = [as_object(item) for item in conversation["chat_messages"]]
    places = {str(message.get("uuid")): place for place, message in enumerate(messages)}
    named = [message.get("parent_message_uuid", "") for message in messages]
    roots = (_CLAUDE_ROOT, None) if any(named) else ()
    parents = {
        place: None if parent in roots else places.get(str(parent or ""), place - 1 if place else None)
        for place, parent in enumerate(named)
    }
    # Of several branches, the one that was written last.
    latest = sorted(parents, key=lambda place: str(messages[place].get("created_at") or ""))
    leaf = places.get(str(conversation.get("current_leaf_message_uuid", "")))
    for place in _live_branch({place: parents[place] for place in latest}, leaf, where):
        message = messages[place]
        if "sender" not in message:
            raise InputError(f"{where}, message {place + 1} has no sender. Export the conversations again.")
        yield Found(
            where=f"{where}, message {place + 1}",
            # `text` repeats `content` with the model's thoughts mixed in. Older exports have nothing else.
            content=message.get("content") or message.get("text"),
            role=message["sender"],
            timestamp=without_zone(message.get("created_at") or conversation.get("created_at")),
            id=message.get("uuid"),
            session_id=conversation.get("uuid"),
        )


def _live_branch(parents: Mapping[Any, object], leaf: object, where: str) -> list[Any]:
    """The nodes from the root to `leaf`, which is by default the last that has no child."""
    inner = {parent for parent in parents.values() if isinstance(parent, str | int)}
    # A tree that has no leaf is a circle, which the walk reports.
    leaves = [node for node in parents if node not in inner] or [None, *parents]
    at = leaves[-1] if leaf in (None, "") else leaf
    branch: dict[object, None] = {}
    while at is not None:
        if not isinstance(at, str | int) or at in branch or at not in parents:
            raise InputError(f"{where} has a broken tree of messages. Export the chats again.")
        branch[at], at = None, parents[at]
    return list(reversed(branch))


def _chatgpt_part(part: object) -> object:
    """A part is text, speech with its transcript, or something else, such as an image."""
    if not isinstance(part, dict):
        return part
    return part["text"] if isinstance(part.get("text"), str) else {"type": part.get("content_type") or "file"}


def _without_widgets(text: str) -> str:
    cleaned = _LEFTOVER.sub("", _WIDGET.sub(lambda m: m[1] + words if (words := _shown(m[2])) else "", text))
    return cleaned if cleaned == text else cleaned.strip()


def _shown(widget: str) -> str:
    """The words of the sentence that a widget stands for. Citations, images and charts stand for none."""
    kind, first, *others = [*widget.split("\ue202"), ""]
    if kind.endswith("entity"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return str(json.loads(first)[1])
        return first
    if kind in ("url", "link", "link_title", "video"):
        return f"{first} ({others[0]})" if others and others[0].startswith("http") else first
    return ""
