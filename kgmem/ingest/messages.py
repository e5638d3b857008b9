"""Messages as callers pass them to `add`, and as `messages` gives them back."""

import logging
import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal

from kgmem import limits
from kgmem.engine.core import Engine
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.ingest.host_text import said
from kgmem.ingest.shapes import ROLES, Shape, fields_of, is_pair, not_understood, plain, read_content
from kgmem.model import DEFAULT_SESSION, KEPT_ROLES, Episode, fingerprint_of
from kgmem.store.protocol import WHOLE_SESSION
from kgmem.text import digest, storable

Messages = str | Mapping[str, Any] | Iterable[str | Mapping[str, Any] | tuple[str, Any]]
KnownBy = Literal["id", "timestamp", "call time", "order"]

_log = logging.getLogger("kgmem.ingest")


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    id: str
    known_by: KnownBy
    """How deduplication identifies it."""
    alone: bool
    """It was sent by itself, not as part of a history."""
    listed: bool
    """It came in a list, even a list of one."""
    session_id: str
    role: str
    name: str | None
    text: str
    """What was said, without a host's blocks or a model's thoughts."""
    said_at: datetime
    tags: tuple[str, ...]
    fingerprint: str
    verbatim: str
    """The text with nothing taken out. A store that kept it so knows the message by the next two fields."""
    verbatim_id: str
    verbatim_fingerprint: str
    unsaid: tuple[str, ...] = ()
    """The verbatim fingerprints of the call's messages of which nothing was left."""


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
    given = _as_list(messages)
    reading = Reading(settings, session_id=session_id, at=at, tags=tags, roles=roles)
    alone, listed = len(given) == 1, not given or given[0] is not messages
    read = [message for index, item in enumerate(given) if (message := reading.of(item, f"messages[{index}]"))]
    if reading.unknown:
        _log.warning(not_understood(reading.unknown))
    unsaid = tuple(message.verbatim_fingerprint for message in read if not message.text)
    return [replace(m, alone=alone, listed=listed, unsaid=unsaid) for m in read if m.text], len(given)


class Reading:
    """Checks the messages of one call or file."""

    def __init__(
        self,
        settings: Settings,
        *,
        session_id: str | None = None,
        at: object = None,
        tags: object = None,
        roles: Collection[str] = KEPT_ROLES,
    ) -> None:
        self._settings = settings
        self._session = DEFAULT_SESSION if session_id is None else limits.checked_key(session_id, "session_id")
        self._call_time, self._has_time = settings.instant(at, "at"), at is not None
        self._tags = limits.checked_tags(tags)
        self._roles = {_role(role, "roles") for role in limits.checked_ids(roles, "roles")}
        self._repeats = Counter[str]()
        self.unknown: dict[str, str] = {}
        """Each type of part that was not understood, with its first place."""

    def of(self, item: object, where: str, joint: str = ".") -> Message | None:
        """None if it is empty or its role is not kept. Its text is "" if nobody said any of it.

        An error names the place as `where`, then `joint`, then the field.
        """
        fields, prefix = _fields(item, where), where + joint
        role = _role(fields.get("role") or "user", f"{prefix}role")
        if role not in self._roles:
            return None
        if "content" not in fields:
            raise InputError(f"{where} has no 'content'. Put the message's text under that key.")
        content = read_content(fields["content"], f"{prefix}content")
        for kind in content.unknown:
            self.unknown.setdefault(kind, where)
        verbatim = storable(fields["verbatim"] if isinstance(fields.get("verbatim"), str) else content.verbatim)
        text = said(content.text, role, self._settings.host_tags) if content.text.strip() else ""
        text = limits.checked_text(text, f"{prefix}content", limits.MESSAGE_CHARACTERS, may_be_empty=True)
        if not (text or verbatim.strip()):
            return None
        name = None if fields.get("name") in (None, "") else limits.checked_id(fields["name"], f"{prefix}name")
        own_session, timestamp = fields.get("session_id"), fields.get("timestamp")
        session = self._session if own_session is None else limits.checked_key(own_session, f"{prefix}session_id")
        said_at = self._call_time if timestamp is None else self._settings.instant(timestamp, f"{prefix}timestamp")
        fingerprint, whole = fingerprint_of(role, name, text), fingerprint_of(role, name, verbatim)
        known_by: KnownBy
        if fields.get("id") is not None:
            known_by, ids = "id", dict.fromkeys((fingerprint, whole), limits.checked_key(fields["id"], f"{prefix}id"))
        elif timestamp is not None or self._has_time:
            known_by = "call time" if timestamp is None else "timestamp"
            ids = {each: self._dated_id(session, said_at, each, known_by) for each in {fingerprint, whole}}
        else:
            known_by, ids = "order", dict.fromkeys((fingerprint, whole), f"m{secrets.token_hex(10)}")
        return Message(
            id=ids[fingerprint],
            known_by=known_by,
            alone=True,
            listed=False,
            session_id=session,
            role=role,
            name=name,
            text=text,
            said_at=said_at,
            tags=self._tags,
            fingerprint=fingerprint,
            verbatim=verbatim,
            verbatim_id=ids[whole],
            verbatim_fingerprint=whole,
        )

    def _dated_id(self, session: str, said_at: datetime, fingerprint: str, known_by: KnownBy) -> str:
        content = digest(session, said_at.astimezone(UTC), fingerprint)
        # Two "ok"s that only share the call's time are two messages.
        self._repeats[content] += known_by == "call time"
        return f"m{digest(content, max(1, self._repeats[content]))}"


def stored_messages(engine: Engine, user_id: str, ids: tuple[str, ...] | None, session_id: str | None) -> list[Episode]:
    """The stored messages, oldest first. A document's passages come only if asked for by id."""
    with engine.read(user_id) as reader:
        if ids is not None:
            found = reader.get(Episode, ids)
        else:
            found = reader.since(Episode) if session_id is None else reader.tail(session_id, WHOLE_SESSION)
    kept = (e for e in found if not e.erased and session_id in (None, e.session_id) and (ids or not e.title))
    return sorted(kept, key=lambda episode: (episode.said_at, episode.session_id, episode.position))


def messages_around(engine: Engine, user_id: str, message_id: str, before: int | None) -> list[Episode]:
    """A message's session, or a passage's document, in order. It starts at most `before` messages earlier."""
    with engine.read(user_id) as reader:
        sessions = [episode.session_id for episode in reader.get(Episode, [message_id]) if not episode.erased]
        if not sessions:
            raise InputError(f"This user has no message with the id {message_id!r}. List the ids with messages().")
        found = [episode for episode in reader.tail(sessions[0], WHOLE_SESSION) if not episode.erased]
    found.sort(key=lambda episode: (episode.said_at, episode.position))
    place = [episode.id for episode in found].index(message_id)
    return found if before is None else found[max(0, place - before) :]


def _as_list(messages: object) -> list[object]:
    is_one_pair = isinstance(messages, tuple) and is_pair(messages)
    if is_one_pair or isinstance(messages, str | bytes) or fields_of(messages) is not None:
        return [messages]
    if not isinstance(messages, Iterable):
        raise InputError(f"messages must be a string, a message or a list of them, not {type(messages).__name__}.")
    given = list(islice(messages, limits.BATCH_MESSAGES + 1))
    if len(given) > limits.BATCH_MESSAGES:
        raise InputError(f"One call takes at most {limits.BATCH_MESSAGES:,} messages. Send them in smaller batches.")
    return given


def _fields(item: object, where: str) -> Shape:
    fields = plain(item, lambda given: bool(given.keys() & {"content", "parts", "text"}))
    if fields is None:
        raise InputError(f"{where} must be a string or a dict with 'role' and 'content', not {type(item).__name__}.")
    return fields


def _role(role: object, where: str) -> str:
    if not isinstance(role, str) or role.lower() not in ROLES:
        raise InputError(f"{where} is not one of user, assistant, system and tool. A person's name belongs in 'name'.")
    return ROLES[role.lower()]
