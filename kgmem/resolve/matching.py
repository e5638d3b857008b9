"""Matches retractions to assertions. People name things loosely: "the Honda" for a "2015 Honda Civic"."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from kgmem.lang.keys import entity_key, terms
from kgmem.lang.segments import is_han_character
from kgmem.model import Claim
from kgmem.resolve.slots import Filed, occurrence_day, qualifier_key, topic_of, value_key
from kgmem.text import memoised

_DESCRIBED_FREELY = ("task", "plan", "schedule")


def slots(filed: Iterable[Filed]) -> dict[str, list[Filed]]:
    """By slot, its assertions followed by the retractions that match any of them."""
    grouped: dict[str, list[Filed]] = {}
    by_word: dict[tuple[str, str], dict[str, Filed]] = {}
    for item in filed:
        if item.claim.stance != "ended":
            grouped.setdefault(item.slot, []).append(item)
            continue
        for word in _handles(item):
            by_word.setdefault((topic_of(item.slot), word), {})[item.claim.id] = item
    for slot, members in grouped.items():
        naming: dict[str, Filed] = {}
        # Only a retraction that shares a word can match an assertion.
        for member in distinct(members) if by_word else ():
            for word in (*_words(member), ""):
                candidates = by_word.get((topic_of(slot), word), {})
                naming |= {key: r for key, r in candidates.items() if key not in naming and retracts(r, member)}
        members += naming.values()
    return grouped


def sharing_a_word(retractions: Iterable[Filed], assertions: Iterable[Filed]) -> list[Filed]:
    """The retractions that could match any of the assertions."""
    words = {"", *(word for item in assertions for word in _words(item))}
    return [item for item in retractions if not words.isdisjoint(_handles(item))]


def with_literal_retractions(filed: Iterable[Filed], assertions: Iterable[Filed]) -> list[Filed]:
    """Marks a retraction `literal` if its exact object was asserted before: "tennis" then spares "table tennis"."""
    first_said: dict[tuple[str, str, str], datetime] = {}
    for item in assertions:
        if item.claim.stance == "holds" and item.predicate.cardinality == "many":
            key, said_at = exact_value(item), item.claim.said_at
            first_said[key] = min(said_at, first_said.get(key, said_at))

    def read(item: Filed) -> Filed:
        stated = first_said.get(exact_value(item)) if item.claim.stance == "ended" else None
        return replace(item, literal=True) if stated and stated <= item.claim.said_at else item

    return [read(item) for item in filed]


def distinct(assertions: Iterable[Filed]) -> list[Filed]:
    """One for each wording, since a retraction that matches it matches all its repeats."""
    return list({_wording(item): item for item in assertions}.values())


def exact_value(item: Filed) -> tuple[str, str, str]:
    return item.value_slot, item.claim.predicate, value_key(item.object_key, item.predicate)


def _handles(retraction: Filed) -> frozenset[str]:
    """An assertion that the retraction matches has one of these among its `_words`. "" stands for any."""
    if not retraction.claim.object:
        return frozenset([""])
    return _keys(retraction) if retraction.literal else _words(retraction)


def _words(item: Filed) -> frozenset[str]:
    head = {item.object[-1]} if is_han_character(item.object[-1:]) else set()
    return _terms(item.object) | _keys(item) | head


def _keys(item: Filed) -> frozenset[str]:
    return frozenset([value_key(item.object_key, item.predicate), entity_key(item.object)])


def _wording(item: Filed) -> tuple[object, ...]:
    """The fields of an assertion that `retracts` depends on, as a key for skipping duplicates."""
    claim = item.claim
    occurrence = (
        (occurrence_day(claim), claim.amount, claim.recurrence) if item.predicate.cardinality == "event" else ()
    )
    return claim.predicate, item.object, item.object_key, claim.qualifier, claim.due and claim.due.date(), occurrence


def retracts(retraction: Filed, assertion: Filed) -> bool:
    """Whether the retraction matches the assertion's value."""
    said, stated, predicate = retraction.claim, assertion.claim, assertion.predicate
    if said.predicate != stated.predicate:
        return False
    if predicate.cardinality == "event" and _is_another_occurrence(said, stated):
        return False
    if (
        said.qualifier
        and predicate.cardinality == "single"
        and qualifier_key(said, predicate) != qualifier_key(stated, predicate)
    ):
        return False
    if value_key(retraction.object_key, predicate) == value_key(assertion.object_key, predicate):
        return True
    # A pet or an unnamed relative is keyed by its referent, but may be retracted by the words that were said.
    if said.object and entity_key(retraction.object) == entity_key(assertion.object) and not said.referent:
        return True
    if predicate.safety:
        return False
    if not said.object:
        # One with a referent, such as "my other cat", means that one alone.
        same_role = said.qualifier is not None and said.qualifier == stated.qualifier and not said.referent
        return same_role or predicate.cardinality == "single"
    if retraction.literal or (predicate.category == "identity" and _is_another_name(retraction, assertion)):
        return False
    if is_han_character(retraction.object):
        # A compound of Han characters ends in its head, and people shorten it to that: 琴 for 钢琴.
        return assertion.object.endswith(retraction.object)
    named, described = _terms(retraction.object), _terms(assertion.object)
    if predicate.category in _DESCRIBED_FREELY:
        return _describe_one_thing(named, described)
    return bool(named & described) and named <= described | _terms(stated.qualifier or "")


def _is_another_occurrence(said: Claim, stated: Claim) -> bool:
    """Whether the retraction `said` is about another occurrence of the event than the assertion `stated`.

    `Memory.correct` and `end_fact` give the day and the details of the one occurrence that they mean.
    """
    if said.episode_id is None and (said.corrects or said.recurrence or said.due):
        if (said.amount or stated.amount, said.recurrence) != (stated.amount or said.amount, stated.recurrence):
            return True
        return occurrence_day(said) != occurrence_day(stated)
    return bool(said.due and stated.due and said.due.date() != stated.due.date())


def _is_another_name(retraction: Filed, assertion: Filed) -> bool:
    """Whether the objects are different names ("York", "New York"), unlike "Austin" and "downtown Austin"."""
    before = assertion.object.removesuffix(f" {retraction.object}")
    return assertion.predicate.named and before != assertion.object and before.rpartition(" ")[2].istitle()


def _describe_one_thing(named: frozenset[str], described: frozenset[str]) -> bool:
    numbers = [{term for term in side if term.isdigit()} for side in (named, described)]
    if all(numbers) and numbers[0].isdisjoint(numbers[1]):
        return False
    shared = len(named & described)
    return shared > 0 and 3 * shared >= 2 * min(len(named), len(described))


@memoised
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))
