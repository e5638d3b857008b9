"""Tells people from assistants, since only what people say makes facts."""

from collections.abc import Collection

from kgmem.errors import InputError
from kgmem.exchange.readers.found import Found, shown
from kgmem.ingest.shapes import ROLES
from kgmem.lang.segments import fold_case

UNKNOWN_SENDER = "Unknown sender"
"""The name for a sender whom the file does not name, and who must not pass for the user."""

_LABELS = {
    **ROLES,
    **dict.fromkeys(("me", "you", "用户", "我"), "user"),
    **dict.fromkeys(("bot", "chatbot", "chatgpt", "gpt", "ai assistant", "助手", "ai助手", "机器人"), "assistant"),
    "meta ai": "assistant",
    "系统": "system",
}
_PERSON_OR_PROGRAM = ("claude", "gemini", "copilot", "grok", "kimi", "alexa", "siri", "agent", "助理", "客服")


class Speakers:
    """The usual labels of roles, and those that the caller explained."""

    def __init__(self, me: Collection[str], assistants: Collection[str], people: Collection[str]) -> None:
        self.people = {_key(label) for label in people}
        self._stated = {_key(label): "user" for label in me} | {_key(a): "assistant" for a in assistants}

    def role_of(self, label: str) -> str | None:
        """None for a person's name."""
        key = _key(label)
        return self._stated.get(key) or (None if key in self.people else _LABELS.get(key))

    def is_known(self, label: str) -> bool:
        return self.role_of(label) is not None or _key(label) in (*self.people, *_PERSON_OR_PROGRAM)

    def of(self, found: Found) -> tuple[str, str | None]:
        """The message's role, and the speaker's name unless it only restates the role."""
        label, name = _label(found.role, found), _label(found.name, found)
        if label is None:
            role = self.role_of(name) if name else "user"
            if name and role is None and _key(name) in _PERSON_OR_PROGRAM:
                self._check_person(name, found)
            return (role, None) if role else ("user", name)
        role = self.role_of(label)
        if role is None:
            self._check_person(label, found)
            return "user", name or label
        if name is None or self.role_of(name) == role:
            return role, None
        stated = self._stated.get(_key(name)) if role == "user" else None
        return stated or role, name

    def _check_person(self, label: str, found: Found) -> None:
        if _key(label) not in self.people:
            raise InputError(
                f"{found.where}: cannot tell whether the speaker ({shown(label)}) is a person. "
                "Name it with --me (the user), --speaker (another person) or --assistant."
            )


def _key(label: str) -> str:
    return " ".join(fold_case(label).split()).strip(".:")


def _label(value: object, found: Found) -> str | None:
    if value is not None and type(value) not in (str, int):
        raise InputError(f"{found.where}: the speaker is {shown(value)}. Give a role or a name as text.")
    return None if value is None else " ".join(str(value).split()) or None
