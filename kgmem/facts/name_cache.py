"""The name cache: the aliases and named relatives on which slots depend, stored between writes."""

from collections.abc import Iterable
from dataclasses import astuple
from datetime import datetime
from typing import Any

from kgmem.catalogue import Catalogue
from kgmem.entries import ALIAS, NAME_CACHE
from kgmem.model import Claim, Entry
from kgmem.resolve.names import Alias, Names, Role, names_a_role, roles_in
from kgmem.resolve.slots import topic_of
from kgmem.store.codec import plain
from kgmem.store.protocol import Reader


def aliases_in(reader: Reader, known_at: datetime | None = None) -> list[Alias]:
    """The user's merges and splits in the order in which they were made."""
    entries = sorted(reader.entries(ALIAS.id()), key=lambda entry: (entry.recorded_at, entry.id))
    return [Alias(**entry.value) for entry in entries if known_at is None or entry.recorded_at <= known_at]


class NameCache:
    """A user's aliases and roles, so that a write need not read every claim. It can be rebuilt from the log."""

    def __init__(self, catalogue: Catalogue, aliases: list[Alias], roles: list[Role], watched: set[str]) -> None:
        self._catalogue = catalogue
        self._aliases = aliases
        self._roles = roles
        self._watched = watched
        """The slot topics with a claim that names a role ("my sister Wren") or refers to someone by one."""
        self._saved: dict[str, Any] | None = None
        self.names = Names(aliases, roles)

    @classmethod
    def load(cls, reader: Reader, catalogue: Catalogue) -> "NameCache | None":
        """The stored cache, or None if there is none or it was built with another catalogue."""
        value = next((entry.value for entry in reader.get(Entry, [NAME_CACHE.id()])), None)
        if value is None or value["catalogue"] != catalogue.digest:
            return None
        roles = [Role(datetime.fromisoformat(since), *rest) for since, *rest in value["roles"]]
        name_cache = cls(catalogue, [Alias(*alias) for alias in value["aliases"]], roles, set(value["watched"]))
        name_cache._saved = value
        return name_cache

    @classmethod
    def build(cls, reader: Reader, catalogue: Catalogue, claims: Iterable[Claim]) -> "NameCache":
        return cls(catalogue, aliases_in(reader), roles_in(claims, catalogue), set())

    def admit(self, claims: list[Claim], reader: Reader) -> list[Claim]:
        """Adds the roles that `claims` name. Returns the stored claims whose mentions may now resolve differently."""
        if not any(names_a_role(claim, self._catalogue) for claim in claims):
            return []
        ids = {claim.id for claim in claims}
        stored = [claim for claim in reader.in_slots(Claim, self._watched) if claim.id not in ids]
        roles = roles_in(claims + stored, self._catalogue)
        if roles == self._roles:
            return []
        self._roles, self.names = roles, Names(self._aliases, roles)
        return [claim for claim in stored if self.names.depends_on_roles(claim)]

    def watch(self, claim: Claim, slot: str) -> None:
        if names_a_role(claim, self._catalogue) or self.names.depends_on_roles(claim):
            self._watched.add(topic_of(slot))

    def entries_to_save(self, now: datetime) -> list[Entry]:
        value = {
            "catalogue": self._catalogue.digest,
            "aliases": [plain(astuple(alias)) for alias in self._aliases],
            "roles": [plain(astuple(role)) for role in self._roles],
            "watched": sorted(self._watched),
        }
        return [] if value == self._saved else [Entry(id=NAME_CACHE.id(), value=value, recorded_at=now)]
