"""Checks the messages that a reader found, and gives each an id that is the same at every import."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, pairwise
from typing import Any

from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.exchange.readers.found import Found, note, read_each, shown
from kgmem.exchange.readers.speakers import UNKNOWN_SENDER, Speakers
from kgmem.exchange.readers.times import Times
from kgmem.ingest.messages import Message, Reading
from kgmem.ingest.shapes import not_understood, read_content
from kgmem.limits import MESSAGE_CHARACTERS
from kgmem.model import KEPT_ROLES
from kgmem.text import digest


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
    verbatim: str | None
    chat: str | None


def drafts_of(found: list[Found], speakers: Speakers, times: Times, session_id: str | None) -> list[Draft]:
    """The messages of people and assistants."""
    _check_one_user(found)
    has_names = any(item.name for item in found)
    if found and not has_names and all(item.role is None for item in found):
        note("No speaker is named, so all messages are the user's. If that is wrong, use --field role=NAME.")

    def drafted(chat: list[Found]) -> Iterator[Draft]:
        for item in chat:
            role, name = speakers.of(replace(item, name=UNKNOWN_SENDER) if has_names and item.name == "" else item)
            if role in KEPT_ROLES:
                yield Draft(
                    where=item.where,
                    id=item.id,
                    session_id=session_id if item.session_id is None else item.session_id,
                    role=role,
                    name=name,
                    timestamp=times.of(item),
                    content=item.content,
                    verbatim=item.verbatim,
                    chat=item.chat,
                )

    # A chat is left out whole, so that it is stored once and in order when an option has explained it.
    chats = [list(own) for _, own in groupby(found, lambda item: item.chat)]
    return read_each(chats, drafted, "a chat", lambda chat: chat[0].chat is not None)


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
    """The messages that have text, as `Memory.add` takes them. Raises at the first that it would refuse.

    One that is too long, or in a list of chats, is reported instead.
    """
    identities, reading = _Identities(at), Reading(Settings())

    def checked(draft: Draft) -> Iterator[dict[str, Any]]:
        fields = {"id": draft.id if keep_ids else None, "session_id": draft.session_id}
        fields |= {"role": draft.role, "name": draft.name, "timestamp": draft.timestamp, "content": draft.content}
        if (message := reading.of(fields | {"verbatim": draft.verbatim}, draft.where, ": ")) is None:
            return
        moment = draft.timestamp or at
        fields |= {"id": identities.of(message, draft), "content": message.text}
        fields |= {"verbatim": message.verbatim if message.verbatim not in ("", message.text) else None}
        fields |= {"session_id": None if draft.session_id is None else message.session_id}
        fields |= {"timestamp": moment and moment.isoformat()}
        if message.text:
            yield {name: value for name, value in fields.items() if value is not None}

    messages = read_each(drafts, checked, "a message", lambda draft: draft.chat is not None or _is_too_long(draft))
    if reading.unknown:
        note(not_understood(reading.unknown))
    return messages


def _is_too_long(draft: Draft) -> bool:
    return len(read_content(draft.content, f"{draft.where}: content").text) > MESSAGE_CHARACTERS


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
            self._repeats[message.verbatim_id] += 1
            count = self._repeats[message.verbatim_id]
            return message.verbatim_id if count == 1 else f"m{digest(message.verbatim_id, count)}"
        # The id chains all earlier messages: a file that grows keeps its ids, and another file's "yes" is new.
        session = message.session_id
        key = f"m{digest(self._last.get(session), session, self._at, message.verbatim_fingerprint)}"
        if not message.verbatim:
            # A refusal or a transcript has no text part, and is no link of the chain.
            return f"m{digest(key, message.fingerprint)}"
        self._last[session] = key
        return key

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
    unnamed = [item for item in found if item.user_id is not None and not item.name]
    spoken = [item for item in unnamed if str(item.role).lower() in ("user", "human", "none")]
    for item in spoken:
        if item.user_id != spoken[0].user_id:
            raise InputError(
                f"{item.where} has another user id than {spoken[0].where}, and a memory is one user's. "
                "Split the file, or keep them as speakers with --field name=user_id."
            )
