"""How one of Mem0's items is kept as a message, and which items a filter matches.

All that a message has no field for is in its tags, which erasure and exports reach:

    agent_id=chef
    metadata.topic=⟦food⟧
    until.2025-06-01T09:30:00+00:00=What it said until that update
"""

import hashlib
import json
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from kgmem.errors import InputError
from kgmem.limits import ID_CHARACTERS, checked_json, checked_tags
from kgmem.model import Episode
from kgmem.text import digest

Item = dict[str, Any]

SCOPES = ("user_id", "agent_id", "run_id")
_METADATA, _UNTIL, _OWN_SESSION = "metadata.", "until.", "mem0:"
_UPDATES_KEPT = 10
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_BRACKETED = re.compile("⟦(.*?)⟧", re.DOTALL)

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "in": lambda value, options: value in options,
    "contains": lambda value, part: part in value,
    "icontains": lambda value, part: str.casefold(part) in str.casefold(value),
}
_NEGATIONS = {"ne": "eq", "nin": "in"}
_JOINS: dict[str, Callable[[Iterable[bool]], bool]] = {"AND": all, "OR": any, "NOT": lambda found: not any(found)}


def owner_of(scope: Mapping[str, str]) -> str:
    """The kgmem user. An agent or a run that names no user has a memory of its own."""
    name = next(name for name in SCOPES if name in scope)
    return scope[name] if name == "user_id" else f"{name}={scope[name]}"


def id_prefix(user: str) -> str:
    """Starts the ids of a user's items, since `get` is told nothing else."""
    return f"{digest(user, size=8)}-"


def own_session(memory_id: str) -> str:
    """Holds an item that was updated or imported. A message's id cannot be used again, and a session's can."""
    return f"{_OWN_SESSION}{memory_id}"


def as_tags(fields: Mapping[str, str], metadata: object, over: Iterable[str] = ()) -> tuple[str, ...]:
    """The tags `over`, with the fields and the metadata's keys set in them."""
    if not isinstance(metadata, Mapping | None):
        raise InputError(f"metadata must be a dict, not {type(metadata).__name__}.")
    new = {name: value for name, value in fields.items() if name != "user_id"}
    for key, value in checked_json(dict(metadata or {}), "metadata").items():
        # JSON's escapes would hide a text with a quote or a line break from `erase(matching=...)`.
        written = json.dumps(value, ensure_ascii=False)
        text = _JSON_STRING.sub(lambda string: f"⟦{json.loads(string[0])}⟧", written)
        if "=" in key or "⟧" in written:
            raise InputError(f"metadata[{key!r}] has '=' in its key or '⟧' in its value. Remove that character.")
        if len(f"{_METADATA}{key}={text}") > ID_CHARACTERS:
            raise InputError(
                f"metadata[{key!r}] does not fit in a tag of {ID_CHARACTERS} characters. "
                "Shorten it, or put it in the memory's text."
            )
        new[f"{_METADATA}{key}"] = text
    kept = [tag for tag in over if tag.partition("=")[0] not in new]
    return checked_tags([*kept, *(f"{name}={text}" for name, text in new.items())])


def tags_after_update(old: Episode, metadata: object, at: str) -> tuple[str, ...]:
    """The old text stays for `history` if a tag can hold it. There, no search or context finds it."""
    name, forgotten = f"{_UNTIL}{at}", _updates(old)[: 1 - _UPDATES_KEPT]
    kept = set(old.tags) - {f"{_UNTIL}{until}={text}" for until, text in forgotten}
    return as_tags({name: old.text if len(f"{name}={old.text}") <= ID_CHARACTERS else ""}, metadata, sorted(kept))


def as_item(user: str, episode: Episode) -> Item:
    tagged, updates, said_at = _tagged(episode), _updates(episode), episode.said_at.isoformat()
    session = episode.session_id
    optional = {
        "user_id": None if user.startswith(("agent_id=", "run_id=")) else user,
        "agent_id": tagged.get("agent_id"),
        "run_id": tagged.get("run_id"),
        "actor_id": episode.name,
    }
    metadata = {
        name: json.loads(_BRACKETED.sub(lambda string: json.dumps(string[1]), text))
        for name, text in _tagged(episode, _METADATA).items()
    }
    return {
        "id": session.removeprefix(_OWN_SESSION) if session.startswith(_OWN_SESSION) else id_prefix(user) + episode.id,
        "memory": episode.text,
        "hash": hashlib.md5(episode.text.encode(), usedforsecurity=False).hexdigest(),
        "metadata": metadata or None,
        "created_at": tagged.get("created_at", said_at),
        "updated_at": updates[-1][0] if updates else said_at,
        **{name: value for name, value in optional.items() if value is not None},
        "role": episode.role,
    }


def as_history(user: str, episode: Episode) -> list[Item]:
    item, updates = as_item(user, episode), _updates(episode)
    times = [item["created_at"], *(until for until, _ in updates)]
    texts = [None, *(text or None for _, text in updates), episode.text]
    return [
        {
            "id": digest(item["id"], at),
            "memory_id": item["id"],
            "old_memory": texts[number],
            "new_memory": texts[number + 1],
            "event": "UPDATE" if number else "ADD",
            "created_at": item["created_at"],
            "updated_at": at,
            "is_deleted": False,
            "actor_id": episode.name,
            "role": episode.role,
        }
        for number, at in enumerate(times)
    ]


def as_test(filters: object) -> Callable[[Item], bool]:
    """Whether an item passes Mem0's `filters`. A faulty filter raises at once, and not only once there are items."""
    if not isinstance(filters, Mapping):
        raise InputError(f"A filter must be a dict, such as {{'topic': 'food'}}, not {type(filters).__name__}.")
    tests = [_joined(key, each) if key in _JOINS else _on_field(key, each) for key, each in filters.items()]
    return lambda item: all(test(item) for test in tests)


def _joined(join: str, filters: object) -> Callable[[Item], bool]:
    if not isinstance(filters, list):
        raise InputError(f"{join} takes a list of filters.")
    tests = [as_test(each) for each in filters]
    return lambda item: _JOINS[join](test(item) for test in tests)


def _on_field(key: str, condition: Any) -> Callable[[Item], bool]:
    if not isinstance(condition, Mapping):
        condition = {"in" if isinstance(condition, list) else "eq": condition}
    if unknown := condition.keys() - _COMPARISONS.keys() - _NEGATIONS.keys():
        known = ", ".join([*_COMPARISONS, *_NEGATIONS])
        raise InputError(f"The filter on {key!r} has the unknown operator {unknown.pop()!r}. Use one of: {known}.")

    def test(item: Item) -> bool:
        metadata = item["metadata"] or {}
        value = item.get(key) if key in SCOPES else metadata.get(key, item.get(key))
        return all(_holds(value, name, wanted) for name, wanted in condition.items())

    return test


def _holds(value: Any, comparison: str, wanted: Any) -> bool:
    if comparison in _NEGATIONS:
        return not _holds(value, _NEGATIONS[comparison], wanted)
    if isinstance(value, list):
        return any(_holds(each, comparison, wanted) for each in value)
    if (comparison, wanted) == ("eq", "*"):
        return value is not None
    # Metadata has no schema, so a key may be missing from one item or hold another type.
    with suppress(TypeError):
        return _COMPARISONS[comparison](value, wanted)
    return False


def _tagged(episode: Episode, prefix: str = "") -> dict[str, str]:
    pairs = (tag.removeprefix(prefix).partition("=") for tag in episode.tags if tag.startswith(prefix))
    return {name: text for name, equals, text in pairs if equals}


def _updates(episode: Episode) -> list[tuple[str, str]]:
    """When each update was made, oldest first, with the text until then."""
    return sorted(_tagged(episode, _UNTIL).items())
