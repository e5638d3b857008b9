"""Stores pins, blocks and policies, and indexes pins, blocks, checkpoints and feedback in a view."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime

from kgmem.engine.core import Engine
from kgmem.engine.transaction import Transaction
from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.entries import BLOCK, CHECKPOINT, FEEDBACK, PIN, POLICY, EntryKind
from kgmem.errors import InputError
from kgmem.facts.index import triple_key
from kgmem.limits import checked_text
from kgmem.model import Entry, Episode, Fact, Semantic
from kgmem.store.protocol import SHARED, Reader
from kgmem.text import digest
from kgmem.time.instants import now


@dataclass(frozen=True, slots=True)
class Policy:
    """How the facts of one predicate or category are kept. None leaves the default."""

    importance: float | None = None
    fades: bool | None = None


def policy_id(predicate: str) -> str:
    return POLICY.id(digest(predicate))


def set_policy(engine: Engine, user_id: str | None, predicate: str, policy: Policy) -> None:
    """For one user, or with None for all. The default policy is stored as no entry."""
    key = policy_id(predicate)
    entries = [] if policy == Policy() else [Entry(id=key, value=asdict(policy), recorded_at=now())]
    if user_id is None:
        with engine.store.write(SHARED) as writer:
            writer.put(entries) if entries else writer.delete(Entry, [key])
    else:
        with engine.write(user_id) as transaction:
            stored = [entry.id for entry in transaction.records.get(Entry, [key])]
            transaction.put(entries) if entries else transaction.delete(Entry, stored)


def pin(engine: Engine, user_id: str, record_id: str) -> None:
    with engine.write(user_id) as transaction:
        _pin(transaction, record_id)


def _pin(transaction: Transaction, record_id: str) -> None:
    records, key = transaction.records, PIN.id(digest(record_id))
    facts = records.get(Fact, [record_id])
    said = [episode for episode in records.get(Episode, [record_id]) if not episode.erased]
    if not (facts or said or records.get(Semantic, [record_id])):
        raise InputError("This user has no fact, message or node with that id. Take one from search().")
    if not records.get(Entry, [key]):
        value = {"id": record_id, "triple": triple_key(facts[0])} if facts else {"id": record_id}
        transaction.put([Entry(id=key, value=value, recorded_at=transaction.now, cites=(record_id,))])


def unpin(engine: Engine, user_id: str, record_id: str) -> None:
    with engine.write(user_id) as transaction:
        transaction.delete(Entry, [entry.id for entry in _pins_on(transaction.records, record_id)])


def move_pin(engine: Engine, user_id: str, wrong_id: str, right_id: str) -> None:
    """If a fact that was corrected is pinned, pins the right one in its place."""
    with engine.write(user_id) as transaction:
        if pins := _pins_on(transaction.records, wrong_id):
            # A pin on another version of the same value stays there.
            transaction.delete(Entry, [entry.id for entry in pins if entry.value["id"] == wrong_id])
            _pin(transaction, right_id)


def _pins_on(reader: Reader, record_id: str) -> list[Entry]:
    triples = {triple_key(fact) for fact in reader.get(Fact, [record_id])}
    return [p for p in reader.entries(PIN.id()) if p.value["id"] == record_id or p.value.get("triple") in triples]


def blocks(engine: Engine, user_id: str) -> dict[str, str]:
    with engine.read(user_id) as reader:
        values = [entry.value for entry in reader.entries(BLOCK.id())]
    return dict(sorted((value["name"], value["text"]) for value in values if value.get("text")))


def edit_block(engine: Engine, user_id: str, name: str, edit: Callable[[str], str]) -> str:
    """Reads and writes under the user's lock, so that no other edit is lost. Returns the new text."""
    key = BLOCK.id(digest(name))
    with engine.write(user_id) as transaction:
        old = next((entry.value["text"] for entry in transaction.records.get(Entry, [key])), "")
        settings = engine.configuration(transaction.records).settings
        new = settings.storable(checked_text(edit(old), "text", may_be_empty=True)).strip()
        if new and new != old:
            transaction.put([Entry(id=key, value={"name": name, "text": new}, recorded_at=transaction.now)])
        elif old and not new:
            transaction.delete(Entry, [key])
    return new


class Marks:
    """A view of a user's pins, blocks, checkpoints and feedback."""

    def __init__(self) -> None:
        self.entries: dict[EntryKind, dict[str, Entry]] = {PIN: {}, BLOCK: {}, CHECKPOINT: {}}
        self.pinned: set[str] = set()
        self.pinned_triples: set[str] = set()
        self.verdicts: dict[str, dict[str, tuple[datetime, bool]]] = {}
        """For a record's id, each piece of feedback on it: when, and whether it was useful."""
        self._judged: dict[str, list[str]] = {}

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        for key in changes.entries:
            entry = working_set.entries.get(key)
            if FEEDBACK.owns(key):
                self._judge(key, entry)
            for held in (held for kind, held in self.entries.items() if kind.owns(key)):
                held.pop(key, None)
                if entry:
                    held[key] = entry
        if changes.entries:
            pins = [entry.value for entry in self.entries[PIN].values()]
            self.pinned = {pin["id"] for pin in pins}
            self.pinned_triples = {pin["triple"] for pin in pins if "triple" in pin}

    def _judge(self, key: str, entry: Entry | None) -> None:
        for record_id in self._judged.pop(key, ()):
            self.verdicts[record_id].pop(key, None)
        if entry:
            at = datetime.fromisoformat(entry.value["at"])
            for name, useful in (("useless", False), ("useful", True)):
                for record_id in entry.value.get(name, ()):
                    self.verdicts.setdefault(record_id, {})[key] = (at, useful)
                    self._judged.setdefault(key, []).append(record_id)
