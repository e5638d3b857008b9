"""Messages as callers pass them to `add`, and as `messages` gives them back."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal

from kgmem import limits
from kgmem.engine.core import Engine
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.model import DEFAULT_SESSION, KEPT_ROLES, Episode, fingerprint_of
from kgmem.store.protocol import WHOLE_SESSION
from kgmem.text import digest

Messages = str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]

ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_TEXT_PARTS = ("text", "input_text", "output_text")


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    id: str
    known_by: Literal["id", "timestamp", "call time", "order"]
    """How deduplication identifies it."""
    alone: bool
    """It was sent by itself, not as part of a history."""
    listed: bool
    """It came in a list, even a list of one."""
    session_id: str
    role: str
    name: str | None
    text: str
    said_at: datetime
    tags: tuple[str, ...]
    fingerprint: str


def read_messages(
    messages: object,
    settings: Settings,
    *,
    session_id: str | None = None,
    at: object = None,
    tags: object = None,
    roles: Collection[str] = KEPT_ROLES,
) -> tuple[list[Message], int]:
    """The messages to keep, and how many were given. Raises before anything is stored if one is unusable."""
    session = DEFAULT_SESSION if session_id is None else limits.checked_key(session_id, "session_id")
    call_time = settings.instant(at, "at")
    labels = limits.checked_tags(tags)
    kept_roles = {_role(role, "roles") for role in limits.checked_ids(roles, "roles")}
    given = _as_list(messages)
    kept, repeats = [], Counter[str]()
    for index, item in enumerate(given):
        where = f"messages[{index}]"
        fields = _fields(item, where)
        role = _role(fields["role"], f"{where}.role") if fields.get("role") else _role_of_type(fields.get("type"))
        if role is None or role not in kept_roles:
            continue
        text = _text(fields, where)
        if not text.strip():
            continue
        name = None if fields.get("name") in (None, "") else limits.checked_id(fields["name"], f"{where}.name")
        own_session, timestamp = fields.get("session_id"), fields.get("timestamp")
        in_session = session if own_session is None else limits.checked_key(own_session, f"{where}.session_id")
        said_at = call_time if timestamp is None else settings.instant(timestamp, f"{where}.timestamp")
        fingerprint = fingerprint_of(role, name, text)
        known_by: Any
        if fields.get("id") is not None:
            key, known_by = limits.checked_key(fields["id"], f"{where}.id"), "id"
        elif timestamp is not None or at is not None:
            content = digest(in_session, said_at.astimezone(UTC), fingerprint)
            # Two "ok"s that only share the call's time are two messages.
            repeats[content] += timestamp is None
            key = f"m{digest(content, max(1, repeats[content]))}"
            known_by = "call time" if timestamp is None else "timestamp"
        else:
            key, known_by = f"m{secrets.token_hex(10)}", "order"
        kept.append(
            Message(
                id=key,
                known_by=known_by,
                alone=len(given) == 1,
                listed=item is not messages,
                session_id=in_session,
                role=role,
                name=name,
                text=text,
                said_at=said_at,
                tags=labels,
                fingerprint=fingerprint,
            )
        )
    return kept, len(given)


def stored_messages(engine: Engine, user_id: str, ids: tuple[str, ...] | None, session_id: str | None) -> list[Episode]:
    """The stored messages, oldest first. A document's passages come only if asked for by id."""
    with engine.read(user_id) as reader:
        if ids is not None:
            found = reader.get(Episode, ids)
        else:
            found = reader.since(Episode) if session_id is None else reader.tail(session_id, WHOLE_SESSION)
    kept = (e for e in found if not e.erased and session_id in (None, e.session_id) and (ids or not e.title))
    return sorted(kept, key=lambda episode: (episode.said_at, episode.session_id, episode.position))


def _as_list(messages: object) -> list[object]:
    if isinstance(messages, str | bytes | Mapping) or hasattr(messages, "model_dump"):
        return [messages]
    if not isinstance(messages, Iterable):
        raise InputError(f"messages must be a string, a message or a list of them, not {type(messages).__name__}.")
    given = list(islice(messages, limits.BATCH_MESSAGES + 1))
    if len(given) > limits.BATCH_MESSAGES:
        raise InputError(f"One call takes at most {limits.BATCH_MESSAGES:,} messages. Send them in smaller batches.")
    return given


def _fields(item: object, where: str) -> Mapping[str, Any]:
    if isinstance(item, str):
        return {"content": item}
    # The replies of the OpenAI, Anthropic and LangChain clients are pydantic models.
    fields = item.model_dump() if hasattr(item, "model_dump") else item
    if not isinstance(fields, Mapping):
        raise InputError(f"{where} must be a string or a dict with 'role' and 'content', not {type(item).__name__}.")
    return fields


def _role(role: object, where: str) -> str:
    if not isinstance(role, str) or role.lower() not in ROLES:
        raise InputError(f"{where} is not one of user, assistant, system and tool. A person's name belongs in 'name'.")
    return ROLES[role.lower()]


def _role_of_type(kind: object) -> str | None:
    """LangChain gives a type in place of a role. None for a model's thoughts and calls, which are not dialogue."""
    name = str(kind).lower().removesuffix("chunk").removesuffix("message")
    return None if name == "reasoning" or name.endswith(("_call", "_call_output")) else ROLES.get(name, "user")


def _text(fields: Mapping[str, Any], where: str) -> str:
    if "content" not in fields and not fields.keys() & {"tool_calls", "function_call"}:
        raise InputError(f"{where} has no 'content'. Put the message's text under that key.")
    text = _content(fields.get("content"), f"{where}.content", limits.CONTENT_DEPTH)
    return limits.checked_text(text, f"{where}.content", limits.MESSAGE_CHARACTERS, may_be_empty=True)


def _content(content: object, where: str, depth: int) -> str:
    """The text parts. Images, tool calls and their results are passed over."""
    if content is None or isinstance(content, str):
        return content or ""
    if depth == 0:
        raise InputError(f"{where} is nested more than {limits.CONTENT_DEPTH} deep. Give a flat list of parts.")
    if isinstance(content, Mapping):
        is_text = content.get("type", "text") in _TEXT_PARTS
        return _content(content.get("text"), where, depth - 1) if is_text else ""
    if isinstance(content, list | tuple):
        return "\n".join(filter(None, (_content(part, where, depth - 1) for part in content)))
    raise InputError(f"{where} must be a string or a list of parts, not {type(content).__name__}.")
