"""The name cache: the aliases, links and named relatives on which slots depend, stored between writes."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from datetime import datetime
from typing import Any

from kgmem.catalogue import Catalogue
from kgmem.entries import ALIAS, LINK, NAME_CACHE, EntryKind
from kgmem.model import Claim, Entry
from kgmem.resolve.links import LINKABLE, Link
from kgmem.resolve.names import Alias, Names, Role, names_a_role, roles_in
from kgmem.resolve.slots import topic_of
from kgmem.store.codec import plain
from kgmem.store.protocol import Reader


def aliases_in(reader: Reader, known_at: datetime | None = None) -> list[Alias]:
    """The user's merges and splits of entities, in the order in which they were made."""
    return [Alias(**value) for value in _logged(reader, ALIAS, known_at)]


def links_in(reader: Reader, known_at: datetime | None = None) -> list[Link]:
    """Likewise, the links."""
    return [Link.stored_as(**value) for value in _logged(reader, LINK, known_at)]


def _logged(reader: Reader, kind: EntryKind, known_at: datetime | None) -> list[dict[str, Any]]:
    entries = sorted(reader.entries(kind.id()), key=lambda entry: (entry.recorded_at, entry.id))
    return [entry.value for entry in entries if known_at is None or entry.recorded_at <= known_at]


@dataclass
class NameCache:
    """Spares a write from reading every claim. It can be rebuilt from the log."""

    catalogue: Catalogue
    aliases: list[Alias]
    roles: list[Role]
    links: list[Link]
    watched: set[str] = field(default_factory=set)
    """The slot topics with a claim that names a role ("my sister Wren") or refers to someone by one."""
    linkable: set[str] = field(default_factory=set)
    """The slot topics of properties and instructions."""
    saved: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        self.names = Names(self.aliases, self.roles, self.links)

    @classmethod
    def load(cls, reader: Reader, catalogue: Catalogue) -> "NameCache | None":
        """The stored cache, or None if there is none or it was built with another catalogue."""
        value = next((entry.value for entry in reader.get(Entry, [NAME_CACHE.id()])), None)
        if value is None or value["catalogue"] != catalogue.digest or "links" not in value:
            return None
        aliases = [Alias(*alias) for alias in value["aliases"]]
        roles = [Role(datetime.fromisoformat(since), *rest) for since, *rest in value["roles"]]
        links = [Link.stored_as(*link) for link in value["links"]]
        return cls(catalogue, aliases, roles, links, set(value["watched"]), set(value["linkable"]), value)

    @classmethod
    def build(
        cls, reader: Reader, catalogue: Catalogue, claims: Iterable[Claim], known_at: datetime | None = None
    ) -> "NameCache":
        return cls(catalogue, aliases_in(reader, known_at), roles_in(claims, catalogue), links_in(reader, known_at))

    def admit(self, claims: list[Claim], reader: Reader, *, relinked: bool) -> list[Claim]:
        """Takes in the roles that `claims` name, and any new links. Returns the stored claims whose slot may change."""
        ids, affected = {claim.id for claim in claims}, list[Claim]()
        if relinked:
            self.links, affected = links_in(reader), reader.in_slots(Claim, self.linkable)
        if any(names_a_role(claim, self.catalogue) for claim in claims):
            stored = [claim for claim in reader.in_slots(Claim, self.watched) if claim.id not in ids]
            if (roles := roles_in(claims + stored, self.catalogue)) != self.roles:
                self.roles = roles
                affected += filter(self.names.depends_on_roles, stored)
        self.names = Names(self.aliases, self.roles, self.links)
        return list({claim.id: claim for claim in affected if claim.id not in ids}.values())

    def watch(self, claim: Claim, slot: str) -> None:
        if names_a_role(claim, self.catalogue) or self.names.depends_on_roles(claim):
            self.watched.add(topic_of(slot))
        if claim.predicate in LINKABLE:
            self.linkable.add(topic_of(slot))

    def entries_to_save(self, now: datetime) -> list[Entry]:
        value = {
            "catalogue": self.catalogue.digest,
            "aliases": [plain(astuple(alias)) for alias in self.aliases],
            "roles": [plain(astuple(role)) for role in self.roles],
            "links": [plain(astuple(link)) for link in self.links],
            "watched": sorted(self.watched),
            "linkable": sorted(self.linkable),
        }
        return [] if value == self.saved else [Entry(id=NAME_CACHE.id(), value=value, recorded_at=now)]
