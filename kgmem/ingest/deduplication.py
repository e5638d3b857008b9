"""Separates new messages from those that are sent again, and gives the new ones their positions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate, islice
from typing import NamedTuple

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
# A turn that comes again with another reply was said again if this long has passed, or if it is as short as "yes".
_REGENERATED_WITHIN = timedelta(minutes=10)
_SHORT_ANSWER_BYTES = 11


class _Turn(NamedTuple):
    """A stored episode, with the fingerprint by which it is compared."""

    fingerprint: str
    episode: Episode


def admit(messages: list[Message], reader: Reader) -> tuple[list[Episode], dict[str, list[Episode]]]:
    """Returns episodes for the new messages, and each session's last stored episodes, resent ones included."""
    ids = {key for message in messages if message.known_by != "order" for key in (message.id, message.verbatim_id)}
    stored = {episode.id: episode for episode in reader.get(Episode, ids)}
    messages = [replace(m, id=m.verbatim_id) if m.verbatim_id in stored else m for m in messages]
    sessions: dict[str, list[Message]] = {}
    for message in messages:
        sessions.setdefault(message.session_id, []).append(message)
    tails, resent = {}, set()
    for session, sent in sessions.items():
        by_order = any(m.known_by in ("order", "call time") and not m.alone for m in sent)
        again = sum(m.id in stored for m in sent)
        history = len(sent) + len(sent[0].unsaid) + _LOOK_BACK
        tails[session] = reader.tail(session, history if by_order else again + EARLIER_TURNS)
        if by_order or _is_erased_history(sent, tails[session]):
            resent |= {m.id for m in _resent(sent, tails[session]) if m.known_by in ("order", "call time")}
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
    sent = {key: message for message in messages for key in (message.fingerprint, message.verbatim_fingerprint)}
    cut = [(e, sent[e.fingerprint]) for e in stored if e.from_person and e.fingerprint in sent and was_cut(e)]
    return [replace(e, text=whole.text, name=whole.name, erased=False) for e, whole in cut[-_MOST_RESTORED:]]


def _is_erased_history(sent: list[Message], tail: list[Episode]) -> bool:
    """Whether `sent` may be the history of a one-message session that was erased or cut, which must not come back."""
    return sent[0].listed and len(tail) == 1 and was_cut(tail[0])


def _resent(sent: list[Message], tail: list[Episode]) -> list[Message]:
    """The messages at the start of `sent` that the session already has."""
    # Turns that were stored with a host's blocks in them are compared as they would be stored today.
    today, unsaid = {m.verbatim_fingerprint: m.fingerprint for m in sent}, set(sent[0].unsaid)
    stored = [_Turn(today.get(e.fingerprint, e.fingerprint), e) for e in tail if e.fingerprint not in unsaid]
    ours, theirs = [message.fingerprint for message in sent], [turn.fingerprint for turn in stored]
    starts = (n for n in range(len(theirs)) if len(ours) > 1 and theirs[n : n + 2] == ours[:2])
    retold = max((_retold(ours, stored[start:]) for start in islice(starts, _LOOK_BACK)), default=0)
    if not (at_end := _overlap(ours, theirs)):
        return sent[:retold] + _with_other_replies(sent, stored)
    # The same short exchange with another `at` is a new exchange, not a resend.
    is_later = at_end == len(sent) and sent[0].known_by == "call time" and sent[-1].said_at != tail[-1].said_at
    return sent[: retold if is_later and not _any_cut(stored[-at_end:]) else max(at_end, retold)]


def _overlap(ours: list[str], theirs: list[str]) -> int:
    """The length of the longest start of `ours` with which `theirs` ends."""
    sizes = range(min(len(ours), len(theirs)), 0, -1)
    return next((n for n in sizes if ours[0] == theirs[-n] and ours[:n] == theirs[-n:]), 0)


def _retold(ours: list[str], stored: list[_Turn]) -> int:
    """How many of the first fingerprints in `ours` occur in order in `stored`, gaps allowed. 0 if it may be chance."""
    found: list[_Turn] = []
    for turn in stored:
        if len(found) < len(ours) and turn.fingerprint == ours[len(found)]:
            found.append(turn)
    is_sure = len(found) >= _UNMISTAKABLE and found[:_UNMISTAKABLE] == stored[:_UNMISTAKABLE]
    return len(found) if is_sure or _any_cut(found) else 0


def _with_other_replies(sent: list[Message], stored: list[_Turn]) -> list[Message]:
    """The stored messages of a history whose replies were regenerated, found by lining up the people's turns."""
    asked = [message.fingerprint for message in sent if message.role == "user"]
    heard = [turn.fingerprint for turn in stored if turn.episode.from_person]
    if not (shared := _overlap(asked, heard)):
        return []
    # A message is known by its fingerprint and by the number of the person's turn that it is, or that it answers.
    numbers = (shared - len(heard) + n for n in accumulate(turn.episode.from_person for turn in stored))
    known = {(number, turn.fingerprint): turn for number, turn in zip(numbers, stored, strict=True)}
    keys = [(n, m.fingerprint) for n, m in zip(accumulate(m.role == "user" for m in sent), sent, strict=True)]
    if keys[0] not in known:
        return []
    again, first = [message for message, key in zip(sent, keys, strict=True) if key in known], sent[0]
    is_history = len(again) > shared and (len(asked) > 1 or first.known_by == "order")
    is_distinct = len(again) > 1 or known[keys[0]].episode.position == 0 or _is_long(first.text)
    is_soon = abs(first.said_at - stored[-1].episode.said_at) < _REGENERATED_WITHIN
    return again if is_history or (is_distinct and is_soon) or _any_cut(known[k] for k in keys if k in known) else []


def _is_long(text: str) -> bool:
    return len(text.encode()) > _SHORT_ANSWER_BYTES


def _any_cut(turns: Iterable[_Turn]) -> bool:
    return any(was_cut(turn.episode) for turn in turns)


def _check_same(message: Message, known: Episode) -> None:
    if known.fingerprint not in (message.fingerprint, message.verbatim_fingerprint):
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
