"""Assigns claims to slots: the groups within which they can conflict.

A slot's key is `<subject><predicate family>+<rest>`, each part a digest, so that a store finds a subject's
or a topic's records by prefix. A retraction may name its object loosely, so it is filed under `<topic>-<month>`
and takes part in every slot of its topic that it names.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from kgmem.catalogue import Catalogue, Predicate
from kgmem.lang.keys import entity_key, singular
from kgmem.model import PROPERTY, Claim
from kgmem.resolve.links import LINKABLE, Heading
from kgmem.resolve.names import Names
from kgmem.text import digest, memoised
from kgmem.time.instants import period_end

_TOPIC_LENGTH = 28
HELD_BY_ONE = (("colleague", "boss"),)
"""The roles of many-valued predicates in which a new holder replaces the last."""
_SPELLINGS = {"colour": "color", "flavour": "flavor", "film": "movi", "tv show": "show"}


@dataclass(frozen=True, slots=True)
class Filed:
    """A claim with its mentions resolved and its slot assigned."""

    claim: Claim
    """With the subject, predicate and name of the heading that it is linked to, if any."""
    predicate: Predicate
    subject: str
    object: str
    object_key: str
    slot: str
    value_slot: str
    """For a retraction, the slot in which an assertion of the same value would be. Otherwise `slot`."""
    literal: bool = False
    """True for a retraction that matches only its exact object, and not a longer one with the same words."""


def subject_prefix(subject: str) -> str:
    return digest(entity_key(subject), size=8)


def topic_prefix(subject: str, predicate: Predicate) -> str:
    return subject_prefix(subject) + digest(predicate.family, size=6)


def topic_of(slot: str) -> str:
    return slot[:_TOPIC_LENGTH]


def holds_retractions(slot: str) -> bool:
    return slot[_TOPIC_LENGTH] == "-"


def assertions_prefix(slot: str) -> str:
    """The slot prefix of all the assertions in the slot's topic."""
    return f"{topic_of(slot)}+"


def retraction_prefixes(assertions: Iterable[Filed]) -> set[str]:
    """Slot prefixes of the retractions that may affect the assertions: in each topic, from its earliest month on."""
    earliest: dict[str, str] = {}
    for item in assertions:
        topic, month = topic_of(item.slot), _month(min(_times(item.claim)))
        earliest[topic] = min(month, earliest.get(topic, month))
    return {f"{topic}-{prefix}" for topic, month in earliest.items() for prefix in _from(month)}


def _from(month: str) -> list[str]:
    """Prefixes that cover this string of digits and every greater one."""
    return [month, *(month[:at] + digit for at in range(len(month)) for digit in "123456789" if digit > month[at])]


def _times(claim: Claim) -> list[datetime]:
    latest_start = claim.start and period_end(claim.start, claim.precision)
    return [at for at in (claim.said_at, claim.start, latest_start, claim.end) if at]


def _month(moment: datetime) -> str:
    utc = moment.astimezone(UTC)
    return f"{utc.year:04}{utc.month:02}"


def file_claim(claim: Claim, catalogue: Catalogue, names: Names) -> Filed:
    root = names.links.root(Heading.of(claim)) if claim.predicate in LINKABLE else None
    if root and root.key != Heading.of(claim).key:
        claim = replace(claim, subject=root.subject, predicate=root.predicate, qualifier=root.name or claim.qualifier)
    predicate = catalogue[claim.predicate]
    subject = names.resolve(claim.subject, claim.said_at)
    mention = claim.referent or claim.object
    entity = names.resolve(mention, claim.said_at)
    shown = claim.object if entity == mention else entity
    object_key = entity_key(entity)
    if root and root.value and (root.predicate == PROPERTY or predicate.cardinality == "many"):
        rest = digest(value_key(entity_key(names.resolve(root.value, claim.said_at)), predicate))
    elif predicate.cardinality == "single":
        rest = digest(qualifier_key(claim, predicate))
    elif (claim.predicate, claim.qualifier) in HELD_BY_ONE:
        rest = digest("", claim.qualifier)
    elif predicate.cardinality == "many":
        rest = digest(value_key(object_key, predicate))
    else:
        rest = digest(value_key(object_key, predicate), occurrence_day(claim))
    topic = topic_prefix(subject, predicate)
    slot = f"{topic}-{_month(max(_times(claim)))}" if claim.stance == "ended" else f"{topic}+{rest}"
    # `retract()` is given the exact object; only people speak loosely.
    return Filed(claim, predicate, subject, shown, object_key, slot, f"{topic}+{rest}", claim.episode_id is None)


def occurrence_day(claim: Claim) -> str:
    """The day that distinguishes one occurrence of an event from another; empty for a recurring event."""
    return "" if claim.recurrence else (claim.due or claim.start or claim.said_at).date().isoformat()


def value_key(object_key: str, predicate: Predicate) -> str:
    """Equal for two objects that are one value: "egg" and "eggs", but not "William" and "Williams"."""
    return object_key if predicate.named else _singulars(object_key)


def qualifier_key(claim: Claim, predicate: Predicate) -> str:
    # A relative's qualifier is a role, and a wife and a husband compete for one slot.
    if predicate.category == "family" or not claim.qualifier:
        return ""
    key = _singulars(entity_key(claim.qualifier))
    return _SPELLINGS.get(key, key)


@memoised
def _singulars(key: str) -> str:
    return " ".join(map(singular, key.split(" ")))
