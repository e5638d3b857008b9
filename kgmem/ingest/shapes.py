"""The shapes in which SDKs write a message and its parts. `add` and the file readers both read them here."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from kgmem.errors import InputError
from kgmem.limits import CONTENT_DEPTH

Shape = Mapping[str, Any]

ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_PYDANTIC_AI_ROLES = {"request": "user", "response": "assistant"}
# The OpenAI Agents SDK gives this id to every reply that came without one.
_NO_ID = "__fake_id__"
_TEXT_PARTS = ("text", "input_text", "output_text", "user-prompt", "text-content")
# Words in the types of what is no speech. Each SDK has dozens of such types, and adds more with each release.
_WORKINGS = frozenset(
    "reasoning thinking thought thoughts compaction tool tools function mcp execution executable".split()  # noqa: SIM905
)
_EXTRAS = frozenset(
    "image audio video file document data media binary upload source citation reference result "  # noqa: SIM905
    "call program prompt step cache budget".split()
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


class Content(NamedTuple):
    text: str
    verbatim: str
    """The text parts alone, with any that are marked as thoughts. A store may know the message by this."""
    unknown: tuple[str, ...]
    """The types of the parts that were not understood."""


def fields_of(item: object) -> Shape | None:
    """The fields of a dict, a pydantic model or a dataclass."""
    if hasattr(item, "model_dump"):
        item = item.model_dump()
    elif dataclasses.is_dataclass(item):
        item = {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
    return item if isinstance(item, Mapping) else None


def is_pair(item: object) -> bool:
    """LangChain's short form: ("human", "Hello")."""
    return isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str) and item[0] in ROLES


def plain(item: Any, has_text: Callable[[Shape], bool]) -> Shape | None:
    """The item's fields, with its `role` and `content` under those names. None if it has no message's shape.

    Args:
        has_text: Whether fields hold a text, under any key that the caller knows.
    """
    if isinstance(item, str):
        return {"content": item}
    if is_pair(item):
        return {"role": item[0], "content": item[1]}
    if (outer := fields_of(item)) is None:
        return None
    fields = dict(_unwrapped(outer))
    kind = fields["type"] if isinstance(fields.get("type"), str) else ""
    typed_role = ROLES.get(kind.lower().removesuffix("chunk").removesuffix("message"))
    is_spoken = (has_text(fields) or kind == "message") and not _words(kind) & _WORKINGS
    if kind and not (typed_role or fields.get("role") or is_spoken):
        # An item of a history that is no message, such as a tool call, is read as a part of a reply.
        return {"role": "assistant", "content": {"type": kind}}
    if typed_role and not fields.get("role"):
        fields["role"] = typed_role
    if fields.get("id") == _NO_ID:
        del fields["id"]
    return fields | _from_parts(fields) | _in_place_of_content(fields, has_text)


def read_content(content: object, where: str) -> Content:
    """What was said. A model's thoughts, tool calls and their results, images and files are passed over."""
    parts = list(_parts(content, where, CONTENT_DEPTH))
    return Content(
        text="\n".join(text for kind, text in parts if text and kind in ("text", "speech")),
        verbatim="\n".join(text for kind, text in parts if text and kind in ("text", "thought")),
        unknown=tuple(text for kind, text in parts if kind == "unknown"),
    )


def not_understood(kinds: Mapping[str, str]) -> str:
    """The warning for types of parts, each given with the first place that has it."""
    listed = ", ".join(f"{kind!r} (first at {where})" for kind, where in kinds.items())
    return f"Left out parts of a type that is not understood: {listed}. If they hold speech, give it as text."


def _unwrapped(fields: Shape) -> Shape:
    """The message inside one of LangChain's two envelopes, a log's, or an item of the OpenAI Agents SDK."""
    path = fields.get("id")
    if isinstance(fields.get("kwargs"), dict) and isinstance(path, list) and path:
        return {**fields["kwargs"], "type": path[-1]}
    for name in () if "content" in fields else ("data", "message"):
        if isinstance(inner := fields.get(name), dict) and "content" in inner:
            return {**{key: value for key, value in fields.items() if key != name}, **inner}
    return fields_of(fields.get("raw_item")) or fields


def _from_parts(fields: Shape) -> dict[str, Any]:
    """Gemini, Pydantic AI and the Vercel AI SDK have `parts` in place of `content`."""
    if "parts" not in fields or "content" in fields:
        return {}
    parts, role = fields["parts"], _PYDANTIC_AI_ROLES.get(str(fields.get("kind")))
    if role is None or not isinstance(parts, list | tuple):
        return {"content": parts}
    # A request is stamped when it is sent, and its prompt when it is written.
    prompts = (part for part in map(fields_of, parts) if part and part.get("part_kind") == "user-prompt")
    return {"content": parts, "role": role, "timestamp": next(prompts, fields).get("timestamp")}


def _in_place_of_content(fields: Shape, has_text: Callable[[Shape], bool]) -> dict[str, Any]:
    """OpenAI's reply has no content when it refuses, speaks aloud or only calls tools."""
    if fields.get("content") or ("content" not in fields and has_text(fields)):
        return {}
    if spoken := fields.get("refusal") or (fields_of(fields.get("audio")) or {}).get("transcript"):
        return {"content": {"transcript": spoken}}
    return {"content": None} if fields.keys() & {"tool_calls", "function_call"} else {}


def _parts(content: object, where: str, depth: int) -> Iterator[tuple[str, str]]:
    """Pairs of "text", "thought" or "speech" and a text, or of "unknown" and the part's type."""
    if content is None or isinstance(content, str):
        yield "text", content or ""
    elif depth == 0:
        raise InputError(f"{where} is nested more than {CONTENT_DEPTH} deep. Give a flat list of parts.")
    elif isinstance(content, list | tuple):
        for inner in content:
            yield from _parts(inner, where, depth - 1)
    elif (part := fields_of(content)) is None:
        raise InputError(f"{where} must be a string or a list of parts, not {type(content).__name__}.")
    elif (kind := _type_of(part)) in _TEXT_PARTS and (part.keys() & {"text", "content"}):
        for read, text in _parts(part.get("text", part.get("content")), where, depth - 1):
            yield "thought" if part.get("thought") and read == "text" else read, text
    elif isinstance(spoken := part.get("transcript") or part.get("refusal"), str):
        yield "speech", spoken
    elif kind and not (_words(kind) & (_WORKINGS if part.get("text") else _WORKINGS | _EXTRAS)):
        # A type that is no identifier may be a user's words, which no warning quotes.
        yield "unknown", kind if re.fullmatch(r"[\w.+-]{1,60}", kind, re.ASCII) else "unnamed"


def _type_of(part: Shape) -> str:
    """Gemini and Bedrock name no type, and show it by the keys that are set."""
    if named := part.get("part_kind") or part.get("type"):
        return str(named)
    if part.get("text") is not None:
        return "text"
    return str(part.get("kind") or "+".join(str(key) for key, value in part.items() if value is not None))


def _words(kind: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(kind)}
