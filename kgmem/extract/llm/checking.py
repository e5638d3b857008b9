"""Turns a proposal into a statement, if the message bears it out."""

import re
from dataclasses import replace
from decimal import Decimal

from kgmem.catalogue import Catalogue, Predicate
from kgmem.extract.llm.dating import dated
from kgmem.extract.llm.evidence import gives_amount, locate, says, sentences_around
from kgmem.extract.llm.prompt import Dialogue
from kgmem.extract.llm.reply import Proposal
from kgmem.extract.protocol import Turn
from kgmem.lang.keys import terms
from kgmem.lang.segments import Span, fold_case
from kgmem.model import PROPERTY, TEAM, USER, Episode, Statement
from kgmem.resources import lexicon

_FIRM, _HEDGED = 0.85, 0.45
_VERB = re.compile(r"[a-z]{2,20}(_[a-z]{1,20}){0,3}")
_ROLE = re.compile(r"[a-z][a-z -]{0,30}('s [a-z][a-z -]{0,30})?")
_MINE = re.compile(r"(?:my|our|(?:the )?(?:user|speaker|i)'s) (.+)")


def checked(proposal: Proposal, dialogue: Dialogue, catalogue: Catalogue) -> tuple[Turn, Statement] | None:
    """The statement and its turn, unless the quote, the subject or the object is not in the chat."""
    quoted, predicate = _quoted(proposal, dialogue), _predicate(proposal.predicate, catalogue)
    if quoted is None or predicate is None or (predicate.name == PROPERTY and not proposal.qualifier):
        return None
    turn, span = quoted
    start, end = sentences_around(span, turn.episode.text)
    # A pronoun may look back to an earlier sentence of the same message.
    said, sentence = turn.episode.text[:end], turn.episode.text[start:end]
    numbered = {dialogue.episodes[n].id for n in proposal.context if n in dialogue.episodes}
    cited = [episode for episode in turn.earlier if episode.id in numbered]
    subject = _subject(proposal.subject, said, turn)
    if subject is None or not _bears_out_object(proposal, predicate, [said, *(e.text for e in cited)]):
        return None
    needed = {*subject[1], *(episode.id for episode in (*cited, *_question_answered(proposal, sentence, turn)))}
    amount = _amount(proposal, predicate, sentence)
    statement = Statement(
        subject=subject[0],
        predicate=predicate.name,
        object=proposal.object,
        qualifier=_qualifier(proposal, predicate),
        stance=proposal.stance,
        corrects="corrects" in proposal.flags,
        coexists="coexists" in proposal.flags,
        amount=amount,
        unit=None if amount is None else _unit(proposal, predicate),
        confidence=_HEDGED if "hedged" in proposal.flags else _FIRM,
        span=span,
        context=tuple(episode.id for episode in turn.earlier if episode.id in needed),
    )
    if predicate.category == "family" and statement.object:
        statement = _with_referent(statement, unnamed="unnamed" in proposal.flags)
    timed = dated(statement, proposal, predicate, turn)
    return None if timed is None else (turn, timed)


def _quoted(proposal: Proposal, dialogue: Dialogue) -> tuple[Turn, Span] | None:
    """Models miscount, so a quote that only one message holds is that message's, whatever its number."""
    numbered = dialogue.passages.get(proposal.message or 0)
    for passages in ([numbered] if numbered else [], dialogue.passages.values()):
        found = [(passage, span) for passage in passages if (span := locate(proposal.quote, passage.text))]
        if len(found) == 1:
            passage, (start, end) = found[0]
            return passage.turn, (passage.start + start, passage.start + end)
    return None


def _predicate(name: str, catalogue: Catalogue) -> Predicate | None:
    plain = re.sub(r"[\s-]+", "_", name.lower()).replace("favourite", "favorite")
    verb, joint, rest = plain.partition("_")
    known = next((n for n in (name, plain, f"{verb}s{joint}{rest}") if n in catalogue), None)
    return catalogue[known or plain] if known or _VERB.fullmatch(plain) else None


def _subject(given: str, said: str, turn: Turn) -> tuple[str, list[str]] | None:
    """The subject, with the id of the earlier message that names it if this one does not."""
    speaker, folded, words = turn.episode.name or USER, fold_case(given), lexicon("llm")
    if folded in words["speaker_words"] or folded == fold_case(speaker):
        return speaker, []
    if folded in words["team_words"]:
        return TEAM, []
    if mine := _MINE.fullmatch(folded):
        # A role is in English whatever the message's language, so it cannot be looked up there.
        return (f"{speaker}'s {mine[1]}", []) if _ROLE.fullmatch(mine[1]) else None
    if folded in words["nobody_words"] or not (terms(given) or folded == "will"):
        return None
    owner, possessive, role = given.replace("’", "'").partition("'s ")
    if possessive and _ROLE.fullmatch(role):
        found = _subject(owner, said, turn)
        return found and (f"{found[0]}'s {role}", found[1])
    if says(said, given, exactly=True):
        return given, []
    naming = (e for e in reversed(turn.earlier) if says(f"{e.name or ''} {e.text}", given, exactly=True))
    return next(((given, [episode.id]) for episode in naming), None)


def _bears_out_object(proposal: Proposal, predicate: Predicate, texts: list[str]) -> bool:
    if not proposal.object:
        return proposal.stance == "ended"
    # Half a name, an allergen, a value or a rule is another one.
    exactly = predicate.named or predicate.safety or predicate.name in (PROPERTY, "rule")
    return says("\n".join(texts), proposal.object, exactly=exactly)


def _question_answered(proposal: Proposal, sentence: str, turn: Turn) -> tuple[Episode, ...]:
    """A bare "Porto" rests on the turn before it, whether or not the model says so."""
    return turn.earlier[-1:] if proposal.object and locate(sentence, proposal.object) else ()


def _qualifier(proposal: Proposal, predicate: Predicate) -> str | None:
    # A qualifier divides a single-valued slot, so a stray one would let two homes stand at once.
    divides = predicate.cardinality == "single" and predicate.category not in ("family", "preference", "property")
    return None if divides or proposal.qualifier is None else proposal.qualifier.lower()


def _amount(proposal: Proposal, predicate: Predicate, sentence: str) -> Decimal | None:
    amount, is_in_object = proposal.amount, predicate.name in ("age", PROPERTY, "rule")
    return None if amount is None or is_in_object or not gives_amount(sentence, amount) else amount


def _unit(proposal: Proposal, predicate: Predicate) -> str | None:
    unit = proposal.unit
    return unit.upper() if unit and len(unit) == 3 and predicate.category == "spending" else unit


def _with_referent(statement: Statement, *, unnamed: bool) -> Statement:
    """Says whom a relative or a pet stands for, in the form that the rule extractor gives."""
    role = statement.qualifier
    if role is None:
        return statement
    if unnamed or terms(statement.object) == terms(role):
        return replace(statement, referent=f"{statement.subject}'s {role}")
    if statement.predicate != "has_pet":
        return statement
    name = re.sub(rf"(?i)^{re.escape(role)} (?:named |called )?", "", statement.object)
    return replace(statement, object=f"{role} {name}", referent=name)
