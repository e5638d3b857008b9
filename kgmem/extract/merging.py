"""Joins what the reader and the rules found in one message, and keeps what is likely enough.

The rules know more of a fact's details, and the reader knows better whether there is a fact at all.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import log

import numpy as np

from kgmem.catalogue import Catalogue
from kgmem.embed.protocol import Matrix
from kgmem.extract.reader.scheme import PREDICATES
from kgmem.extract.reader.statements import Candidate
from kgmem.extract.reader.tagger import ALIKE
from kgmem.extract.reader.windows import rough_tokens
from kgmem.lang.keys import terms
from kgmem.lang.segments import HAN, fold_case, overlap
from kgmem.model import Statement

LIKELY = 0.65
"""A reading with less confidence is left to its message."""
_SURE = 0.7
"""What the reader alone needs to make a safety fact, an ending, or a fact of identity such as a home."""
_VERY_SURE = 0.9
"""And to end a safety fact."""
_HEDGED = 0.45
# In tokens. The rules are seldom wrong on a message this short, and the reader often mistakes its predicate.
_SHORT = 16
_WORD = re.compile(rf"[{HAN}\u3041-\u30ff]|[^\W{HAN}\u3041-\u30ff]+")
_GROUPS = {predicate: group[0] for group in ALIKE for predicate in group}
_IN_FREE_WORDS = ("did", "todo", "plans", "goal", "event", "habit", "attribute", "mood")


def merged(
    text: str, read: list[Candidate], ruled: list[Statement], weigh: Callable[[Matrix], float], catalogue: Catalogue
) -> list[Statement]:
    """`weigh` gives the probability that a rule's statement is right, from `evidence`."""
    kept = list(_from_rules(text, read, ruled, weigh, catalogue))
    for statement, hedged in sorted(read, key=lambda each: -each.statement.confidence):
        nearby = (other for other in kept if overlap(other.span, statement.span))
        if _is_likely(statement, catalogue) and not any(_displaces(x, statement, text, catalogue) for x in nearby):
            kept.append(replace(statement, confidence=_HEDGED) if hedged else statement)
    return kept


def evidence(ruled: Statement, read: list[Statement], text: str) -> Matrix:
    """What bears on whether a rule's statement is right."""
    same_words = [other for other in read if _have_one_value(other, ruled)]
    agreeing = max((x.confidence for x in same_words if x.stance == "holds" and _agree(x, ruled)), default=0.0)
    differing = max((x.confidence for x in same_words if x.stance != "holds" or not _agree(x, ruled)), default=0.0)
    size = log(rough_tokens(text) + 1)
    values = [agreeing > 0, agreeing, differing, ruled.predicate in _IN_FREE_WORDS, ruled.confidence, size]
    return np.array(values, dtype=np.float32)


def are_alike(predicate: str, other: str) -> bool:
    return _GROUPS.get(predicate, predicate) == _GROUPS.get(other, other)


def share_words(one: str, other: str) -> bool:
    """Whether they share half the words of the shorter. In a script without spaces, a character is a word."""
    ours, theirs = set(_WORD.findall(fold_case(one))), set(_WORD.findall(fold_case(other)))
    return bool(ours) == bool(theirs) and 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _from_rules(
    text: str, read: list[Candidate], ruled: list[Statement], weigh: Callable[[Matrix], float], catalogue: Catalogue
) -> Iterator[Statement]:
    for statement in ruled:
        # An ending does nothing unless it names a fact that holds, and amounts are exact.
        if statement.stance != "holds" or statement.amount is not None or statement.corrects:
            yield statement
            continue
        alike = [each for each in read if _have_one_value(each.statement, statement)]
        same = [each for each in alike if _agree(each.statement, statement)]
        confidence = round(weigh(evidence(statement, [each.statement for each in alike], text)), 2)
        if _is_short(statement, text) and _is_unopposed(statement, [each.statement for each in alike], catalogue):
            confidence = max(confidence, statement.confidence, LIKELY)
        if confidence >= LIKELY:
            hedged = statement.hedged or (bool(same) and all(each.hedged for each in same))
            minor = bool(same) and all(each.statement.minor for each in same)
            yield replace(
                statement, confidence=min(statement.confidence, _HEDGED) if hedged else confidence, minor=minor
            )


def _is_short(ruled: Statement, text: str) -> bool:
    """The message may be twice as long if the statement has dates, or its own sentence is very short."""
    is_plain = ruled.start is not None or ruled.end is not None or rough_tokens(text[slice(*ruled.span)]) <= _SHORT / 3
    return rough_tokens(text) <= _SHORT * (1 + is_plain)


def _is_unopposed(ruled: Statement, same_words: list[Statement], catalogue: Catalogue) -> bool:
    """Whether the reader sees a fact in those words too, and is not sure of quite another one."""
    best = max(same_words, key=lambda statement: statement.confidence, default=None)
    if best is None or best.confidence < LIKELY:
        # "My son" implies a son, which the reader is not taught to mark.
        is_implied = ruled.predicate in ("child", "spouse", "partner", "sibling")
        return best is not None or is_implied or ruled.predicate not in PREDICATES
    if ruled.predicate not in PREDICATES:
        # The clause's own verb gives way to a known predicate, unless a user has registered it.
        return ruled.predicate in catalogue
    if best.stance != "holds":
        # The rules give the dates of what the reader only knows to be over.
        return best.predicate != ruled.predicate or ruled.end is not None
    is_core = catalogue[ruled.predicate].category == "identity"
    return not (is_core and catalogue[best.predicate].category in ("possession", "family"))


def _have_one_value(read: Statement, ruled: Statement) -> bool:
    # The rules reword these: "72" for "seventy two".
    is_reworded = read.predicate == ruled.predicate and ruled.predicate in ("age", "birthday", "diet", "style")
    return is_reworded or share_words(read.object, ruled.object)


def _agree(one: Statement, other: Statement) -> bool:
    return are_alike(one.predicate, other.predicate) and fold_case(one.subject) == fold_case(other.subject)


def _is_likely(statement: Statement, catalogue: Catalogue) -> bool:
    predicate = catalogue[statement.predicate]
    if predicate.safety:
        return statement.confidence >= (_SURE if statement.stance == "holds" else _VERY_SURE) and not statement.minor
    may_end_a_fact = statement.stance != "holds" or predicate.category == "identity"
    return statement.confidence >= (_SURE if may_end_a_fact else LIKELY)


def _displaces(kept: Statement, new: Statement, text: str, catalogue: Catalogue) -> bool:
    """Whether a statement from the same sentence has the new one's words, its amount or its slot already."""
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
