"""Tells new messages from those that are being sent again, and gives the new ones their places."""

from kgmem.engine.messages import Message
from kgmem.errors import InputError
from kgmem.model import Episode
from kgmem.store.protocol import Reader
from kgmem.time.instants import now

EARLIER_TURNS = 8


def admit(messages: list[Message], reader: Reader) -> tuple[list[Episode], dict[str, list[Episode]]]:
    """Episodes for the new messages, and the stored tail of each session."""
    stored = {
        episode.id: episode
        for episode in reader.get(Episode, [m.id for m in messages if m.known_by != "order"])
    }
    sessions: dict[str, list[Message]] = {}
    for message in messages:
        sessions.setdefault(message.session_id, []).append(message)
    tails, resent = {}, set()
    for session, sent in sessions.items():
        by_order = any(message.known_by in ("order", "call time") for message in sent)
        tails[session] = reader.tail(session, max(EARLIER_TURNS, len(sent) if by_order else 0))
        if by_order:
            resent |= {
                m.id for m in sent[: _overlap(sent, tails[session])] if m.known_by in ("order", "call time")
            }
    positions = {session: tail[-1].position + 1 if tail else 0 for session, tail in tails.items()}
    new: dict[str, Episode] = {}
    for message in messages:
        if known := stored.get(message.id) or new.get(message.id):
            _check_same(message, known)
        elif message.id not in resent:
            new[message.id] = _episode(message, positions[message.session_id])
            positions[message.session_id] += 1
    return list(new.values()), tails


def _overlap(sent: list[Message], tail: list[Episode]) -> int:
    """The length of the longest start of `sent` that the session ends with."""
    if len(sent) == 1:
        return 0
    ours, theirs = [message.fingerprint for message in sent], [episode.fingerprint for episode in tail]
    sizes = range(min(len(ours), len(theirs)), 0, -1)
    size = next((n for n in sizes if ours[0] == theirs[-n] and ours[:n] == theirs[-n:]), 0)
    # The very same exchange at another stated time has happened again; a history that has grown has not.
    return 0 if size == len(sent) and sent[0].known_by == "call time" else size


def _check_same(message: Message, known: Episode) -> None:
    if message.fingerprint != known.fingerprint:
        raise InputError(
            f"The message id {message.id!r} is already used for another text or speaker. Give this message a new id."
        )


def _episode(message: Message, position: int) -> Episode:
    return Episode(
        id=message.id,
        session_id=message.session_id,
        position=position,
        role=message.role,
        name=message.name,
        text=message.text,
        said_at=message.said_at,
        recorded_at=now(),
        tags=message.tags,
        fingerprint=message.fingerprint,
    )
