"""Puts the last touches to statements, so that later ones about the same thing will meet them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kgmem.extract.english.clauses import Clause
from kgmem.extract.english.discourse import Discourse
from kgmem.extract.english.people import Tie
from kgmem.extract.english.vocabulary import cue, expression
from kgmem.extract.english.words import base_form, lower_at
from kgmem.lang.keys import terms
from kgmem.model import Statement
from kgmem.resources import lexicon

_TASTES = ("likes", "dislikes", "favorite")
_INTENTIONS = ("todo", "plans", "goal", "event")


def tied(statement: Statement, tie: Tie) -> Statement:
    """The statement as one about a relative, friend or pet."""
    is_pet = tie.role.predicate == "has_pet"
    names_it = statement.stance != "ended"
    # "My cat died" is of one cat, which the resolver finds only if there is just one.
    is_one_pet = is_pet and not tie.name and not tie.said.endswith("s")
    return replace(
        statement,
        subject=tie.owner,
        predicate=tie.role.predicate,
        object=tie.object if names_it else tie.name or "",
        qualifier=tie.role.name or None,
        referent=tie.referent if tie.which or is_one_pet or (names_it and (is_pet or not tie.name)) else None,
    )


def is_worth_knowing(tie: Tie) -> bool:
    """Everyone has some friend or colleague, so only a named one is news."""
    return bool(tie.name) or not (tie.role.predicate in ("friend", "colleague", "knows") or tie.said == "girlfriends")


def is_informative(statement: Statement) -> bool:
    """Whether it is more than the guess that a deed may have ticked off a to-do."""
    return statement.stance != "ended" or statement.predicate not in _INTENTIONS


def is_loose(statement: Statement) -> bool:
    """Whether it only repeats its clause's words."""
    return statement.stance == "holds" and statement.predicate in ("did", "habit", "plans", "goal", "todo")


def worded(statement: Statement, clause: Clause, sentence: str, discourse: Discourse) -> Iterator[Statement]:
    if statement.predicate == "VERB":
        yield replace(statement, predicate=_own_verb(clause))
    elif statement.predicate == "name" and statement.subject != discourse.speaker:
        return  # A relative's name is the object of the tie, and anyone else already goes by theirs.
    elif statement.predicate == "mood" and statement.stance == "past":
        return  # Everyone was nervous once.
    elif statement.predicate in _TASTES:
        yield from _taste(statement, sentence, discourse.turn.episode.text)
    elif statement.predicate in _INTENTIONS and statement.stance != "holds":
        # One word would name every task that has it.
        if len(terms(statement.object)) > 1 or statement.object.istitle() or clause.says("calls_off"):
            yield statement
    else:
        yield statement


def _own_verb(clause: Clause) -> str:
    """The clause's verb in the third person, with its particle or preposition: `volunteers_at`."""
    verb = base_form(clause.predicate[0])
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        verb = f"{verb[:-1]}ie"
    verb += "es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else "s"
    link = lower_at(clause.predicate, 1)
    return f"{verb}_{link}" if link and clause.predicate[1].among("preposition") else verb


def _taste(statement: Statement, sentence: str, message: str) -> Iterator[Statement]:
    data = lexicon("english/tastes")
    if statement.predicate == "favorite":
        said = (statement.qualifier or "").lower()
        yield replace(statement, qualifier=data["categories"].get(said, said) or None)
        return
    if statement.stance == "holds":
        # The items of a list seldom share a domain.
        texts = [statement.object] + ([] if statement.coexists and "," in sentence else [sentence, message[:500]])
        domains = (name for text in texts for name, said in data["domains"].items() if expression(said).search(text))
        yield replace(statement, qualifier=next(domains, None))
        return
    yield statement
    # "Used to love space films" must also end a liking for "movies about space".
    gist = " ".join(cue("medium_wording").sub(" ", statement.object).split())
    retraction = replace(statement, stance="ended", object=gist if terms(gist) else statement.object)
    if retraction != statement:
        yield retraction
    if decade := re.fullmatch(r"(?:the )?(19)?'?([3-9]0s)", gist):
        yield replace(retraction, object=decade[2] if decade[1] else f"19{decade[2]}")
    if statement.predicate == "likes":
        yield replace(retraction, predicate="favorite")
