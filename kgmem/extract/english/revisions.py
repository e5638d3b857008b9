"""Corrections ("sorry, I meant Leeds"), and the statements of one message that undo each other."""

from collections.abc import Iterator
from dataclasses import replace

from kgmem.extract.english.discourse import Discourse
from kgmem.extract.english.prose import Sentence
from kgmem.extract.english.stances import INFERRED
from kgmem.extract.english.vocabulary import cue
from kgmem.lang.keys import terms
from kgmem.lang.segments import fold_case
from kgmem.model import Statement

_LOOSE = ("did", "todo", "plans", "goal", "event", "habit")


def replaced_value(sentence: Sentence, discourse: Discourse) -> Iterator[Statement]:
    """Reads "I meant Leeds, not Leicester" as the last statement with another object."""
    said = cue("meant").search(sentence.text)
    source = discourse if discourse.statements or not said else discourse.previous
    if not said or source is None:
        return
    right, wrong = said["right"].strip(), said["wrong"] or said["wrong_first"] or ""
    for old in reversed(source.statements):
        is_named = (
            fold_case(wrong) in fold_case(old.object) if wrong else right[0].isdigit() == old.object[:1].isdigit()
        )
        if old.stance == "holds" and is_named and (wrong or old.predicate not in _LOOSE):
            context = () if source is discourse else (source.turn.episode.id,)
            old = replace(old, corrects=True, span=sentence.span, context=context)
            yield replace(old, stance="ended")
            start = fold_case(old.object).find(fold_case(wrong))
            new = old.object[:start] + right + old.object[start + len(wrong) :] if wrong else right
            yield replace(old, object=new, referent=None)
            return


def switched(new: Statement, former: str, discourse: Discourse) -> Iterator[Statement]:
    """Reads "swapped Vim for Helix" with the predicate that an earlier message gave Vim."""
    for old, message in _said_earlier(discourse) if new.stance == "holds" and not new.hedged else ():
        is_named = bool(terms(former)) and set(terms(former)) <= set(terms(old.object))
        if is_named and old.subject == new.subject and old.predicate not in _LOOSE and old.referent is None:
            new = replace(new, predicate=old.predicate, qualifier=old.qualifier, context=(*new.context, message))
            yield from (replace(new, stance="ended", object=old.object), new)
            return


def resumed(new: Statement, predicates: tuple[str, ...], discourse: Discourse) -> Iterator[Statement]:
    """Keeps "moved over to Helix" for the one of its possible predicates that the speaker last spoke of."""
    for old, message in _said_earlier(discourse):
        if old.subject == new.subject and old.predicate in predicates:
            if old.predicate == new.predicate:
                yield replace(new, context=(*new.context, message))
            return


def _said_earlier(discourse: Discourse) -> Iterator[tuple[Statement, str]]:
    """What the speaker's last few messages asserted, the latest first, each with its message's id."""
    source = discourse.previous
    while source:
        yield from ((old, source.turn.episode.id) for old in reversed(source.statements) if old.stance == "holds")
        source = source.previous


def as_corrections(statements: list[Statement], sentence: Sentence, said: str) -> Iterator[Statement]:
    """Marks what follows an apology as a correction, and retracts the "not X" that a value is set against."""
    corrects = cue("correction").search(said) is not None
    rejected = cue("rejected").search(sentence.text)
    for statement in statements:
        is_marked = corrects and statement.predicate not in _LOOSE and statement.start is None
        yield replace(statement, corrects=True) if is_marked else statement
        if rejected and statement.stance == "holds" and f"{statement.object}{rejected['link']}" in sentence.text:
            yield replace(statement, stance="ended", object=rejected["wrong"], referent=None, corrects=corrects)


def in_full(statement: Statement, discourse: Discourse) -> Statement:
    """Makes "the ulcer healed" name the "stomach ulcer" of an earlier message, as a safety fact demands."""
    is_cure = statement.stance == "ended" and statement.predicate == "has_condition"
    for old, message in _said_earlier(discourse) if is_cure else ():
        if _are_rivals(statement, old) and terms(old.object)[1:] == terms(statement.object) != []:
            return replace(statement, object=old.object, context=(*statement.context, message))
    return statement


def settled(statements: list[Statement]) -> list[Statement]:
    """Without repeats, and without what the rest of the message overrides."""
    kept: dict[tuple[object, ...], Statement] = {}
    for position, statement in enumerate(statements):
        others = [(at > position, other) for at, other in enumerate(statements) if _are_rivals(statement, other)]
        if not any(_overrides(other, statement, is_later) for is_later, other in others):
            key = (statement.subject, statement.predicate, fold_case(statement.object), statement.stance)
            kept.setdefault((*key, statement.amount, statement.start, statement.due), statement)
    return list(kept.values())


def _are_rivals(one: Statement, other: Statement) -> bool:
    return one is not other and (one.subject, one.predicate) == (other.subject, other.predicate)


def _overrides(other: Statement, statement: Statement, is_later: bool) -> bool:
    if statement.stance == "holds" and not statement.hedged and statement.confidence <= INFERRED:
        if other.stance != "holds":
            return _names(other, statement) and (is_later or bool(other.object) or _is_unnamed(statement))
        if statement.predicate in ("lives_in", "works_at", "occupation") and not other.coexists:
            return other.confidence > INFERRED or (not is_later and other.object != statement.object)
    if statement.stance == "ended":
        # "I quit and joined Acme" must not end the new job. An appointment that moves keeps its name.
        is_replaced = (
            other.stance == "holds" and is_later and other.confidence > INFERRED and other.predicate != "event"
        )
        return is_replaced and not statement.corrects and _names(statement, other)
    if other.stance == "holds":
        # "My dog" says less than "my dog is called Rex".
        return _is_unnamed(statement) and other.qualifier == statement.qualifier and not _is_unnamed(other)
    return statement.stance == "holds" and is_later and statement.end is None and _names(other, statement)


def _is_unnamed(statement: Statement) -> bool:
    return statement.stance == "holds" and "'s " in (statement.referent or "")


def _names(retraction: Statement, statement: Statement) -> bool:
    if not retraction.object:
        return retraction.qualifier in (None, statement.qualifier)
    return set(terms(retraction.object)) <= set(terms(statement.object))
