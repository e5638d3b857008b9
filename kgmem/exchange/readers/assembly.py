"""Checks the messages that a reader found, and gives each an id that is the same at every import."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.exchange.readers.found import Found, note, shown
from kgmem.exchange.readers.speakers import Speakers
from kgmem.exchange.readers.times import Times
from kgmem.ingest.messages import Message, read_messages
from kgmem.model import KEPT_ROLES
from kgmem.text import digest

_SETTINGS = Settings()


@dataclass(slots=True, kw_only=True)
class Draft:
    """A message whose speaker and time have been read."""

    where: str
    id: object
    session_id: object
    role: str
    name: str | None
    timestamp: datetime | None
    content: object


def drafts_of(found: list[Found], speakers: Speakers, times: Times, session_id: str | None) -> list[Draft]:
    """The messages of people and assistants."""
    _check_one_user(found)
    if found and all(item.role is None and item.name is None for item in found):
        note("No speaker is named, so all messages are the user's. If that is wrong, use --field role=NAME.")
    drafts = []
    for item in found:
        role, name = speakers.of(item)
        if role in KEPT_ROLES:
            drafts.append(
                Draft(
                    where=item.where,
                    id=item.id,
                    session_id=session_id if item.session_id is None else item.session_id,
                    role=role,
                    name=name,
                    timestamp=times.of(item),
                    content=item.content,
                )
            )
    return drafts


def oldest_first(drafts: list[Draft]) -> list[Draft]:
    """Reverses a table that is sorted newest first, so that answers follow their questions."""
    moments = [draft.timestamp for draft in drafts if draft.timestamp]
    descends = len(moments) == len(drafts) and all(a >= b for a, b in pairwise(moments))
    return drafts[::-1] if descends and len(set(moments)) > 1 else drafts


def fill_times(drafts: list[Draft]) -> None:
    """Gives a message without a time its neighbour's. Dated today, it would supersede the messages after it."""
    last = {repr(draft.session_id): draft.timestamp for draft in reversed(drafts) if draft.timestamp}
    filled = []
    for draft in drafts:
        if (session := repr(draft.session_id)) in last:
            if draft.timestamp is None:
                filled.append(draft.where)
            last[session] = draft.timestamp = draft.timestamp or last[session]
    if filled:
        note(f"Messages without a time ({len(filled):,}, the first at {filled[0]}) take their neighbour's.")


def finished(drafts: list[Draft], at: datetime | None, *, keep_ids: bool) -> list[dict[str, Any]]:
    """The messages that have text, as `Memory.add` takes them. Raises at the first that it would refuse."""
    identities, messages = _Identities(at), []
    for draft in drafts:
        fields = {"id": draft.id if keep_ids else None, "session_id": draft.session_id}
        fields |= {"role": draft.role, "name": draft.name, "timestamp": draft.timestamp, "content": draft.content}
        try:
            kept, _ = read_messages([fields], _SETTINGS)
        except InputError as error:
            raise InputError(str(error).replace("messages[0].", f"{draft.where}: ", 1)) from None
        for message in kept:
            moment = draft.timestamp or at
            fields |= {"id": identities.of(message, draft), "content": message.text}
            fields |= {"session_id": None if draft.session_id is None else message.session_id}
            fields |= {"timestamp": moment and moment.isoformat()}
            messages.append({name: value for name, value in fields.items() if value is not None})
    return messages


class _Identities:
    def __init__(self, at: datetime | None) -> None:
        self._at = at and at.timestamp()
        self._given: dict[str, tuple[Message, Draft]] = {}
        self._repeats = Counter[str]()
        self._last: dict[str, str] = {}

    def of(self, message: Message, draft: Draft) -> str:
        if message.known_by == "id":
            return self._unique(message.id, message, draft)
        if message.known_by == "timestamp":
            # Two "ok"s in one minute are two messages. The first has the id that `add` would give it.
            self._repeats[message.id] += 1
            count = self._repeats[message.id]
            return message.id if count == 1 else f"m{digest(message.id, count)}"
        # The id chains all earlier messages: a file that grows keeps its ids, and another file's "yes" is new.
        session = message.session_id
        self._last[session] = f"m{digest(self._last.get(session), session, self._at, message.fingerprint)}"
        return self._last[session]

    def _unique(self, key: str, message: Message, draft: Draft) -> str:
        first, its = self._given.setdefault(key, (message, draft))
        same_session = first.session_id == message.session_id
        same_text = (first.fingerprint, its.timestamp) == (message.fingerprint, draft.timestamp)
        if same_text and (same_session or draft.timestamp):
            return key
        if same_session or key != message.id:
            raise InputError(
                f"{draft.where}: the id ({shown(message.id)}) is also that of {its.where}. "
                "Correct it, or add --new-ids to ignore the file's ids."
            )
        # Ids may start again in each conversation, so qualify this one by its session.
        return self._unique(f"m{digest(message.session_id, key)}", message, draft)


def _check_one_user(found: list[Found]) -> None:
    unnamed = [item for item in found if item.user_id is not None and item.name is None]
    spoken = [item for item in unnamed if str(item.role).lower() in ("user", "human", "none")]
    for item in spoken:
        if item.user_id != spoken[0].user_id:
            raise InputError(
                f"{item.where} has another user id than {spoken[0].where}, and a memory is one user's. "
                "Split the file, or keep them as speakers with --field name=user_id."
            )
