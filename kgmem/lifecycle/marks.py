"""What users and agents have said of the memories themselves: pins, policies and feedback."""

from dataclasses import dataclass
from datetime import datetime

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.model import Entry, Fact
from kgmem.text import digest

PINS = "pin:"
BLOCKS = "block:"
POLICIES = "policy:"
CHECKPOINTS = "checkpoint:"
_FEEDBACK = "feedback:"


@dataclass(frozen=True, slots=True)
class Policy:
    """How the facts of one predicate or category are kept. None leaves the default."""

    importance: float | None = None
    fades: bool | None = None


def policy_id(predicate: str) -> str:
    return POLICIES + digest(predicate)


def triple_key(fact: Fact) -> str:
    """What a pin knows a fact by, since an earlier message or a new extraction may give it another id."""
    occasion = fact.valid_from if fact.amount is not None else fact.due
    return digest(fact.subject_key, fact.predicate, fact.object_key, occasion)


class Marks:
    """A view of the entries that bear on retention."""

    def __init__(self) -> None:
        self.entries: dict[str, dict[str, Entry]] = {PINS: {}, BLOCKS: {}, POLICIES: {}, CHECKPOINTS: {}}
        self.pinned: set[str] = set()
        self.pinned_triples: set[str] = set()
        self.verdicts: dict[str, dict[str, tuple[datetime, bool]]] = {}
        """For a record's id, each piece of feedback on it: when, and whether it was useful."""
        self._judged: dict[str, list[str]] = {}

    def update(self, memory: WorkingSet, changes: Changes) -> None:
        for key in changes.entries:
            prefix, entry = key.partition(":")[0] + ":", memory.entries.get(key)
            if prefix == _FEEDBACK:
                self._judge(key, entry)
            elif prefix in self.entries:
                self.entries[prefix].pop(key, None)
                if entry:
                    self.entries[prefix][key] = entry
        if changes.entries:
            pins = [entry.value for entry in self.entries[PINS].values()]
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
