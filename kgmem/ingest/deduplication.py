"""Separates new messages from those that are sent again, and gives the new ones their positions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from kgmem.errors import InputError
from kgmem.ingest.messages import Message
from kgmem.model import Episode
from kgmem.privacy.redaction import was_cut
from kgmem.store.protocol import Reader
from kgmem.time.instants import now

EARLIER_TURNS = 8
_LOOK_BACK = 32
_MOST_RESTORED = 8
# This many matching turns in a row are no coincidence. Fewer may be, like a greeting and its answer.
_UNMISTAKABLE = 4


def admit(messages: list[Message], reader: Reader) -> tuple[list[Episode], dict[str, list[Episode]]]:
    """Returns episodes for the new messages, and each session's last stored episodes, resent ones included."""
    stored = {episode.id: episode for episode in reader.get(Episode, [m.id for m in messages if m.known_by != "order"])}
    sessions: dict[str, list[Message]] = {}
    for message in messages:
        sessions.setdefault(message.session_id, []).append(message)
    tails, resent = {}, set()
    for session, sent in sessions.items():
        by_order = any(m.known_by in ("order", "call time") and not m.alone for m in sent)
        again = sum(m.id in stored for m in sent)
        tails[session] = reader.tail(session, len(sent) + _LOOK_BACK if by_order else again + EARLIER_TURNS)
        if by_order or _is_erased_history(sent, tails[session]):
            resent |= {m.id for m in sent[: _overlap(sent, tails[session])] if m.known_by in ("order", "call time")}
    positions = {session: tail[-1].position + 1 if tail else 0 for session, tail in tails.items()}
    new: dict[str, Episode] = {}
    for message in messages:
        if known := stored.get(message.id) or new.get(message.id):
            _check_same(message, known)
        elif message.id not in resent:
            new[message.id] = _episode(message, positions[message.session_id])
            positions[message.session_id] += 1
    return list(new.values()), tails


def restored(messages: Iterable[Message], stored: Sequence[Episode]) -> list[Episode]:
    """The session's latest redacted episodes that `messages` sends again, with their full text put back.

    Only the full text shows which words `never_store` forbade.
    """
    sent = {message.fingerprint: message for message in messages}
    cut = [(e, sent[e.fingerprint]) for e in stored if e.from_person and e.fingerprint in sent and was_cut(e)]
    return [replace(e, text=whole.text, name=whole.name, erased=False) for e, whole in cut[-_MOST_RESTORED:]]


def _is_erased_history(sent: list[Message], tail: list[Episode]) -> bool:
    """Whether `sent` may be the history of a one-message session that was erased or cut, which must not come back."""
    return sent[0].listed and len(tail) == 1 and was_cut(tail[0])


def _overlap(sent: list[Message], tail: list[Episode]) -> int:
    """How many messages at the start of `sent` the session already has."""
    ours, theirs = [message.fingerprint for message in sent], [episode.fingerprint for episode in tail]
    sizes = range(min(len(ours), len(theirs)), 0, -1)
    at_end = next((n for n in sizes if ours[0] == theirs[-n] and ours[:n] == theirs[-n:]), 0)
    # The same short exchange with another `at` is a new exchange, not a resend.
    is_later = at_end == len(sent) and sent[0].known_by == "call time" and sent[-1].said_at != tail[-1].said_at
    if is_later and not any(map(was_cut, tail[-at_end:])):
        at_end = 0
    starts = (n for n in range(len(theirs)) if len(ours) > 1 and theirs[n : n + 2] == ours[:2])
    return max([at_end, *(_retold(ours, tail[start:]) for start in islice(starts, _LOOK_BACK))])


def _retold(ours: list[str], stored: list[Episode]) -> int:
    """How many of the first fingerprints in `ours` occur in order in `stored`, gaps allowed. 0 if it may be chance."""
    found: list[Episode] = []
    for episode in stored:
        if len(found) < len(ours) and episode.fingerprint == ours[len(found)]:
            found.append(episode)
    is_sure = len(found) >= _UNMISTAKABLE and found[:_UNMISTAKABLE] == stored[:_UNMISTAKABLE]
    return len(found) if is_sure or any(map(was_cut, found)) else 0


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
