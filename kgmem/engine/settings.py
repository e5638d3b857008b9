"""What is set for one user."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from kgmem.catalogue import Predicate
from kgmem.entries import SETTINGS
from kgmem.lang.secrets import masked
from kgmem.model import USER, Entry
from kgmem.time import instants

SECRETS = "secrets"
"""What `never_store` calls keys and passwords."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    timezone: str = "UTC"
    week_start: str = "monday"
    owner: str = USER
    """The speaker whom the profile and the core memory are about."""
    never_store: tuple[str, ...] = ()
    """Predicates and categories whose facts, and the sentences that state them, are not kept."""
    fading: bool = True
    """Whether memories lose rank and go to the archive as time passes."""
    mask_secrets: bool = True
    """Whether keys and passwords are hidden from extractors, summaries, contexts and rendered lines."""
    host_tags: tuple[str, ...] = ()
    """More names of tags, like `system-reminder`, whose text the host put into a turn."""

    @property
    def zone(self) -> tzinfo:
        return instants.read_zone(self.timezone)

    @property
    def first_weekday(self) -> int:
        return instants.read_weekday(self.week_start)

    def forbids(self, predicate: Predicate) -> bool:
        return predicate.name in self.never_store or predicate.category in self.never_store

    def storable(self, text: str) -> str:
        """The text without its secrets, if `never_store` forbids those."""
        return masked(text) if SECRETS in self.never_store else text

    def shown(self, text: str) -> str:
        """The text as a model may see it."""
        return masked(text) if self.mask_secrets else text

    def instant(self, value: object, name: str) -> datetime:
        """A time that a caller gave, or now."""
        return self.moment(None) if value is None else instants.read_instant(value, self.zone, name=name)

    def moment(self, as_of: object, name: str = "as_of") -> datetime:
        """The moment that a read is as of: now by default, and the day's end for a bare date."""
        if as_of is None:
            return instants.fixed(instants.now().astimezone(self.zone))
        return instants.read_instant(as_of, self.zone, name=name, day_end=True)

    def overlaid(self, entries: Mapping[str, Entry]) -> "Settings":
        """These settings, overridden by those stored in `entries`."""
        stored = entries[SETTINGS.id()].value if SETTINGS.id() in entries else {}
        return replace(self, **{**stored, "never_store": tuple(stored.get("never_store", self.never_store))})
