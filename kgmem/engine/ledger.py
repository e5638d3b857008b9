"""One write: it changes the log and saves the new fold in the same transaction."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from kgmem.catalogue import Catalogue
from kgmem.engine.filing import Filing
from kgmem.model import Added, Claim, Entry, Fact, Record
from kgmem.resolve.fold import resolve
from kgmem.resolve.matching import exact_value, sharpened, slots
from kgmem.resolve.slots import (
    Filed,
    assertions_prefix,
    file_claim,
    holds_retractions,
    retraction_prefixes,
    topic_of,
    value_slot,
)
from kgmem.store.protocol import Writer
from kgmem.time.instants import now

REMOVALS = "removed:"
"""Entries that list the ids that each revision deleted, so that working sets can follow."""
COPIES = "copy:"
"""Entries that tell of copies made for browsing, so that an erasure can say that they exist."""


class RollBackError(Exception):
    """Leaves a transaction uncommitted."""


@dataclass(slots=True)
class Refolded:
    """The facts that a fold changed."""

    before: dict[str, Fact] = field(default_factory=dict)
    after: dict[str, Fact] = field(default_factory=dict)

    def added(self, claims: Iterable[Claim]) -> Added:
        """The change as the caller who brought `claims` sees it."""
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


class Ledger:
    """Read through `records`, and write through the ledger."""

    def __init__(self, writer: Writer, catalogue: Catalogue) -> None:
        self.records = writer
        self.catalogue = catalogue
        self.now = now()
        """Taken under the user's lock, so that recorded times follow the order of commits."""
        self._removed: dict[str, list[str]] = {}

    def put(self, records: Iterable[Record]) -> None:
        self.records.put(records)

    def delete(self, kind: type[Record], ids: Iterable[str]) -> None:
        if ids := list(ids):
            self.records.delete(kind, ids)
            self._removed.setdefault(kind.__name__, []).extend(ids)

    def start_epoch(self) -> None:
        """Makes every process drop its working set, after which no list of removals is needed."""
        self.records.delete(Entry, [entry.id for entry in self.records.entries(REMOVALS)])
        self._removed.clear()
        self.records.renew_epoch()

    def finish(self) -> None:
        if self._removed:
            key = f"{REMOVALS}{self.records.head.revision}"
            self.put([Entry(id=key, value=dict(self._removed), recorded_at=self.now)])

    def append(self, claims: Iterable[Claim]) -> Refolded:
        """Stores new or changed claims, and folds again the slots that they bear on."""
        claims = list(claims)
        if not claims:
            return Refolded()
        filing = Filing.load(self.records, self.catalogue)
        if filing is None:
            self.put(claims)
            return self.refold_all()
        reread = filing.admit(claims, self.records)
        filed = self._file(filing, claims, reread)
        # A claim that moves also changes the slot that it leaves.
        dirty = {slot for item in filed for slot in (item.slot, item.claim.slot) if slot}
        if reread:
            prefixes = {assertions_prefix(slot) for slot in dirty}
        else:
            prefixes = {slot for slot in dirty if not holds_retractions(slot)} | self._named(filing, filed)
        assertions = self._standing(filing, prefixes)
        grouped = slots(assertions + self._standing(filing, retraction_prefixes(assertions)))
        # How a retraction reads depends on whether its very object was ever stated.
        literal_slots = {
            value_slot(topic_of(item.slot), item.object_key, item.predicate)
            for members in grouped.values()
            for item in members
            if item.claim.stance == "ended"
        }
        stated = assertions + self._standing(filing, literal_slots - prefixes)
        return self._fold(sharpened(grouped, stated), prefixes)

    def _named(self, filing: Filing, changed: list[Filed]) -> set[str]:
        """The slots named by the changed retractions, and by those whose very object a change states."""
        retractions = [item for item in changed if item.claim.stance == "ended"]
        stated = [i for i in changed if i.claim.stance == "holds" and i.predicate.cardinality == "many"]
        values = set(map(exact_value, stated))
        retractions += [r for r in self._standing(filing, retraction_prefixes(stated)) if exact_value(r) in values]
        assertions = self._standing(filing, {assertions_prefix(item.slot) for item in retractions})
        grouped = slots(assertions + retractions)
        return {slot for slot, members in grouped.items() if members[-1].claim.stance == "ended"}

    def refold_all(self) -> Refolded:
        """Files and folds the whole log again, as is needed when names or predicates change."""
        claims = self.records.since(Claim)
        filed = self._file(Filing.build(self.records, self.catalogue, claims), [], claims)
        standing = [item for item in filed if item.claim.withdrawn_at is None]
        return self._fold(sharpened(slots(standing), standing), {""})

    def _file(self, filing: Filing, new: list[Claim], stored: list[Claim]) -> list[Filed]:
        """Saves the new claims, and the stored ones whose slots have changed."""
        filed = [file_claim(claim, self.catalogue, filing.names) for claim in new + stored]
        for item in filed:
            filing.watch(item.claim, item.slot)
        changed = filed[: len(new)] + [item for item in filed[len(new) :] if item.slot != item.claim.slot]
        self.put([*(replace(item.claim, slot=item.slot) for item in changed), *filing.entries_to_save(self.now)])
        return filed

    def _standing(self, filing: Filing, prefixes: set[str]) -> list[Filed]:
        claims = self.records.in_slots(Claim, prefixes) if prefixes else []
        return [file_claim(claim, self.catalogue, filing.names) for claim in claims if claim.withdrawn_at is None]

    def _fold(self, grouped: dict[str, list[Filed]], prefixes: set[str]) -> Refolded:
        """Replaces the facts under `prefixes` with the fold of their slots."""
        folded = {fact.id: fact for slot in sorted(grouped) for fact in resolve(slot, grouped[slot])}
        stored = {fact.id: fact for fact in self.records.in_slots(Fact, prefixes)} if prefixes else {}
        change = Refolded(
            before={key: fact for key, fact in stored.items() if folded.get(key) != fact},
            after={key: fact for key, fact in folded.items() if stored.get(key) != fact},
        )
        self.delete(Fact, stored.keys() - folded.keys())
        self.put(change.after.values())
        return change
