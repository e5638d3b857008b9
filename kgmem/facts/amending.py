"""The claims that a caller makes directly: stating, retracting and correcting a fact, and settling a conflict."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from kgmem.embed.vectors import claim_passages, embed_passages
from kgmem.engine.core import Engine
from kgmem.engine.reembed import embedding_for
from kgmem.engine.settings import SECRETS
from kgmem.engine.transaction import RollBackError
from kgmem.errors import InputError
from kgmem.facts import folding
from kgmem.facts.claims import claim_of
from kgmem.facts.conflicts import conflicts, restated, verdict
from kgmem.facts.linking import decisions_on
from kgmem.lang.secrets import has_secret
from kgmem.model import Added, Claim, Fact, Statement
from kgmem.store.protocol import Reader


def remember(engine: Engine, user_id: str, statement: Statement, at: datetime) -> Added:
    """Stores a caller's statement. "cat Pickle" gets the referent Pickle, as from an extractor, to make one pet."""
    kind, _, name = statement.object.strip().rpartition(" ")
    if statement.predicate == "has_pet" and kind and not kind.istitle() and not name.islower():
        qualifier = statement.qualifier or (kind if kind.isascii() else None)
        statement = replace(statement, referent=name, qualifier=qualifier)
    return _add(engine, user_id, [statement], at)


def retract(engine: Engine, user_id: str, statement: Statement, at: object, *, must_end: bool) -> Added:
    settings = engine.settings(user_id)
    # A retraction of a forbidden predicate is stored only if it ends a fact, whose words are stored already.
    must_end |= settings.forbids(engine.shared().catalogue[statement.predicate.strip()])
    return _add(engine, user_id, [statement], settings.instant(at, "at"), must_end=must_end)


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


def correct(engine: Engine, user_id: str, fact_id: str, right: str) -> Added:
    with engine.read(user_id) as reader:
        fact = stored_fact(reader, fact_id)
        wrong = restated(fact, reader)
    if fact.contests or fact.valid_from is None or fact.valid_from == fact.valid_to:
        raise InputError("This version holds at no known time, so it has nothing to correct. Settle or erase it.")
    wrong = replace(wrong, start=fact.valid_from, end=fact.valid_to)
    statements = [
        replace(wrong, stance="ended", corrects=True),
        # The span orders it after the retraction, which would otherwise end it if only the spelling changes.
        replace(wrong, object=right, referent=None, precision=fact.precision, span=(1, 1)),
    ]
    if fact.end_reason == "superseded":
        statements[1] = replace(statements[1], end=None)
    return _add(engine, user_id, statements, _after(fact, engine.settings(user_id).moment(None)))


def _add(
    engine: Engine, user_id: str, statements: list[Statement], said_at: datetime, *, must_end: bool = False
) -> Added:
    """Stores claims that come from no message. With `must_end`, only if they end a fact."""
    claims = [claim_of(statement, said_at, "caller") for statement in statements]
    catalogue = engine.shared().catalogue
    texts = claim_passages(claims, catalogue)
    while True:
        with engine.read(user_id) as reader:
            settings, embedding = engine.configuration(reader)
        for claim in claims:
            if claim.id in texts and settings.forbids(catalogue[claim.predicate]):
                raise InputError(f"This user's never_store forbids {claim.predicate!r}. Change it with configure().")
        if SECRETS in settings.never_store and any(map(has_secret, texts.values())):
            raise InputError("This user's never_store forbids keys and passwords. Leave the secret out.")
        if texts:
            embedding = embedding_for(engine, user_id, embedding, list(texts.values()))
        vectors = embed_passages(engine.embedders.of(embedding), texts) if texts else []
        decisions = decisions_on(engine, user_id, claims)
        with suppress(RollBackError), engine.write(user_id) as transaction:
            known = {claim.id for claim in transaction.records.get(Claim, [claim.id for claim in claims])}
            new = [replace(claim, recorded_at=transaction.now) for claim in claims if claim.id not in known]
            if new and texts:
                stored = engine.configuration(transaction.records).embedding
                if stored.name not in (None, embedding.name):
                    continue
                transaction.put([*vectors, stored.after(texts.values()).using(embedding).entry()])
            added = folding.append(transaction, new, decisions).added(new)
            if must_end and not added.superseded:
                raise RollBackError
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
