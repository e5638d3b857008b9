"""Decides which claims outlive an erasure, and keeps what they meant beside those that go.

No message is read again: what is left of one may mean something else, and a dry run could not foresee it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kgmem.engine.transaction import Transaction
from kgmem.entries import LINK
from kgmem.facts.linking import link_entry
from kgmem.model import Claim, EndReason, Entry, Episode
from kgmem.privacy.log import Log, words_of
from kgmem.privacy.redaction import Redaction
from kgmem.privacy.restatements import mentions
from kgmem.privacy.scope import Scope
from kgmem.resolve.links import LINKABLE, Heading, Link
from kgmem.resolve.version import Version
from kgmem.text import digest


def sifted(
    log: Log, scope: Scope, cuts: dict[str, Redaction], rewritten: dict[str, Episode]
) -> tuple[set[str], list[Claim]]:
    """The ids of the claims that go, and the claims to store in place of others or beside them."""
    claims = log.claims.values()
    doomed = scope.claims | {claim.id for claim in claims if claim.episode_id in scope.messages}
    bereft = [c for c in claims if c.id not in doomed and _loses_its_text(c, log, cuts, rewritten)]
    _, versions = log.folded(claim.slot for claim in (*bereft, *(log.claims[key] for key in doomed)))
    # A retraction that ended nothing, like a withdrawn claim, would only keep the cut sentence's words.
    counting = {member.claim.id for version in versions for member in version.members}
    counting |= {version.ended_by.claim.id for version in versions if version.ended_by}
    doomed |= {claim.id for claim in bereft if claim.id not in counting or scope.takes(claim)}

    changed = {claim.id: claim for claim in claims if claim.episode_id in cuts and claim.id not in doomed}
    changed |= {claim.id: claim for claim in _verdicts(log, versions, doomed, scope.final)}
    by_message: dict[str, list[Claim]] = {}
    for claim in changed.values():
        by_message.setdefault(claim.episode_id or "", []).append(claim)
    return doomed, [c for key, own in by_message.items() for c in (cuts[key].moved(own) if key in cuts else own)]


def relink(transaction: Transaction, log: Log, doomed: set[str]) -> None:
    """Replaces the links that cite an erased claim, so that the wordings that are left stay together or apart."""
    said = {Heading.of(c).key: c for c in log.claims.values() if c.predicate in LINKABLE and c.id not in doomed}
    entries = sorted(transaction.records.entries(LINK.id()), key=lambda entry: (entry.recorded_at, entry.id))
    transaction.delete(Entry, [entry.id for entry in entries if not doomed.isdisjoint(entry.cites)])
    heirs: dict[tuple[str, ...], Claim] = {}
    for key, entry in {Link.stored_as(**entry.value).heading.key: entry for entry in entries}.items():
        if (claim := said.get(key)) and not doomed.isdisjoint(entry.cites):
            root = log.names.links.root(Heading.of(claim)).key
            heir = said.get(root) or heirs.setdefault(root, claim)
            link = Link(Heading.of(claim), None if heir is claim else Heading.of(heir))
            transaction.put([link_entry(link, dict.fromkeys([claim.id, heir.id]), entry.recorded_at)])


def _loses_its_text(claim: Claim, log: Log, cuts: dict[str, Redaction], rewritten: dict[str, Episode]) -> bool:
    """Whether its sentence is cut, or words that it took from an earlier message ("Yes", "she") are in none now."""
    if claim.episode_id is None:
        return False
    if claim.episode_id in cuts and cuts[claim.episode_id].touches(claim):
        return True
    if rewritten.keys().isdisjoint(claim.context):
        return False
    read = [rewritten.get(key) or log.episodes.get(key) for key in (claim.episode_id, *claim.context)]
    left = " ".join(f"{episode.name or ''} {episode.text}" for episode in read if episode)
    # A qualifier is often kgmem's word for what was said.
    return not all(mentions(words)(left) for words in words_of(replace(claim, qualifier=None)))


def _verdicts(log: Log, versions: Iterable[Version], doomed: set[str], final: tuple[EndReason, ...]) -> Iterator[Claim]:
    """Claims by which a rejected value stays rejected, and a correction of an erased value finds no other victim."""
    correctors, busy = set[str](), set[str]()
    for version in versions:
        if version.ended_by is None or not version.founder.asserts:
            continue
        ender = log.claims[version.ended_by.claim.id]
        left = [log.claims[member.claim.id] for member in version.members if member.claim.id not in doomed]
        is_corrected = version.end_reason == "corrected" and ender.corrects
        is_confirmed = version.ended_by.asserts and version.has_value(version.ended_by)
        is_rejected = is_corrected or (version.end_reason == "settled" and not is_confirmed)
        if is_corrected:
            (busy if left else correctors).add(ender.id)
        if is_rejected and left and ender.id in doomed and version.end_reason in final:
            yield _denial(left[-1], ender)
    yield from (replace(log.claims[key], corrects=False) for key in correctors - busy - doomed)


def _denial(wrong: Claim, ender: Claim) -> Claim:
    """A claim that `wrong` never held, in the place of `ender` and with none of its words."""
    return replace(
        wrong,
        id=f"c{digest(wrong.id, ender.id)}",
        stance="ended",
        corrects=True,
        start=None,
        end=None,
        precision="exact",
        confidence=1.0,
        span=(ender.span[0] + 1,) * 2,
        context=(),
        episode_id=ender.episode_id,
        said_at=ender.said_at,
        position=ender.position,
        recorded_at=ender.recorded_at,
    )
