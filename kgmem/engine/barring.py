"""Keeps out what a user's `never_store` forbids: the facts, the sentences that state them, and their echoes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from kgmem.catalogue import Catalogue
from kgmem.engine.echoes import Echoes, quoting
from kgmem.engine.messages import Message
from kgmem.engine.redaction import Redaction, marker
from kgmem.engine.replay import lost_text
from kgmem.engine.settings import Settings
from kgmem.model import Claim, Episode

_MOST_RESTORED = 8


def without_barred(
    episode: Episode, claims: Iterable[Claim], catalogue: Catalogue, settings: Settings
) -> tuple[Episode, list[Claim], list[Echoes]]:
    """The message and the claims that may be stored, and the echoes of those that may not."""
    claims = list(claims)
    barred = [claim for claim in claims if settings.forbids(catalogue[claim.predicate])]
    if not barred:
        return episode, claims, []
    echoes = [Echoes(claim.object, [claim], [episode]) for claim in barred]
    repeats = [span for each in echoes for span in quoting(episode.text, each.quotes)]
    redaction = Redaction.of(episode.text, [*(claim.span for claim in barred), *repeats])
    # "I quit Zorvalin" is read as the end of whatever it may have been: a medication, a habit, a membership.
    grave = [each for claim, each in zip(barred, echoes, strict=True) if catalogue[claim.predicate].safety]
    barred += [c for c in claims if c.stance == "ended" and any(each.quotes(c.object) for each in grave)]
    return redaction.applied_to(episode), [redaction.moved(claim) for claim in claims if claim not in barred], echoes


def without_echoes(reply: Episode, barred: Iterable[Echoes]) -> Episode:
    """An assistant's or a tool's turn, less the sentences that repeat what was barred earlier in its session."""
    spans = [span for echoes in barred if echoes.precedes(reply) for span in echoes.within(reply)]
    return Redaction.of(reply.text, spans).applied_to(reply) if spans else reply


def restored(messages: Iterable[Message], stored: Sequence[Episode]) -> list[Episode]:
    """The last of a session's cut messages that were sent again, whole. Only they still say what was barred."""
    sent = {message.fingerprint: message for message in messages}
    cut = [(e, sent[e.fingerprint]) for e in stored if e.from_person and e.fingerprint in sent and lost_text(e)]
    return [replace(e, text=whole.text, name=whole.name, erased=False) for e, whole in cut[-_MOST_RESTORED:]]


def screened(reply: Episode, before: Sequence[Episode], barred: Iterable[Echoes], read: set[str]) -> Episode:
    """A new reply without its echoes. It goes whole if it answers a cut message that is not among those `read`."""
    answered = next((e for e in reversed(before) if e.from_person and e.position < reply.position), None)
    if answered and answered.id not in read and lost_text(answered):
        return marker(reply)
    return without_echoes(reply, barred)
