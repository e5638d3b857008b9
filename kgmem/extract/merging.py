"""Joins what the reader and the rules found in one message, and keeps what is likely enough.

The rules know more of a fact's details, and the reader knows better whether there is a fact at all.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import exp, log

import numpy as np

from kgmem.catalogue import Catalogue
from kgmem.embed.protocol import Matrix
from kgmem.extract.reader.scheme import PREDICATES
from kgmem.extract.reader.statements import Candidate
from kgmem.extract.reader.tagger import GROUPS
from kgmem.extract.reader.windows import rough_tokens
from kgmem.lang.keys import terms
from kgmem.lang.segments import HAN, fold_case, overlap
from kgmem.model import FIRM, PROPERTY, TEAM, Statement
from kgmem.resolve.links import INSTRUCTIONS

LIKELY = FIRM
"""A reading with less confidence is left to its message."""
SURE = 0.7
"""What a model alone needs for a safety fact, a firm home or job, or an ending against a rule or in other words."""
VERY_SURE = 0.9
"""What it needs to end a safety fact, or to overrule a rule with an ending of the same predicate."""
HEDGED = 0.45
_SHORT_TOKENS, _TERSE_TOKENS = 20, 32
_WORD = re.compile(rf"[{HAN}\u3041-\u30ff]|[^\W{HAN}\u3041-\u30ff]+")
_IN_FREE_WORDS = ("did", "todo", "plans", "goal", "event", "habit", "attribute", "mood")


def merged(
    text: str, read: list[Candidate], ruled: list[Statement], weigh: Callable[[Matrix], float], catalogue: Catalogue
) -> list[Statement]:
    """`weigh` gives the probability that a rule's statement is right, from `evidence`."""
    kept = list(_from_rules(text, read, ruled, weigh, catalogue))
    # The rules reword a style ("short answers"), so the reader's words for it would make a second fact.
    styled = [statement.span for statement in kept if (statement.predicate, statement.stance) == ("style", "holds")]
    # Of two likely readings of the same words, one that would end a home or a job gives way.
    order = sorted(
        read, key=lambda x: (catalogue[x.statement.predicate].category == "identity", -x.statement.confidence)
    )
    for statement, hedged, possible in order:
        if statement.predicate in INSTRUCTIONS and statement.stance == "holds" and statement.span in styled:
            styled.remove(statement.span)
            continue
        for each in _under_each_predicate(statement, possible, catalogue):
            nearby = (other for other in kept if overlap(other.span, each.span))
            if _is_likely(each, catalogue) and not any(_displaces(x, each, text, catalogue) for x in nearby):
                # A doubtful home or job stands where there is none, and only contests a firm one.
                is_doubtful = each.confidence < SURE and catalogue[each.predicate].category == "identity"
                kept.append(replace(each, confidence=HEDGED) if hedged or is_doubtful else each)
    return kept


def evidence(ruled: Statement, read: list[Statement], text: str, catalogue: Catalogue) -> Matrix:
    """What bears on whether a rule's statement is right. All of it may count differently in a short message."""
    nearby = [other for other in read if overlap(other.span, ruled.span)]
    same_words = [other for other in read if _have_one_value(other, ruled)]
    holding = [other for other in same_words if other.stance == "holds"]
    groups = (
        [other for other in holding if _agree(other, ruled)],
        [other for other in holding if not are_alike(other.predicate, ruled.predicate)],
        [other for other in holding if are_alike(other.predicate, ruled.predicate) and not _agree(other, ruled)],
        [other for other in same_words if other.stance != "holds" and ruled.end is None],
        [other for other in nearby if other not in same_words],
    )
    values = [
        *(max((other.confidence for other in group), default=0.0) for group in groups),
        bool(groups[0]),
        bool(same_words),
        ruled.predicate in _IN_FREE_WORDS,
        ruled.predicate in PREDICATES,
        catalogue[ruled.predicate].category == "family",
        any((ruled.start, ruled.end, ruled.due, ruled.recurrence)),
        bool(ruled.context),
        ruled.confidence,
        log(rough_tokens(text[slice(*ruled.span)]) + 1) / 2,
        1,
    ]
    return np.outer([1, exp(-((rough_tokens(text) / _SHORT_TOKENS) ** 2))], values).astype(np.float32).ravel()


def are_alike(predicate: str, other: str) -> bool:
    return GROUPS.get(predicate, predicate) == GROUPS.get(other, other)


def share_words(one: str, other: str) -> bool:
    """Whether they share half the words of the shorter. In a script without spaces, a character is a word."""
    ours, theirs = set(_WORD.findall(fold_case(one))), set(_WORD.findall(fold_case(other)))
    return bool(ours) == bool(theirs) and 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _from_rules(
    text: str, read: list[Candidate], ruled: list[Statement], weigh: Callable[[Matrix], float], catalogue: Catalogue
) -> Iterator[Statement]:
    for statement in ruled:
        # An ending does nothing unless it names a fact that holds, amounts are exact, and the reader knows no predicate
        # that a user has registered.
        is_registered = statement.predicate in catalogue and statement.predicate not in PREDICATES
        if statement.stance != "holds" or statement.amount is not None or statement.corrects or is_registered:
            yield statement
            continue
        confidence = round(weigh(evidence(statement, [each.statement for each in read], text, catalogue)), 2)
        if statement.predicate not in PREDICATES and rough_tokens(text) <= _TERSE_TOKENS:
            # The reader cannot vouch for a clause's own verb, which is no predicate of its own.
            confidence = max(confidence, statement.confidence)
        alike = [each for each in read if _have_one_value(each.statement, statement)]
        # The rules give the dates of what the reader only knows to be over.
        same = [x for x in alike if _agree(x.statement, statement) and (x.statement.stance == "holds" or statement.end)]
        agreeing = max((each.statement.confidence for each in same), default=0.0)
        surer = (each.statement for each in alike if each.statement.confidence > agreeing)
        if confidence >= LIKELY and not any(_overrules(each, statement, catalogue) for each in surer):
            hedged = statement.hedged or (bool(same) and all(each.hedged for each in same))
            minor = bool(same) and all(each.statement.minor for each in same)
            yield replace(
                statement, confidence=min(statement.confidence, HEDGED) if hedged else confidence, minor=minor
            )


def _under_each_predicate(statement: Statement, possible: tuple[str, ...], catalogue: Catalogue) -> list[Statement]:
    """A named ending goes to each: only the memory knows whether the firm that closed was an employer or a service."""
    if statement.stance != "ended" or not statement.object:
        return [statement]
    others = (name for name in possible if name not in (statement.predicate, PROPERTY) and not catalogue[name].safety)
    return [statement, *(replace(statement, predicate=name, qualifier=None, referent=None) for name in others)]


def _overrules(read: Statement, ruled: Statement, catalogue: Catalogue) -> bool:
    """Whether the reader found in the same words what the rules are apt to miss."""
    is_alike = are_alike(read.predicate, ruled.predicate)
    if read.stance == "ended":
        is_undated = ruled.end is None and ruled.predicate in PREDICATES
        return is_undated and read.confidence >= (VERY_SURE if is_alike else SURE)
    if catalogue[ruled.predicate].category == "identity" and catalogue[read.predicate].category == "possession":
        # A tool or a thing taken for a home would end the true one, so a doubt is enough.
        return True
    # Where the rules took their subject from an earlier turn, they guessed whom a pronoun means.
    is_anothers = bool(ruled.context) and is_alike and not _agree(read, ruled) and read.subject != TEAM
    # A known predicate beats a clause's own verb, unless a mistake would end a home or a job.
    is_plainer = ruled.predicate not in PREDICATES and catalogue[read.predicate].category != "identity"
    return read.confidence >= LIKELY and (is_anothers or is_plainer or read.predicate == PROPERTY)


def _have_one_value(read: Statement, ruled: Statement) -> bool:
    """Whether both are from one sentence, and have the same words as their object."""
    # The rules reword these: "72" for "seventy two".
    is_reworded = read.predicate == ruled.predicate and ruled.predicate in ("age", "birthday", "diet", "style")
    is_reversed = read.predicate == PROPERTY and (read.subject, read.object) == (ruled.object, ruled.subject)
    return overlap(read.span, ruled.span) and (is_reworded or is_reversed or share_words(read.object, ruled.object))


def _agree(one: Statement, other: Statement) -> bool:
    return are_alike(one.predicate, other.predicate) and fold_case(one.subject) == fold_case(other.subject)


def _is_likely(statement: Statement, catalogue: Catalogue) -> bool:
    predicate = catalogue[statement.predicate]
    if predicate.safety:
        return statement.confidence >= (SURE if statement.stance == "holds" else VERY_SURE) and not statement.minor
    return statement.confidence >= LIKELY


def _displaces(kept: Statement, new: Statement, text: str, catalogue: Catalogue) -> bool:
    """Whether a statement from the same sentence has the new one's words, its amount or its slot already."""
    if kept.stance == new.stance == "ended":
        # The shorter name may be the one that the fact has: "Spotify", not "Spotify subscription".
        is_shorter = bool(new.object) and new.object != kept.object and new.object in kept.object
        if kept.predicate != new.predicate or is_shorter:
            return False
    shorter, longer = sorted((fold_case(kept.object), fold_case(new.object)), key=len)
    ours, theirs = set(terms(shorter)), set(terms(longer))
    is_within = shorter == longer or (bool(shorter) and (shorter in longer or (bool(ours) and ours <= theirs)))
    # Words that the sentence has twice can make two facts: "I like cats, but am allergic to cats".
    is_said_once = fold_case(text[slice(*new.span)]).count(shorter) <= 1
    if is_within and (_agree(kept, new) or (kept.stance == "holds" and is_said_once)):
        return True
    if not (kept.stance == new.stance == "holds" and _agree(kept, new)):
        return False
    is_single = catalogue[new.predicate].cardinality == "single" and not new.coexists
    return kept.amount is not None or (is_single and new.qualifier in (None, kept.qualifier))
