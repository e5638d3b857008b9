"""Keeps the stored facts equal to the fold of the claims, in the transaction that changes the claims."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain

from kgmem.engine.transaction import Transaction
from kgmem.entries import ALIAS, LINK
from kgmem.facts.name_cache import NameCache
from kgmem.model import Added, Claim, Entry, Fact
from kgmem.resolve.fold import facts_in
from kgmem.resolve.matching import exact_value, sharing_a_word, slots, with_literal_retractions
from kgmem.resolve.slots import (
    Filed,
    assertions_prefix,
    file_claim,
    holds_retractions,
    retraction_prefixes,
)
from kgmem.time.instants import now


@dataclass(slots=True)
class Refolded:
    """The facts that a fold changed."""

    before: dict[str, Fact] = field(default_factory=dict)
    after: dict[str, Fact] = field(default_factory=dict)

    def added(self, claims: Iterable[Claim]) -> Added:
        """The facts that `claims` support and the facts that were ended, as the result of a write."""
        moment, ids = now(), {claim.id for claim in claims}
        changed = [fact.read_at(moment) for fact in self.after.values()]
        return Added(
            facts=tuple(fact for fact in changed if not ids.isdisjoint(fact.claims)),
            superseded=tuple(fact for fact in changed if self._was_cut_short(fact)),
        )

    def _was_cut_short(self, fact: Fact) -> bool:
        if fact.valid_from is None or fact.contests or fact.end_reason in (None, "expired"):
            return False
        return fact.id not in self.before or self.before[fact.id].valid_to != fact.valid_to


def append(transaction: Transaction, claims: Iterable[Claim], decisions: Iterable[Entry] = ()) -> Refolded:
    """Stores new or changed claims, and folds again the slots that they affect.

    `decisions` are links and aliases. Each is stored if the claims that it cites are.
    """
    claims = list(claims)
    if not claims:
        return Refolded()
    decisions = _founded(transaction, decisions, claims)
    transaction.put(decisions)
    name_cache = NameCache.load(transaction.records, transaction.catalogue)
    if name_cache is None or ALIAS.among(decisions):
        transaction.put(claims)
        return refold_all(transaction)
    reread = name_cache.admit(claims, transaction.records, relinked=bool(decisions))
    filed = _file(transaction, name_cache, claims, reread)
    # A claim whose slot changes also changes the facts of its old slot.
    dirty = {slot for item in filed for slot in (item.slot, item.claim.slot) if slot}
    if reread:
        prefixes = {assertions_prefix(slot) for slot in dirty}
    else:
        prefixes = {slot for slot in dirty if not holds_retractions(slot)} | _named(transaction, name_cache, filed)
    assertions = _standing(transaction, name_cache, prefixes)
    retractions = sharing_a_word(_standing(transaction, name_cache, retraction_prefixes(assertions)), assertions)
    # A retraction matches exactly, not loosely, if its exact object was ever asserted, so load those assertions.
    stated = assertions + _standing(transaction, name_cache, {item.value_slot for item in retractions} - prefixes)
    return _fold(transaction, with_literal_retractions(assertions + retractions, stated), prefixes)


def _founded(transaction: Transaction, decisions: Iterable[Entry], new: list[Claim]) -> list[Entry]:
    decisions = list(decisions)
    cited = {key for entry in decisions for key in entry.cites}
    present = {claim.id for claim in [*new, *transaction.records.get(Claim, cited)]} if cited else set()
    return [replace(entry, recorded_at=transaction.now) for entry in decisions if present.issuperset(entry.cites)]


def _named(transaction: Transaction, name_cache: NameCache, changed: list[Filed]) -> set[str]:
    """The slots matched by a changed retraction, or by a stored one whose exact object a changed claim asserts."""
    retractions = [item for item in changed if item.claim.stance == "ended"]
    stated = [i for i in changed if i.claim.stance == "holds" and i.predicate.cardinality == "many"]
    values = set(map(exact_value, stated))
    new = [item for item in retractions if not item.claim.withdrawn_at]
    # These are left loose, since they may have ended more before the change than they do after it.
    old = [item for item in retractions if item.claim.withdrawn_at]
    old += [r for r in _standing(transaction, name_cache, retraction_prefixes(stated)) if exact_value(r) in values]
    assertions = _standing(transaction, name_cache, {assertions_prefix(item.slot) for item in new + old})
    grouped = slots(assertions + old + with_literal_retractions(new, assertions))
    named = {slot: members for slot, members in grouped.items() if members[-1].claim.stance == "ended"}
    ends: dict[str, list[datetime | None]] = {}
    for fact in transaction.records.in_slots(Fact, named) if named else ():
        ends.setdefault(fact.slot, []).append(fact.valid_to)
    return {slot for slot, members in named.items() if not _come_too_late(members, ends.get(slot, [None]))}


def _come_too_late(members: list[Filed], ends: list[datetime | None]) -> bool:
    """Whether the retractions among a slot's members plainly follow all that it holds, as with a finished to-do."""
    claims = [member.claim for member in members]
    first = min(min(claim.said_at, claim.start or claim.said_at) for claim in claims if claim.stance == "ended")
    is_plain = all(not c.corrects if c.stance == "ended" else c.start is None and c.said_at < first for c in claims)
    return is_plain and all(end and end < first for end in ends)


def refold_all(transaction: Transaction) -> Refolded:
    """Assigns every claim its slot again and folds them all, as is needed when names or predicates change."""
    claims = transaction.records.since(Claim)
    ids, decisions = {claim.id for claim in claims}, map(transaction.records.entries, (LINK.id(), ALIAS.id()))
    # A decision has the words of the claims that it cites, and goes with them.
    transaction.delete(Entry, [entry.id for entry in chain(*decisions) if not ids.issuperset(entry.cites)])
    filed = _file(transaction, NameCache.build(transaction.records, transaction.catalogue, claims), [], claims)
    standing = [item for item in filed if item.claim.withdrawn_at is None]
    return _fold(transaction, with_literal_retractions(standing, standing), {""})


def _file(transaction: Transaction, name_cache: NameCache, new: list[Claim], stored: list[Claim]) -> list[Filed]:
    """Assigns slots to all the claims and returns them. Saves the new ones, and the stored ones whose slot changed."""
    claims = new + stored
    filed = [file_claim(claim, transaction.catalogue, name_cache.names) for claim in claims]
    for claim, item in zip(claims, filed, strict=True):
        name_cache.watch(claim, item.slot)
    changed = (
        replace(claim, slot=item.slot)
        for number, (claim, item) in enumerate(zip(claims, filed, strict=True))
        if number < len(new) or item.slot != claim.slot
    )
    transaction.put([*changed, *name_cache.entries_to_save(transaction.now)])
    return filed


def _standing(transaction: Transaction, name_cache: NameCache, prefixes: set[str]) -> list[Filed]:
    claims = transaction.records.in_slots(Claim, prefixes) if prefixes else []
    return [
        file_claim(claim, transaction.catalogue, name_cache.names) for claim in claims if claim.withdrawn_at is None
    ]


def _fold(transaction: Transaction, filed: list[Filed], prefixes: set[str]) -> Refolded:
    """Replaces the facts under `prefixes` with the fold of the claims."""
    folded = {fact.id: fact for fact in facts_in(slots(filed))}
    stored = {fact.id: fact for fact in transaction.records.in_slots(Fact, prefixes)} if prefixes else {}
    change = Refolded(
        before={key: fact for key, fact in stored.items() if folded.get(key) != fact},
        after={key: fact for key, fact in folded.items() if stored.get(key) != fact},
    )
    transaction.delete(Fact, stored.keys() - folded.keys())
    transaction.put(change.after.values())
    return change
