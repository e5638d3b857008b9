"""Who the owner is, read from the facts that hold."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from kgmem.catalogue import Catalogue
from kgmem.lang.keys import entity_key
from kgmem.model import Fact

MOOD_LASTS = timedelta(days=14)
_SECTIONS = {
    "identity": "background",
    "background": "background",
    "health": "health",
    "family": "people",
    "social": "people",
    "preference": "preferences",
    "activity": "preferences",
    "goal": "goals",
    "style": "style",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """The owner's facts by section, each with the most often said first."""

    background: tuple[Fact, ...] = ()
    health: tuple[Fact, ...] = ()
    people: tuple[Fact, ...] = ()
    preferences: tuple[Fact, ...] = ()
    goals: tuple[Fact, ...] = ()
    style: tuple[Fact, ...] = ()
    """How the owner wants to be answered."""
    mood: tuple[Fact, ...] = ()
    """The moods of the last two weeks, the latest first."""

    def sections(self) -> dict[str, tuple[Fact, ...]]:
        """The sections that are not empty."""
        return {f.name: facts for f in fields(self) if (facts := getattr(self, f.name))}


def profile_of(facts: Iterable[Fact], owner: str, catalogue: Catalogue, moment: datetime) -> Profile:
    key = entity_key(owner)
    own = [fact.read_at(moment) for fact in facts if fact.subject_key == key]
    sections: dict[str, list[Fact]] = {}
    for fact in sorted(own, key=lambda fact: _standing(fact, moment), reverse=True):
        section = _SECTIONS.get(catalogue[fact.predicate].category)
        # A visit is not a preference.
        if section and fact.status == "current" and fact.predicate != "visited":
            sections.setdefault(section, []).append(fact)
    moods = [
        fact
        for fact in own
        if catalogue[fact.predicate].category == "mood"
        and fact.status in ("current", "ended")
        and fact.end_reason != "corrected"
        and timedelta() <= moment - last_said(fact, moment) < MOOD_LASTS
    ]
    sections["mood"] = sorted(moods, key=lambda fact: (last_said(fact, moment), fact.id), reverse=True)
    return Profile(**{name: tuple(found) for name, found in sections.items()})


def last_said(fact: Fact, moment: datetime) -> datetime:
    """When it was last said by `moment`, or else first said."""
    return max((at for at in fact.affirmed_at if at <= moment), default=fact.affirmed_at[0])


def _standing(fact: Fact, moment: datetime) -> tuple[int, datetime, str]:
    return sum(at <= moment for at in fact.affirmed_at), last_said(fact, moment), fact.id
