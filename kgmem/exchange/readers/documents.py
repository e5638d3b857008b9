"""JSON and JSON Lines: lists of messages, and lists of conversations that hold them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from kgmem.errors import InputError
from kgmem.exchange.readers import claude_code, messengers
from kgmem.exchange.readers.exports import chatgpt_messages, claude_messages
from kgmem.exchange.readers.fields import Fields, key, message
from kgmem.exchange.readers.found import Found, as_list, as_object, report, shown
from kgmem.ingest.shapes import Shape, is_pair, plain
from kgmem.limits import CONTENT_DEPTH
from kgmem.text import digest

_LISTS = ("messages", "conversations", "conversation", "chathistory", "history", "turns", "contents", "data")
_SHAREGPT_ROLES = {
    **dict.fromkeys(("bard", "bing", "claude", "gemini"), "assistant"),
    **dict.fromkeys(("function_call", "function_response", "observation", "tool_call", "tool_response"), "tool"),
}
_VISIBLE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)


def read_document(text: str, fields: Fields) -> list[Found]:
    values = list(_values(text))
    if len(values) == 1:
        return list(_messages(values[0][1], "", fields, 0))
    return _list([(f"line {line}", value) for line, value in values], {}, fields, 0)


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
    if isinstance(value, list) and not is_pair(value):
        yield from _list(_placed(value, where), {}, fields, depth + 1)
    elif isinstance(value, dict) and isinstance(value.get("mapping"), dict):
        yield from chatgpt_messages(value, where or "the conversation")
    elif isinstance(value, dict) and isinstance(value.get("chat_messages"), list):
        yield from claude_messages(value, where or "the conversation")
    elif isinstance(as_object(as_object(value).get("chats")).get("list"), list):
        # Telegram's export of a whole account.
        chats = [*value["chats"]["list"], *as_list(as_object(value.get("left_chats")).get("list"))]
        yield from _messages(chats, where, fields, depth + 1)
    elif isinstance(value, dict) and (inner := _inner_list(value, fields)) is not None:
        # A conversation's own fields are the defaults for its messages.
        about = _described({k: v for k, v in value.items() if not isinstance(v, list | dict)}, where, fields)
        for found in _list(_placed([inner] if is_pair(inner) else inner, where), value, fields, depth + 2):
            yield replace(
                found,
                session_id=_first(found.session_id, about.session_id, about.id),
                timestamp=_first(found.timestamp, about.timestamp),
                user_id=_first(found.user_id, about.user_id),
            )
    elif single := _message(value, where or "line 1", fields):
        yield single


def _placed(values: list[Any], where: str) -> list[tuple[str, Any]]:
    return [(f"{where}{', ' * bool(where)}item {number}", value) for number, value in enumerate(values, 1)]


def _list(items: list[tuple[str, Any]], chat: dict[str, Any], fields: Fields, depth: int) -> list[Found]:
    """The messages of a list, which may be a known program's. `chat` is the object that holds it, if any does."""
    objects = [(where, item) for where, item in items if isinstance(item, dict)]
    # --field says that the file has a layout of its own, and so does a role.
    if len(objects) == len(items) and not fields.chosen and not any("role" in item for _, item in objects):
        if any(claude_code.is_log_record(item) for _, item in objects):
            return list(claude_code.log_messages(objects))
        if any(messengers.is_telegram(item) for _, item in objects):
            return list(messengers.telegram_messages(objects, chat))
        if any(messengers.is_slack(item) for _, item in objects):
            return list(messengers.slack_messages(objects))
        if any(messengers.is_discord(item) for _, item in objects):
            return list(messengers.discord_messages(objects))
        if any(item.get("from") in ("human", "gpt") and "value" in item for _, item in objects):
            items = [(where, _from_sharegpt(item)) for where, item in objects]
    found, faults = [], []
    for index, (where, item) in enumerate(items):
        try:
            found += _item(item, where, index, fields, depth)
        except InputError as fault:
            faults.append(fault)
    if faults and not any(each.chat for each in found):
        raise faults[0]
    report(faults, "a chat")
    return found


def _from_sharegpt(item: dict[str, Any]) -> dict[str, Any]:
    """ShareGPT's `from` is a role, so an unknown one is not taken for a person's name."""
    label = item.get("from")
    return {**item, "from": None, "role": _SHAREGPT_ROLES.get(str(label).lower(), label)}


def _item(item: Any, where: str, index: int, fields: Fields, depth: int) -> list[Found]:
    """The messages of one list item. A conversation without an id gets a session id made for it."""
    found = list(_messages(item, where, fields, depth))
    if not found or found[0].where == where:
        return found
    opening = next((f.content for f in found if f.role != "system" and isinstance(f.content, str)), "")
    # The first stays in the default session, where it was when the file held no other.
    session = f"chat-{digest(index, opening, size=5)}" if index else None
    return [replace(f, session_id=_first(f.session_id, session), chat=f.chat or where) for f in found]


def _first(*values: object) -> object:
    return next((value for value in values if value is not None), None)


def _inner_list(value: dict[str, Any], fields: Fields) -> list[Any] | None:
    """A conversation's messages: under a usual key, or else under any whose list plainly holds them."""
    if _is_spoken(value, fields):
        return None
    lists = {key(name): inner for name, inner in value.items() if isinstance(inner, list)}
    usual = (lists[name] for name in _LISTS if name in lists)
    evident = (inner for inner in lists.values() if inner and _is_spoken(inner[0], fields))
    return next(chain(usual, evident), None)


def _is_spoken(value: Any, fields: Fields) -> bool:
    present = fields.among(value) if isinstance(value, dict) else {}
    return "content" in present and ("role" in present or "name" in present)


def _message(value: Any, where: str, fields: Fields) -> Found | None:
    if value is None or value == {}:
        return None
    if (read := plain(value, lambda given: "content" in fields.among(given))) is None:
        raise InputError(f"{where} is {shown(value)}, not a message. Give an object with role and content.")
    if not isinstance(value, dict) or (read.keys() == {"role", "content"} and read != value):
        # These keys are not the file's, so --field does not apply to them.
        return Found(where=where, **read)
    if "content" in fields.among(read):
        return _described(read, where, fields)
    if read.get("content", "") is not None:
        raise InputError(f"{where} has no 'content' or 'messages'. Name the text's key with --field content=KEY.")
    return None


def _described(value: Shape, where: str, fields: Fields) -> Found:
    values = {field: value[keys[0]] for field, keys in fields.among(value).items()}
    if isinstance(author := values.get("name"), dict):
        values |= {"name": author.get("name") or author.get("username")}
        if role := values.get("role") or author.get("role"):
            values["role"] = role
    if type(values.get("content")) in (int, float):
        values["content"] = str(values["content"])
    return message(values, where)
