"""Open conflicts, and the short answers with which people settle them in a conversation."""

import re
from collections.abc import Iterable
from dataclasses import replace

from kgmem.catalogue import wording_of
from kgmem.engine.core import Engine
from kgmem.errors import InputError
from kgmem.extract.protocol import Turn
from kgmem.facts.versions import versions
from kgmem.lang.patterns import cue
from kgmem.lang.segments import sentence_spans
from kgmem.lang.words import normalise
from kgmem.model import Claim, Conflict, Episode, Fact, Statement
from kgmem.store.protocol import Reader
from kgmem.time.instants import now

_LONGEST_ANSWER = 200


def conflicts(engine: Engine, user_id: str) -> list[Conflict]:
    facts = {fact.id: fact for fact in versions(engine, user_id)}
    moment = now()
    pairs = [(facts[f.contests], f) for f in facts.values() if f.contests and not (f.valid_to and f.valid_to <= moment)]
    with engine.read(user_id) as reader:
        said = [" ".join(e.text for e in reader.get(Episode, doubt.sources or firm.sources)) for firm, doubt in pairs]
    return [
        Conflict(id=doubt.id, standing=firm, contested=doubt, question=_question(firm, doubt, text))
        for (firm, doubt), text in zip(pairs, said, strict=True)
    ]


def _question(standing: Fact, contested: Fact, said: str) -> str:
    """The question that would settle the conflict, in the language of `said`, a message behind it."""
    other = contested.object if contested.object_key != standing.object_key else None
    return wording_of(standing, said).question(standing, other)


def verdict(conflict: Conflict, side: Fact | None, reader: Reader) -> Statement:
    """The statement that `side` holds, or with None that the standing fact has ended."""
    statement = restated(side or conflict.standing, reader)
    # If the contested fact starts in the future, the verdict takes effect then.
    begins = conflict.contested.valid_from
    return replace(statement, stance="holds" if side else "ended", start=begins if begins and begins > now() else None)


def restated(fact: Fact, reader: Reader) -> Statement:
    """The fact as a statement with full confidence."""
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


def answers_in(engine: Engine, user_id: str, turns: Iterable[Turn]) -> dict[str, Statement]:
    """By message id, the verdict of each turn that answers a conflict's question.

    The turn before must end with the question word for word, and only the answer's first sentence is read.
    """
    asked = [turn for turn in turns if _may_answer(turn)]
    open_conflicts, found = conflicts(engine, user_id) if asked else [], {}
    for turn in asked:
        prompt, span = turn.earlier[-1], sentence_spans(turn.episode.text)[0]
        for conflict in (c for c in open_conflicts if prompt.text.rstrip().endswith(c.question)):
            for side in _sides_named(conflict, normalise(turn.episode.text[slice(*span)])):
                with engine.read(user_id) as reader:
                    found[turn.episode.id] = replace(verdict(conflict, side, reader), span=span, context=(prompt.id,))
    return found


def _may_answer(turn: Turn) -> bool:
    """A cheap filter, so that most writes need not load all facts to look for conflicts."""
    if not turn.earlier or turn.earlier[-1].from_person:
        return False
    return _has("question", turn.earlier[-1].text) and sentence_spans(turn.episode.text)[0][1] <= _LONGEST_ANSWER


def _sides_named(conflict: Conflict, answer: str) -> list[Fact | None]:
    """The side that the answer picks, as a list of one: a fact, or None for "no". Empty if unclear or it says more."""
    standing, contested = conflict.standing, conflict.contested
    if _is_filler(answer) and standing.object_key == contested.object_key:
        return [standing if _has("yes", answer) else None] if _has("yes", answer) != _has("no", answer) else []
    named = [
        f
        for f in (standing, contested)
        if normalise(f.object) in answer and _is_filler(answer.replace(normalise(f.object), " "))
    ]
    return [*named] if len(named) == 1 and not (named == [standing] and _has("no", answer)) else []


def _has(name: str, text: str) -> bool:
    return cue(name, "answers").search(text) is not None


def _is_filler(text: str) -> bool:
    words = (cue(name, "answers").pattern for name in ("no", "yes", "filler"))
    return not re.sub("|".join((*words, r"[^\w?]")), "", text, flags=re.VERBOSE)
