"""A user's settings, custom predicates, and rulings on names."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args

from kgmem.catalogue import Cardinality, Predicate
from kgmem.engine import rules, settings
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.facade.base import Part
from kgmem.limits import checked_id, checked_ids, checked_text
from kgmem.model import Entry
from kgmem.resolve.names import Alias
from kgmem.time.instants import WEEKDAYS, read_weekday, read_zone


class Configuration(Part):
    def configure(
        self,
        *,
        user_id: str,
        timezone: str | None = None,
        week_start: str | None = None,
        owner: str | None = None,
        never_store: Iterable[str] | None = None,
        fading: bool | None = None,
    ) -> Settings:
        """Stores the given settings for one user, and returns all of them.

        Args:
            timezone: The IANA zone of times without an offset.
            week_start: The first day of the week.
            owner: The named speaker whom the profile and the core memory are about.
            never_store: Predicates or categories ("health"). From now on their facts are dropped, and the
                sentences that state or echo them are cut from messages.
            fading: False keeps old memories from losing rank and from going to the archive.
        """
        changes: dict[str, Any] = {}
        if timezone is not None:
            read_zone(timezone)
            changes["timezone"] = timezone
        if week_start is not None:
            changes["week_start"] = WEEKDAYS[read_weekday(week_start)]
        if owner is not None:
            changes["owner"] = checked_id(owner, "owner")
        if never_store is not None:
            changes["never_store"] = self._known_kinds(checked_ids(never_store, "never_store"))
        if fading is not None:
            if not isinstance(fading, bool):
                raise InputError("fading must be True or False.")
            changes["fading"] = fading
        if changes:
            with self._engine.write(user_id) as ledger:
                stored = next((entry.value for entry in ledger.records.get(Entry, [settings.ENTRY])), {})
                if stored | changes != stored:
                    ledger.put([Entry(id=settings.ENTRY, value=stored | changes, recorded_at=ledger.now)])
        return self._engine.settings(user_id)

    def register_predicate(
        self,
        name: str,
        *,
        cardinality: Cardinality | None = None,
        category: str | None = None,
        safety: bool | None = None,
        opposite: str | None = None,
    ) -> None:
        """Adds a predicate for all the store's users, or redefines one, and folds their facts again.

        A known predicate keeps what is not given. A new one is "single", of the category "other".

        Args:
            cardinality: "single" (a later value ends the earlier one), "many" or "event".
            category: What policies and `never_store` go by.
            safety: Its facts end only on a firm statement that names them, and never fade.
            opposite: A predicate that it contradicts for the same object.
        """
        if cardinality not in (None, *get_args(Cardinality)):
            raise InputError(f"cardinality must be 'single', 'many' or 'event', not {cardinality!r}.")
        catalogue = self._engine.shared().catalogue
        known = catalogue[name] if checked_id(name, "name") in catalogue else Predicate(name=name, cardinality="single")
        predicate = replace(
            known,
            cardinality=cardinality or known.cardinality,
            category=known.category if category is None else checked_id(category, "category"),
            safety=known.safety if safety is None else bool(safety),
            opposite=known.opposite if opposite is None else checked_id(opposite, "opposite"),
        )
        rules.register(self._engine, predicate)

    def merge_entities(self, mention: str, into: str, *, user_id: str) -> None:
        """Rules that `mention` is another name for `into`, in all that was said and will be."""
        alias = Alias(checked_text(mention, "mention").strip(), checked_text(into, "into").strip())
        rules.add_alias(self._engine, user_id, alias)

    def split_entity(self, mention: str, *, user_id: str) -> None:
        """Undoes a merge of `mention`, or keeps one such as "user's sister" from being taken for a named person."""
        rules.add_alias(self._engine, user_id, Alias(checked_text(mention, "mention").strip(), None))

    def _known_kinds(self, kinds: tuple[str, ...]) -> list[str]:
        # A misspelling here would silently store what the user wanted kept out.
        catalogue = self._engine.shared().catalogue
        categories = {predicate.category for predicate in catalogue}
        for kind in kinds:
            if kind not in catalogue and kind not in categories:
                raise InputError(
                    f"never_store: {kind!r} is no predicate or category. Register the predicate, or use one of "
                    f"the categories: {', '.join(sorted(categories))}."
                )
        return list(kinds)
