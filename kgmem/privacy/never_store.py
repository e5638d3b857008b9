"""Keeps out what a user's `never_store` forbids: the facts, the sentences that state them, and their restatements."""

from collections.abc import Iterable, Sequence

from kgmem.catalogue import Catalogue
from kgmem.engine.settings import SECRETS, Settings
from kgmem.errors import InputError
from kgmem.model import Claim, Episode
from kgmem.privacy.redaction import Redaction, marker, was_cut
from kgmem.privacy.restatements import Restatements, quoting


def checked_kinds(kinds: tuple[str, ...], catalogue: Catalogue) -> list[str]:
    # A misspelling here would silently store what the user wanted kept out.
    categories = {predicate.category for predicate in catalogue} | {SECRETS}
    for kind in kinds:
        if kind not in catalogue and kind not in categories:
            raise InputError(
                f"never_store: {kind!r} is no predicate or category. Register the predicate, or use one of "
                f"the categories: {', '.join(sorted(categories))}."
            )
    return list(kinds)


def without_forbidden(
    episode: Episode, claims: Iterable[Claim], catalogue: Catalogue, settings: Settings
) -> tuple[Episode, list[Claim], list[Restatements]]:
    """The redacted message, its allowed claims, and a `Restatements` matcher for each forbidden value."""
    claims = list(claims)
    forbidden = [claim for claim in claims if settings.forbids(catalogue[claim.predicate])]
    if not forbidden:
        return episode, claims, []
    matchers = {(c.object, c.referent): Restatements(c.object, [c], [episode]) for c in forbidden}
    repeats = [span for each in matchers.values() for span in quoting(episode.text, each.quotes)]
    redaction = Redaction.of(episode.text, [*(claim.span for claim in forbidden), *repeats])
    # "I quit Zorvalin" retracts under several predicates (medication, habit, membership), and each names the drug.
    grave = {matchers[claim.object, claim.referent] for claim in forbidden if catalogue[claim.predicate].safety}
    dropped = {*forbidden, *(c for c in claims if c.stance == "ended" and any(each.quotes(c.object) for each in grave))}
    allowed = redaction.moved([claim for claim in claims if claim not in dropped])
    return redaction.applied_to(episode), allowed, list(matchers.values())


def without_restatements(reply: Episode, forbidden: Iterable[Restatements]) -> Episode:
    """An assistant's or a tool's turn, less the sentences that repeat what was forbidden earlier in its session."""
    spans = [span for restatements in forbidden if restatements.precedes(reply) for span in restatements.within(reply)]
    return Redaction.of(reply.text, spans).applied_to(reply) if spans else reply


def screened(reply: Episode, before: Sequence[Episode], forbidden: Iterable[Restatements], read: set[str]) -> Episode:
    """A new reply without its restatements of forbidden claims.

    `read` has the ids of the redacted messages that were extracted again in full. A reply to any other redacted
    message is erased whole, since the forbidden words are unknown.
    """
    answered = next((e for e in reversed(before) if e.from_person and e.position < reply.position), None)
    if answered and answered.id not in read and was_cut(answered):
        return marker(reply)
    return without_restatements(reply, forbidden)
