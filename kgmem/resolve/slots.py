"""Files claims into slots: the groups within which they can conflict.

A slot's key is `<subject><predicate family>+<rest>`, each part a digest, so that a store finds a subject's
or a topic's records by prefix. A retraction may name its object loosely, so it is filed under `<topic>-` and
takes part in every slot of its topic that it names.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from kgmem.catalogue import Catalogue, Predicate
from kgmem.model import Claim
from kgmem.resolve.names import Names
from kgmem.text import digest, entity_key, singular, terms

_TOPIC_LENGTH = 28
_DESCRIBED_FREELY = ("task", "plan", "schedule")
_SPELLINGS = {"colour": "color", "flavour": "flavor", "film": "movi", "tv show": "show"}


@dataclass(frozen=True, slots=True)
class Filed:
    """A claim with its mentions resolved."""

    claim: Claim
    predicate: Predicate
    subject: str
    object: str
    object_key: str
    slot: str


def subject_prefix(subject: str) -> str:
    return digest(entity_key(subject), size=8)


def topic_prefix(subject: str, predicate: Predicate) -> str:
    return subject_prefix(subject) + digest(predicate.family, size=6)


def topic_of(slot: str) -> str:
    return slot[:_TOPIC_LENGTH]


def retractions_slot(slot: str) -> str:
    """Where the retractions that may bear on `slot` are filed."""
    return f"{topic_of(slot)}-"


def file_claim(claim: Claim, catalogue: Catalogue, names: Names) -> Filed:
    predicate = catalogue[claim.predicate]
    subject = names.resolve(claim.subject, claim.said_at)
    mention = claim.referent or claim.object
    entity = names.resolve(mention, claim.said_at)
    shown = claim.object if entity == mention else entity
    object_key = entity_key(entity)
    topic = topic_prefix(subject, predicate)
    if claim.stance == "ended":
        slot = retractions_slot(topic)
    elif predicate.cardinality == "single":
        slot = f"{topic}+{digest(_qualifier_key(claim, predicate))}"
    elif predicate.cardinality == "many":
        slot = f"{topic}+{digest(value_key(object_key, predicate))}"
    else:
        day = "" if claim.recurrence else (claim.due or claim.start or claim.said_at).date()
        slot = f"{topic}+{digest(value_key(object_key, predicate), day)}"
    return Filed(claim, predicate, subject, shown, object_key, slot)


def value_key(object_key: str, predicate: Predicate) -> str:
    """Equal for two objects that are one value: "egg" and "eggs", but not "William" and "Williams"."""
    return object_key if predicate.named else _singulars(object_key)


def slots(filed: Iterable[Filed]) -> dict[str, list[Filed]]:
    """Each slot's assertions, with the retractions of its topic that name any of them."""
    grouped: dict[str, list[Filed]] = {}
    retractions: dict[str, list[Filed]] = {}
    for item in filed:
        (retractions if item.claim.stance == "ended" else grouped).setdefault(item.slot, []).append(item)
    for slot, members in grouped.items():
        members += [
            r for r in retractions.get(retractions_slot(slot), ()) if any(retracts(r, m) for m in members)
        ]
    return grouped


def retracts(retraction: Filed, assertion: Filed) -> bool:
    """Whether the retraction speaks of the assertion's value."""
    said, stated, predicate = retraction.claim, assertion.claim, assertion.predicate
    if said.predicate != stated.predicate:
        return False
    if said.due and stated.due and predicate.cardinality == "event" and said.due.date() != stated.due.date():
        return False
    if (
        said.qualifier
        and predicate.cardinality == "single"
        and _qualifier_key(said, predicate) != _qualifier_key(stated, predicate)
    ):
        return False
    if value_key(retraction.object_key, predicate) == value_key(assertion.object_key, predicate):
        return True
    if predicate.safety:
        return False
    if not said.object:
        same_role = said.qualifier is not None and said.qualifier == stated.qualifier
        return same_role or predicate.cardinality == "single"
    # `retract()` is given the exact object; only people speak loosely.
    if said.episode_id is None:
        return False
    named, described = _terms(retraction.object), _terms(assertion.object)
    if predicate.category in _DESCRIBED_FREELY:
        return _describe_one_thing(named, described)
    return bool(named & described) and named <= described | _terms(stated.qualifier or "")


def _describe_one_thing(named: frozenset[str], described: frozenset[str]) -> bool:
    numbers = [{term for term in side if term.isdigit()} for side in (named, described)]
    if all(numbers) and numbers[0].isdisjoint(numbers[1]):
        return False
    shared = len(named & described)
    return shared > 0 and 3 * shared >= 2 * min(len(named), len(described))


def _qualifier_key(claim: Claim, predicate: Predicate) -> str:
    # A relative's qualifier is a role, and a wife and a husband compete for one slot.
    if predicate.category == "family" or not claim.qualifier:
        return ""
    key = _singulars(entity_key(claim.qualifier))
    return _SPELLINGS.get(key, key)


def _singulars(key: str) -> str:
    return " ".join(map(singular, key.split(" ")))


@lru_cache(maxsize=20_000)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))
