"""The claims that a caller makes directly: stating, ending and correcting a fact, and settling a conflict."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from kgmem.embed.vectors import claim_passages, embed_passages
from kgmem.engine.core import Engine
from kgmem.engine.reembed import embedding_for
from kgmem.engine.settings import SECRETS
from kgmem.engine.transaction import RollBackError, Transaction
from kgmem.errors import InputError
from kgmem.facts import folding
from kgmem.facts.claims import claim_of
from kgmem.facts.conflicts import conflicts, restated, verdict
from kgmem.facts.linking import decisions_on
from kgmem.facts.name_cache import NameCache
from kgmem.lang.secrets import is_labelled_secret
from kgmem.lang.wording import is_unnamed
from kgmem.model import FIRM, Added, Claim, Fact, Statement
from kgmem.resolve.fold import resolve
from kgmem.resolve.matching import slots, with_literal_retractions
from kgmem.resolve.slots import file_claim
from kgmem.store.protocol import Reader
from kgmem.time.instants import written


def remember(engine: Engine, user_id: str, statement: Statement, at: datetime) -> Added:
    return _add(engine, user_id, [_with_pet(statement)], at)


def _with_pet(statement: Statement) -> Statement:
    """Gives "cat Pickle" the referent Pickle and the kind cat, as an extractor would, to make one pet."""
    kind, _, name = statement.object.strip().rpartition(" ")
    if statement.predicate == "has_pet" and kind and not kind.istitle() and not name.islower():
        return replace(statement, referent=name, qualifier=statement.qualifier or (kind if kind.isascii() else None))
    return statement


def retract(engine: Engine, user_id: str, statement: Statement, at: object, *, must_end: bool) -> Added:
    settings = engine.settings(user_id)
    # A retraction of a forbidden predicate is stored only if it ends a fact, whose words are stored already.
    must_end |= settings.forbids(engine.shared().catalogue[statement.predicate.strip()])
    return _add(engine, user_id, [statement], settings.instant(at, "at"), vet=_must_end if must_end else None)


def _must_end(added: Added) -> None:
    if not added.superseded:
        raise RollBackError


def end(engine: Engine, user_id: str, fact_id: str, at: datetime | None) -> Added:
    with engine.read(user_id) as reader:
        fact = stored_fact(reader, fact_id)
        ending = restated(fact, reader)
    moment = engine.settings(user_id).moment(None)
    if fact.valid_from is None or fact.status_at(moment) not in ("current", "future"):
        raise InputError("This version does not hold, so it cannot end. To change its dates, use correct.")
    if engine.shared().catalogue[fact.predicate].cardinality == "event" and not (fact.recurrence or fact.due):
        raise InputError("This is something that happened, so it cannot end. Correct it, or erase it.")
    if at is not None and at <= fact.valid_from:
        raise InputError(f"It began on {written(fact.valid_from)}. Give a later time, or erase it if it never held.")
    if at is not None and fact.valid_to and at >= fact.valid_to:
        raise InputError(f"It already ends on {written(fact.valid_to)}. To make it last longer, use correct.")
    # As `ongoing`, it also overrules what affirmed the fact after `at`.
    ending = replace(ending, stance="ended", start=at or max(moment, fact.valid_from), ongoing=True)
    return _add(engine, user_id, [ending], _after(fact, moment))


def reopen(engine: Engine, user_id: str, fact_id: str) -> Added:
    """Withdraws the ending. Stating the fact again would leave a gap in which it did not hold."""
    with engine.write(user_id) as transaction:
        fact = stored_fact(transaction.records, fact_id)
        ending = _ending_of(fact, transaction)
        if ending is None or ending.episode_id is not None or fact.end_reason != "retracted":
            raise InputError("Only what end_fact or retract ended can be reopened. For other dates, use correct.")
        refolded = folding.append(transaction, [replace(ending, withdrawn_at=transaction.now)])
        return Added(facts=refolded.added(transaction.records.get(Claim, fact.claims)).facts)


def _ending_of(fact: Fact, transaction: Transaction) -> Claim | None:
    """The stored claim that ended the fact. A fact does not keep it, so its slot is folded again."""
    claims = {claim.id: claim for claim in transaction.records.since(Claim) if claim.withdrawn_at is None}
    names = NameCache.build(transaction.records, transaction.catalogue, claims.values()).names
    filed = [file_claim(claim, transaction.catalogue, names) for claim in claims.values()]
    versions = resolve(slots(with_literal_retractions(filed, filed)).get(fact.slot, []))
    return next((claims[v.ended_by.claim.id] for v in versions if v.id == fact.id and v.ended_by), None)


def settle(engine: Engine, user_id: str, conflict_id: str, keep: str) -> Added:
    if keep not in ("standing", "contested"):
        raise InputError("keep must be 'standing' or 'contested'.")
    conflict = next((found for found in conflicts(engine, user_id) if found.id == conflict_id), None)
    if conflict is None:
        raise InputError(f"No open conflict has the id {conflict_id!r}. List them with conflicts().")
    side: Fact | None = conflict.standing
    if keep == "contested":
        side = None if _only_doubts(conflict.standing, conflict.contested) else conflict.contested
    with engine.read(user_id) as reader:
        answer = verdict(conflict, side, reader)
    return _add(engine, user_id, [answer], engine.settings(user_id).moment(None))


def correct(engine: Engine, user_id: str, fact_id: str, given: dict[str, Any]) -> Added:
    """Says that the fact never held, and states it again with the `given` fields of a `Statement`."""
    with engine.read(user_id) as reader:
        fact = stored_fact(reader, fact_id)
        wrong = replace(restated(fact, reader), start=fact.valid_from, end=fact.valid_to)
        rivals = reader.in_slots(Claim, [fact.slot])
    if fact.contests or fact.valid_from is None or fact.valid_from == fact.valid_to:
        raise InputError("This version holds at no known time, so it has nothing to correct. Settle or erase it.")
    moment = engine.settings(user_id).moment(None)
    changes = {name: value for name, value in given.items() if value != getattr(wrong, name)}
    if not changes:
        return Added(facts=(fact.read_at(moment),))
    is_occasion = engine.shared().catalogue[fact.predicate].cardinality == "event" and not fact.recurrence
    changes = _implied(fact, changes, is_occasion=is_occasion) | changes
    # The span orders it after the retraction, which would otherwise end it if the value stays the same.
    right = _renamed(replace(wrong, **changes, span=(1, 1)), fact)
    start = right.start or fact.valid_from
    if right.end and right.end <= start:
        raise InputError(f"It would end ({written(right.end)}) no later than it began ({written(start)}). Change one.")
    if (right.start, right.end) != (wrong.start, wrong.end):
        # The new dates overrule what else was said of that time, such as the retraction below once it is past.
        right = replace(right, ongoing=True)
        if fact.valid_from > moment and not is_occasion:
            wrong = replace(wrong, start=min(start, fact.valid_from))
        # Said now, it would also overrule a change that is yet to be added with an earlier date.
        latest = max(fact.valid_from, *(at for claim in rivals for at in (claim.said_at, claim.start) if at), start)
        moment = min(moment, latest + timedelta(microseconds=1))
    elif fact.end_reason == "superseded":
        # Its successor ends it. Said now, it could pass for news that overrules the successor.
        right, moment = replace(right, end=None), fact.affirmed_at[-1]
    statements = [replace(wrong, stance="ended", corrects=True), right]
    return _add(engine, user_id, statements, _after(fact, moment), vet=partial(_must_spare_others, fact))


def _must_spare_others(wrong: Fact, added: Added) -> None:
    for other in added.superseded:
        is_another = (other.predicate, other.object_key) != (wrong.predicate, wrong.object_key)
        if is_another and other.end_reason == "corrected" and other.confidence >= FIRM:
            raise InputError(
                "Another value began in that time, and would then never have held. Correct that one first."
            )


def _implied(fact: Fact, changes: dict[str, Any], *, is_occasion: bool) -> dict[str, Any]:
    """The dates that follow from those which a correction changes."""
    implied: dict[str, Any] = {"precision": "exact" if "start" in changes else fact.precision}
    rule = changes.get("recurrence") or ""
    if "BYDAY" in rule and "INTERVAL" not in rule:
        implied["due"] = None
    if fact.end_reason == "expired" and fact.valid_from and fact.valid_to:
        if fact.due and not fact.recurrence and changes.keys() & {"due", "recurrence"}:
            implied["end"] = None
        elif is_occasion and not fact.due and "start" in changes:
            implied["end"] = changes["start"] + (fact.valid_to - fact.valid_from)
    return implied


def _renamed(right: Statement, fact: Fact) -> Statement:
    """Keeps an object and its kind in step: the cat of "cat Pickle", or a "brother" who has no name."""
    has_new_object, kind = right.object != fact.object, right.qualifier
    if not has_new_object and kind == fact.qualifier:
        return right
    if is_unnamed(right) and kind and right.object.islower():
        role = right.object if kind == fact.qualifier else kind
        value = right.object if has_new_object else role
        return replace(right, object=value, qualifier=role, referent=f"{right.subject}'s {role}")
    if kind == fact.qualifier:
        pet = _with_pet(replace(right, qualifier=None, referent=None))
        return replace(pet, qualifier=pet.qualifier or kind)
    if right.predicate == "has_pet" and kind and right.object.startswith(f"{fact.qualifier} "):
        right = replace(right, object=kind + right.object.removeprefix(str(fact.qualifier)))
    return _with_pet(replace(right, referent=None)) if has_new_object else right


def _add(
    engine: Engine,
    user_id: str,
    statements: list[Statement],
    said_at: datetime,
    *,
    vet: Callable[[Added], None] | None = None,
) -> Added:
    """Stores claims that come from no message, unless `vet` raises on seeing what they change."""
    claims = [claim_of(statement, said_at, "caller") for statement in statements]
    catalogue = engine.shared().catalogue
    texts = claim_passages(claims, catalogue)
    while True:
        with engine.read(user_id) as reader:
            settings, embedding = engine.configuration(reader)
        for claim in claims:
            if claim.id in texts and settings.forbids(catalogue[claim.predicate]):
                raise InputError(f"This user's never_store forbids {claim.predicate!r}. Change it with configure().")
        secrets = (is_labelled_secret(c.object, c.subject, c.predicate, c.qualifier) for c in claims if c.id in texts)
        if SECRETS in settings.never_store and any(secrets):
            raise InputError("This user's never_store forbids keys and passwords. Leave the secret out.")
        if texts:
            embedding = embedding_for(engine, user_id, embedding, list(texts.values()))
        vectors = embed_passages(engine.embedders.of(embedding), texts) if texts else []
        decisions = decisions_on(engine, user_id, claims)
        with suppress(RollBackError), engine.write(user_id) as transaction:
            known = {c.id for c in transaction.records.get(Claim, [c.id for c in claims]) if not c.withdrawn_at}
            new = [replace(claim, recorded_at=transaction.now) for claim in claims if claim.id not in known]
            if new and texts:
                stored = engine.configuration(transaction.records).embedding
                if stored.name not in (None, embedding.name):
                    continue
                transaction.put([*vectors, stored.after(texts.values()).using(embedding).entry()])
            added = folding.append(transaction, new, decisions).added(new)
            if vet:
                vet(added)
            return added
        return Added()


def _after(fact: Fact, moment: datetime) -> datetime:
    """`moment`, or just after the fact was last said if that is later.

    A claim amends only earlier claims, and `remember` dates those of a future fact in the future.
    """
    return max(moment, fact.affirmed_at[-1] + timedelta(microseconds=1))


def stored_fact(reader: Reader, fact_id: str) -> Fact:
    for fact in reader.get(Fact, [fact_id]):
        return fact
    raise InputError(f"This user has no fact with the id {fact_id!r}. List the ids with history().")


def _only_doubts(standing: Fact, contested: Fact) -> bool:
    """Whether the hedged claim offers no other value, and only says that the standing one may have ended."""
    fields = ("predicate", "object_key", "amount", "due", "recurrence")
    return all(getattr(contested, name) in (None, getattr(standing, name)) for name in fields)
