"""Registers predicates and stores merges and splits of entities and of facts, then folds the facts again."""

from dataclasses import asdict, replace
from datetime import timedelta

from kgmem.catalogue import Predicate
from kgmem.engine.core import Engine
from kgmem.entries import ALIAS, NAME_CACHE, PREDICATE
from kgmem.errors import InputError
from kgmem.facts import folding
from kgmem.facts.amending import stored_fact
from kgmem.facts.linking import alias_entry, link_entry
from kgmem.facts.name_cache import NameCache, aliases_in, links_in
from kgmem.lang.keys import entity_key
from kgmem.model import PROPERTY, Claim, Entry
from kgmem.resolve.links import LINKABLE, Heading, Link
from kgmem.resolve.names import Alias, Names
from kgmem.store.protocol import SHARED, Reader
from kgmem.time.instants import now


def register(engine: Engine, predicate: Predicate) -> None:
    catalogue = engine.shared().catalogue
    predicates = [predicate]
    if predicate.opposite:
        twin = catalogue[predicate.opposite]
        predicates.append(replace(twin, opposite=predicate.name, cardinality=predicate.cardinality))
    if all(p.name in catalogue and catalogue[p.name] == p for p in predicates):
        return
    with engine.store.write(SHARED) as writer:
        writer.put(Entry(id=PREDICATE.id(p.name), value=asdict(p), recorded_at=now()) for p in predicates)
    refold_outdated(engine)


def refold_outdated(engine: Engine) -> None:
    """Folds again each user whose facts were folded with another catalogue, without waiting for their next write."""
    for user_id in engine.store.users():
        with engine.write(user_id) as transaction:
            if (
                transaction.records.get(Entry, [NAME_CACHE.id()])
                and NameCache.load(transaction.records, transaction.catalogue) is None
            ):
                folding.refold_all(transaction)


def add_alias(engine: Engine, user_id: str, alias: Alias) -> None:
    with engine.write(user_id) as transaction:
        rulings = {transaction.now: alias}
        into = alias.entity and Names(aliases_in(transaction.records)).resolve(alias.entity, transaction.now)
        if into and into != alias.entity and entity_key(into) == entity_key(alias.mention):
            # It reverses a merge, which must be undone first.
            rulings[transaction.now - timedelta(microseconds=1)] = Alias(str(alias.entity), None)
        transaction.put(alias_entry(each, (), at) for at, each in rulings.items())
        folding.refold_all(transaction)


def merge_facts(engine: Engine, user_id: str, fact_id: str, into_id: str) -> None:
    with engine.write(user_id) as transaction:
        own, (other, *_) = (_linkable_claims(transaction.records, key) for key in (fact_id, into_id))
        if (own[0].predicate == PROPERTY) != (other.predicate == PROPERTY):
            raise InputError("A property cannot be a version of a rule or a style. Give two of one kind.")
        transaction.put(
            link_entry(Link(Heading.of(c), Heading.of(other)), [c.id, other.id], transaction.now) for c in own
        )
        folding.refold_all(transaction)


def split_fact(engine: Engine, user_id: str, fact_id: str) -> None:
    with engine.write(user_id) as transaction:
        own = {Heading.of(claim).key: claim for claim in _linkable_claims(transaction.records, fact_id)}
        links = {link.heading.key: link for link in links_in(transaction.records)}
        if not any(link.under and (key in own or link.under.key in own) for key, link in links.items()):
            raise InputError("This fact was not merged with another wording. To change it, use correct or retract.")
        claims = transaction.records.since(Claim)
        said = {Heading.of(claim).key: claim for claim in claims}
        # What was linked to the fact moves up to what the fact was linked to.
        for key, link in links.items():
            if link.under and (key in own or link.under.key in own):
                above = None if key in own else links.get(link.under.key)
                under = above.under if above and above.under and above.under.key not in own else None
                cited = [said[heading.key].id for heading in (link.heading, under) if heading]
                transaction.put([link_entry(Link(link.heading, under), cited, transaction.now)])
        # A link between "Chris" and "Christina" also merged them, which alone would keep the two in one slot.
        ids = {claim.id for claim in claims if Heading.of(claim).key in own}
        for entry in transaction.records.entries(ALIAS.id()):
            if not ids.isdisjoint(entry.cites):
                transaction.put([alias_entry(Alias(entry.value["mention"], None), entry.cites, transaction.now)])
        folding.refold_all(transaction)


def _linkable_claims(reader: Reader, fact_id: str) -> list[Claim]:
    fact = stored_fact(reader, fact_id)
    if fact.predicate not in LINKABLE:
        raise InputError(
            f"Only a property, a rule or a style can be merged or split, and this fact is {fact.predicate!r}."
        )
    return reader.get(Claim, fact.claims)
