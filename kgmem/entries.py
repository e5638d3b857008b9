"""Every kind of stored `Entry`, with the fields that hold a user's text. Erasure reads these declarations."""

from collections.abc import Iterable
from dataclasses import dataclass

from kgmem.model import Entry


@dataclass(frozen=True, slots=True)
class EntryKind:
    name: str
    """Stored in each id, so it never changes."""
    prose: str | None = None
    """The field of free text. An erasure cuts sentences from it, and removes the entry if none is left."""
    quoted: tuple[str, ...] = ()
    """The other fields that hold a user's words. An erasure that matches one removes the entry."""
    own_words: tuple[str, ...] = ()
    """Built-in values of the `quoted` fields, which an erasure never matches."""
    label: str = ""
    """The field by which `Erased.notes` names the entry. Without one it is not reported."""
    portable: bool = True
    """Whether exports and copies take it along."""

    def id(self, key: object = "") -> str:
        """The id for a key, which must not hold a user's text. With no key, the prefix of all the kind's ids."""
        return f"{self.name}:{key}"

    def owns(self, entry_id: str) -> bool:
        return entry_id.partition(":")[0] == self.name

    def among(self, entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.kind == self.name]


# What a user or an agent wrote.
ALIAS = EntryKind("alias", quoted=("mention", "entity"), label="mention")
BLOCK = EntryKind("block", prose="text", quoted=("name",), own_words=("human", "persona"), label="name")
CHECKPOINT = EntryKind("checkpoint", prose="text", quoted=("task", "state"), label="task")
FEEDBACK = EntryKind("feedback", quoted=("query",), label="query")
LINK = EntryKind("link", quoted=("heading", "under"), own_words=("user", "team", "property", "rule", "style"))
PIN = EntryKind("pin", label="id")
SET_ASIDE = EntryKind("aside", quoted=("content",), label="name")
"""What is left of a damaged record."""

# What the host set, for one user or for all.
SETTINGS = EntryKind("settings")
POLICY = EntryKind("policy")
PREDICATE = EntryKind("predicate")
SCORER = EntryKind("scorer")

# kgmem's bookkeeping.
EMBEDDER = EntryKind("embedder")
NAME_CACHE = EntryKind("filing")
"""Holds users' names, but every erasure rebuilds it. "filing" is its stored name, which cannot change."""
CONSOLIDATED = EntryKind("consolidated")
REMOVAL = EntryKind("removed", portable=False)
"""The ids that one revision deleted, so that working sets can delete them too."""
PAGE = EntryKind("page", portable=False)
"""Lists the messages of one of `kgmem.engine.pages`."""
COPY = EntryKind("copy", portable=False)
"""Tells an erasure that a copy was made for browsing."""
BROWSING = EntryKind("browsing")
"""Marks a user as a copy made for browsing, which may be overwritten or removed."""

_KINDS = {kind.name: kind for kind in list(globals().values()) if isinstance(kind, EntryKind)}


def kind_of(entry: Entry) -> EntryKind:
    """An entry of an unknown kind is taken to hold a user's words in every field."""
    return _KINDS.get(entry.kind) or EntryKind(entry.kind, quoted=tuple(entry.value))
