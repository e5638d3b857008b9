"""JSON and JSON Lines: lists of messages, and lists of conversations that hold them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from kgmem.errors import InputError
from kgmem.exchange.readers.exports import chatgpt_messages, claude_messages
from kgmem.exchange.readers.fields import Fields, key, message
from kgmem.exchange.readers.found import Found, shown
from kgmem.ingest.messages import ROLES
from kgmem.limits import CONTENT_DEPTH
from kgmem.text import digest

_LISTS = ("messages", "conversations", "conversation", "chathistory", "history", "turns", "contents", "data")
_LANGCHAIN_CLASS = re.compile(r"(Human|AI|System|Tool|Function|Chat)Message(?:Chunk)?")
_NOT_SPEECH = re.compile(r"reasoning|\w+_call(?:_output)?")
_VISIBLE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)


def read_document(text: str, fields: Fields) -> list[Found]:
    values = list(_values(text))
    if len(values) == 1:
        return list(_messages(values[0][1], "", fields, 0))
    found: list[Found] = []
    for index, (line, value) in enumerate(values):
        found += _item(value, f"line {line}", index, fields, 0)
    return found


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its first line: one in JSON, many in JSON Lines."""
    line, counted, end = 1, 0, 0
    while start := _VISIBLE.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = _DECODER.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise _invalid(error, line) from None
        except (RecursionError, ValueError):
            raise InputError(
                f"line {line} is nested too deeply, or has too long a number. Give a flat list of messages."
            ) from None
        if isinstance(value, dict) and "kgmem" in value:
            raise InputError("This is an export of a kgmem store. Load it with `kgmem import`.")
        yield line, value


def _invalid(error: json.JSONDecodeError, first_line: int) -> InputError:
    rest = error.doc[error.pos : error.pos + 200].lstrip()
    if not rest or error.msg.startswith("Unterminated"):
        fix = "The file seems cut short. Save or download it again."
    elif rest.startswith(("/", "#")):
        fix = "Remove the comment."
    elif rest.startswith(("'", "“", "”")):
        fix = "Use straight double quotes."
    elif rest[0] in "]},":
        fix = "Remove the extra comma or bracket."
    else:
        fix = f"Correct the value that starts on line {first_line}."
    return InputError(f"line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). {fix}")


def _messages(value: Any, where: str, fields: Fields, depth: int) -> Iterator[Found]:
    if depth > CONTENT_DEPTH:
        raise InputError(f"The lists are nested more than {CONTENT_DEPTH} deep. Give a flat list of messages.")
    if isinstance(value, list) and not _is_pair(value):
        for index, item in enumerate(value):
            yield from _item(item, f"{where}{', ' * bool(where)}item {index + 1}", index, fields, depth + 1)
    elif isinstance(value, dict) and isinstance(value.get("mapping"), dict):
        yield from chatgpt_messages(value, where or "the conversation")
    elif isinstance(value, dict) and isinstance(value.get("chat_messages"), list):
        yield from claude_messages(value, where or "the conversation")
    elif isinstance(value, dict) and (inner := _inner_list(value, fields)) is not None:
        # A conversation's own fields are the defaults for its messages.
        about = _described({k: v for k, v in value.items() if not isinstance(v, list | dict)}, where, fields)
        for found in _messages(inner, where, fields, depth + 1):
            yield replace(
                found,
                session_id=_first(found.session_id, about.session_id, about.id),
                timestamp=_first(found.timestamp, about.timestamp),
                user_id=_first(found.user_id, about.user_id),
            )
    elif single := _message(value, where or "line 1", fields):
        yield single


def _item(item: Any, where: str, index: int, fields: Fields, depth: int) -> list[Found]:
    """The messages of one list item. A conversation without an id gets a session id made for it."""
    found = list(_messages(item, where, fields, depth))
    # The first stays in the default session, where it was when the file held no other.
    if index == 0 or not found or found[0].where == where:
        return found
    opening = next((f.content for f in found if f.role != "system" and isinstance(f.content, str)), "")
    session = f"chat-{digest(index, opening, size=5)}"
    return [replace(f, session_id=_first(f.session_id, session)) for f in found]


def _first(*values: object) -> object:
    return next((value for value in values if value is not None), None)


def _inner_list(value: dict[str, Any], fields: Fields) -> list[Any] | None:
    """A conversation's messages: under a usual key, or else under any whose list plainly holds them."""
    if _is_spoken(value, fields):
        return None
    lists = {key(name): inner for name, inner in value.items() if isinstance(inner, list)}
    usual = (lists[name] for name in _LISTS if name in lists)
    plain = (inner for inner in lists.values() if inner and _is_spoken(inner[0], fields))
    return next(chain(usual, plain), None)


def _is_spoken(value: Any, fields: Fields) -> bool:
    present = fields.among(value) if isinstance(value, dict) else {}
    return "content" in present and ("role" in present or "name" in present)


def _is_pair(value: Any) -> bool:
    """LangChain's short form: ["human", "Hello"]."""
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and value[0] in ROLES


def _message(value: Any, where: str, fields: Fields) -> Found | None:
    if isinstance(value, str):
        return Found(where=where, content=value)
    if _is_pair(value):
        return Found(where=where, role=value[0], content=value[1])
    if value is None or value == {}:
        return None
    if not isinstance(value, dict):
        raise InputError(f"{where} is {shown(value)}, not a message. Give an object with role and content.")
    value = _unwrapped(value)
    kind = str(value["type"]) if isinstance(value.get("type"), str) else ""
    if _NOT_SPEECH.fullmatch(kind):
        return None
    if "content" not in fields.among(value):
        if value.keys() & {"tool_calls", "function_call"}:
            return None
        raise InputError(f"{where} has no 'content' or 'messages'. Name the text's key with --field content=KEY.")
    found = _described(value, where, fields)
    return replace(found, role=kind) if found.role is None and kind in ROLES else found


def _unwrapped(value: dict[str, Any]) -> dict[str, Any]:
    """The message inside one of LangChain's two envelopes, or inside a log's."""
    path = value.get("id")
    if isinstance(value.get("kwargs"), dict) and isinstance(path, list) and path:
        named = _LANGCHAIN_CLASS.fullmatch(path[-1]) if isinstance(path[-1], str) else None
        return {**value["kwargs"], "type": named[1].lower()} if named else value
    for name in ("data", "message"):
        if isinstance(inner := value.get(name), dict) and "content" in inner:
            return {**{k: v for k, v in value.items() if k != name}, **inner}
    return value


def _described(value: dict[str, Any], where: str, fields: Fields) -> Found:
    values = {field: value[keys[0]] for field, keys in fields.among(value).items()}
    if isinstance(author := values.get("name"), dict):
        values |= {"name": author.get("name"), "role": values.get("role") or author.get("role")}
    if type(values.get("content")) in (int, float):
        values["content"] = str(values["content"])
    return message(values, where)
