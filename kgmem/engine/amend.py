"""Open conflicts, and the claims by which a user settles one or corrects a fact."""

from dataclasses import replace
from datetime import datetime, timedelta

from kgmem.catalogue import Catalogue
from kgmem.engine.core import Engine
from kgmem.engine.ingest import add_statements
from kgmem.engine.queries import versions
from kgmem.errors import InputError
from kgmem.model import USER, Added, Claim, Conflict, Fact, Statement
from kgmem.store.protocol import Reader
from kgmem.text import is_chinese
from kgmem.time.instants import now


def conflicts(engine: Engine, user_id: str) -> list[Conflict]:
    facts = {fact.id: fact for fact in versions(engine, user_id)}
    catalogue, moment = engine.shared().catalogue, now()
    pairs = [(facts[f.contests], f) for f in facts.values() if f.contests and not (f.valid_to and f.valid_to <= moment)]
    return [
        Conflict(id=doubt.id, standing=standing, contested=doubt, question=_question(standing, doubt, catalogue))
        for standing, doubt in pairs
    ]


def settle(engine: Engine, user_id: str, conflict_id: str, keep: str) -> Added:
    if keep not in ("standing", "contested"):
        raise InputError("keep must be 'standing' or 'contested'.")
    conflict = next((found for found in conflicts(engine, user_id) if found.id == conflict_id), None)
    if conflict is None:
        raise InputError(f"No open conflict has the id {conflict_id!r}. List them with conflicts().")
    takes_over = keep == "contested" and not _only_doubts(conflict.standing, conflict.contested)
    with engine.read(user_id) as reader:
        answer = _restated(conflict.contested if takes_over else conflict.standing, reader)
    if keep == "contested" and not takes_over:
        answer = replace(answer, stance="ended")
    # A doubt about the future is settled when it would have begun.
    begins = conflict.contested.valid_from
    answer = replace(answer, start=begins if begins and begins > now() else None)
    return add_statements(engine, user_id, [answer], engine.settings(user_id).moment(None))


def correct(engine: Engine, user_id: str, fact_id: str, right: str) -> Added:
    with engine.read(user_id) as reader:
        fact = stored_fact(reader, fact_id)
        wrong = _restated(fact, reader)
    if fact.contests or fact.valid_from is None or fact.valid_from == fact.valid_to:
        raise InputError("This version holds at no known time, so it has nothing to correct. Settle or erase it.")
    wrong = replace(wrong, start=fact.valid_from, end=fact.valid_to)
    statements = [
        replace(wrong, stance="ended", corrects=True),
        # Its span puts it after the retraction, which names it too if only the spelling changes.
        replace(wrong, object=right, referent=None, precision=fact.precision, span=(1, 1)),
    ]
    if fact.end_reason == "superseded":
        statements[1] = replace(statements[1], end=None)
    return add_statements(engine, user_id, statements, _after(fact, engine.settings(user_id).moment(None)))


def _after(fact: Fact, moment: datetime) -> datetime:
    """A claim amends only what was said before it, and `remember` dates a future fact in the future."""
    return max(moment, fact.affirmed_at[-1] + timedelta(microseconds=1))


def stored_fact(reader: Reader, fact_id: str) -> Fact:
    for fact in reader.get(Fact, [fact_id]):
        return fact
    raise InputError(f"This user has no fact with the id {fact_id!r}. List the ids with history().")


def _restated(fact: Fact, reader: Reader) -> Statement:
    """The fact, said firmly by the caller."""
    founder = next(iter(reader.get(Claim, fact.claims[:1])), None)
    if founder is None:
        raise InputError("The fact has just been erased. Read the facts again.")
    return Statement(
        subject=fact.subject,
        predicate=fact.predicate,
        object=fact.object,
        qualifier=fact.qualifier,
        referent=founder.referent if founder.object == fact.object else None,
        coexists=founder.coexists,
        due=fact.due,
        due_precision=fact.due_precision,
        recurrence=fact.recurrence,
        amount=fact.amount,
        unit=fact.unit,
        confidence=1.0,
    )


def _only_doubts(standing: Fact, contested: Fact) -> bool:
    """Whether the hedged claim offers no other value, and only says that the standing one may have ended."""
    fields = ("predicate", "object_key", "amount", "due", "recurrence")
    return all(getattr(contested, name) in (None, getattr(standing, name)) for name in fields)


def _question(standing: Fact, contested: Fact, catalogue: Catalogue) -> str:
    predicate = catalogue[standing.predicate]
    other = contested.object if contested.object_key != standing.object_key else None
    if is_chinese(standing.object):
        held = f"{'你' if standing.subject == USER else standing.subject}{predicate.chinese or predicate.name}"
        if other:
            return f"{held}{standing.object}，还是{other}？"
        return f"{held}{standing.object}，现在还是这样吗？"
    verb, _, rest = (predicate.english or predicate.name.replace("_", " ")).partition(" ")
    is_user = standing.subject == USER
    who = "you" if is_user else standing.subject.replace(f"{USER}'s", "your")
    if verb == "is":
        opening = f"{'Are' if is_user else 'Is'} {who} still"
    else:
        opening = f"{'Do' if is_user else 'Does'} {who} still {_infinitive(verb)}"
    kind = standing.qualifier if standing.predicate == "favorite" else None
    held = " ".join(filter(None, (opening, rest, kind, standing.object)))
    return f"{held}, or is it {other} now?" if other else f"{held}?"


def _infinitive(verb: str) -> str:
    for ending, base in (("has", "have"), ("ies", "y"), ("ches", "ch"), ("shes", "sh"), ("oes", "o"), ("s", "")):
        if verb.endswith(ending):
            return verb.removesuffix(ending) + base
    return verb
