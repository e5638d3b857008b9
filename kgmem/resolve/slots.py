"""Files claims into slots: the groups within which they can conflict.

A slot's key is `<subject><predicate family>+<rest>`, each part a digest, so that a store finds a subject's
or a topic's records by prefix. A retraction may name its object loosely, so it is filed under `<topic>-<month>`
and takes part in every slot of its topic that it names.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from kgmem.catalogue import Catalogue, Predicate
from kgmem.model import Claim
from kgmem.resolve.names import Names
from kgmem.text import digest, entity_key, is_chinese, memoised, singular, terms
from kgmem.time.instants import period_end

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


def holds_retractions(slot: str) -> bool:
    return slot[_TOPIC_LENGTH] == "-"


def assertions_prefix(slot: str) -> str:
    """Covers all the assertions of the slot's topic."""
    return f"{topic_of(slot)}+"


def retraction_prefixes(assertions: Iterable[Filed]) -> set[str]:
    """Covers the retractions that can bear on the assertions: those of their topics that were not over sooner."""
    earliest: dict[str, str] = {}
    for item in assertions:
        topic, month = topic_of(item.slot), _month(min(_times(item.claim)))
        earliest[topic] = min(month, earliest.get(topic, month))
    return {f"{topic}-{prefix}" for topic, month in earliest.items() for prefix in _from(month)}


def _from(month: str) -> list[str]:
    """Prefixes that cover this string of digits and every greater one."""
    return [
        month,
        *(month[:at] + digit for at in range(len(month)) for digit in "123456789" if digit > month[at]),
    ]


def _times(claim: Claim) -> list[datetime]:
    latest_start = claim.start and period_end(claim.start, claim.precision)
    return [at for at in (claim.said_at, claim.start, latest_start, claim.end) if at]


def _month(moment: datetime) -> str:
    utc = moment.astimezone(UTC)
    return f"{utc.year:04}{utc.month:02}"


def file_claim(claim: Claim, catalogue: Catalogue, names: Names) -> Filed:
    predicate = catalogue[claim.predicate]
    subject = names.resolve(claim.subject, claim.said_at)
    mention = claim.referent or claim.object
    entity = names.resolve(mention, claim.said_at)
    shown = claim.object if entity == mention else entity
    object_key = entity_key(entity)
    topic = topic_prefix(subject, predicate)
    if claim.stance == "ended":
        slot = f"{topic}-{_month(max(_times(claim)))}"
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
    by_word: dict[tuple[str, str], dict[str, Filed]] = {}
    for item in filed:
        if item.claim.stance != "ended":
            grouped.setdefault(item.slot, []).append(item)
            continue
        for word in _words(item) if item.claim.object else ("",):
            by_word.setdefault((topic_of(item.slot), word), {})[item.claim.id] = item
    for slot, members in grouped.items():
        naming: dict[str, Filed] = {}
        # Only a retraction that shares a word can name an assertion, and repeats need checking once.
        for member in {_wording(member): member for member in members}.values() if by_word else ():
            for word in (*_words(member), ""):
                candidates = by_word.get((topic_of(slot), word), {})
                naming |= {
                    key: r for key, r in candidates.items() if key not in naming and retracts(r, member)
                }
        members += naming.values()
    return grouped


def _words(item: Filed) -> frozenset[str]:
    head = {item.object[-1]} if is_chinese(item.object[-1:]) else set()
    return _terms(item.object) | {value_key(item.object_key, item.predicate)} | head


def _wording(item: Filed) -> tuple[object, ...]:
    """All that `retracts` reads of an assertion."""
    claim = item.claim
    return claim.predicate, item.object, item.object_key, claim.qualifier, claim.due and claim.due.date()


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
    if len(retraction.object) == 1 and is_chinese(retraction.object):
        # A Chinese compound ends in its head, and people shorten it to that: 琴 for 钢琴.
        return assertion.object.endswith(retraction.object)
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


@memoised
def _singulars(key: str) -> str:
    return " ".join(map(singular, key.split(" ")))


@memoised
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))
