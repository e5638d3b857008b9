"""Sums of money and counts of steps: what was spent or done, and the budgets and targets set for them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from kgmem.extract.english.clauses import Analysis, Clause
from kgmem.extract.english.discourse import Discourse
from kgmem.extract.english.phrases import Phrase, noun_phrase
from kgmem.extract.english.vocabulary import cue, expression
from kgmem.extract.english.words import Words, lower_at, written
from kgmem.lang.english import LANGUAGE as ENGLISH
from kgmem.lang.english.times.words import NUMBER_WORD, number
from kgmem.model import Statement
from kgmem.resources import lexicon

_NUMBER = rf"(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,12}})(?:\.\d{{1,3}})?|{NUMBER_WORD}"
_AMOUNT = re.compile(
    rf"(?<![\w.,])(?P<sign>[$€£¥₹])?(?P<number>{_NUMBER})(?P<scale>k\b| thousand| hundred| million)?"
    r"(?: ?(?P<unit>[$€£]|[a-z]+\b))?",
    re.IGNORECASE,
)
_SCALES = {"k": 1000, "thousand": 1000, "hundred": 100, "million": 1_000_000}
_FEWEST_STEPS = 100


class Amount(NamedTuple):
    value: Decimal
    unit: str
    start: int
    """The position of its first word."""
    end: int
    rate: str | None
    """The recurrence rule of "a week" or "daily"."""

    @property
    def is_money(self) -> bool:
        return self.unit.isupper()


def measured(analysis: Analysis, discourse: Discourse, subjects: dict[int, str]) -> Iterator[tuple[Clause, Statement]]:
    """A statement for each amount that has one. `subjects` are the people by the start of their clauses."""
    for amount in _amounts(analysis):
        clause = analysis.clause_at(amount.start)
        if clause.force in ("none", "denied", "former") or clause.verb.mode in ("used_to", "unreal"):
            continue
        base = Statement(
            subject=subjects.get(clause.start, discourse.speaker),
            predicate="",
            object="",
            amount=amount.value,
            unit=amount.unit,
        )
        before, after = lower_at(analysis.words, amount.start - 1), lower_at(analysis.words, amount.end)
        if before == "by" or after in ("more", "less", "extra", "cheaper"):
            continue  # A difference: "up by $20", "$20 more".
        if _is_target(amount, clause, analysis):
            found = _goal(base, amount, analysis, discourse)
        elif amount.rate or clause.verb.negated or clause.verb.mode != "plain":
            continue
        elif amount.is_money:
            found = _purchase(base, amount, clause, analysis, discourse, clause.start in subjects)
        else:
            found = _exercise(base, clause, clause.start in subjects)
        if found and found.predicate != "goal":
            time = clause.time("past")
            if time and time.relation == "at" and time.start <= discourse.turn.now:
                found = replace(found, start=time.start, precision=time.precision)
            found = replace(found, coexists=clause.says("another"))
        if found:
            yield clause, found


@cache
def _units() -> dict[str, str]:
    return {word: unit for unit, words in ENGLISH.units("words").items() for word in words}


def _amounts(analysis: Analysis) -> Iterator[Amount]:
    data, units = lexicon("english/amounts"), _units()
    for match in _AMOUNT.finditer(analysis.text):
        named = units.get((match["unit"] or "").lower())
        unit = (named if named and named.isupper() else units.get(match["sign"])) or named
        end = match.end() if unit == named else match.end("scale" if match["scale"] else "number")
        inside = [at for at, word in enumerate(analysis.words) if match.start() <= word.offset < end]
        if not unit or not inside:
            continue
        digits = match["number"].replace(",", "")
        value = Decimal(digits if digits[0].isdigit() else int(number(digits)))
        value *= _SCALES.get((match["scale"] or "").strip().lower(), 1)
        clause = analysis.clause_at(inside[0])
        # In "I spent $4 on my daily coffee" the rate is not the amount's.
        is_report = clause.verb.tense != "present" and clause.verb.mode == "plain" and not clause.says("sets_target")
        scope = " ".join(analysis.text[end:].split()[:2]) if is_report else clause.text
        rate = next((rule for rule, said in data["rates"].items() if expression(said).search(scope)), None)
        if unit != "steps" or value >= _FEWEST_STEPS:
            yield Amount(value, unit, inside[0], inside[-1] + 1, rate)


def _is_target(amount: Amount, clause: Clause, analysis: Analysis) -> bool:
    after = lower_at(analysis.words, amount.end)
    if clause.verb.tense != "present" and clause.verb.mode == "plain":
        # "I set a goal of 8,000 steps" names one; "I walked 9,000 steps, past my daily goal" does not.
        return clause.says("sets_target")
    is_aimed = clause.verb.mode in ("wished", "intended", "needed") and not clause.says("owed")
    is_aimed = is_aimed or bool(cue("aim").search(analysis.text))
    if amount.is_money and not amount.rate:
        return after == "budget" or bool(cue("own_budget").search(clause.text))
    return is_aimed and bool(amount.rate or clause.says("target"))


def _goal(base: Statement, amount: Amount, analysis: Analysis, discourse: Discourse) -> Statement | None:
    goal = replace(base, predicate="goal", recurrence=amount.rate, qualifier="at least")
    clause = analysis.clause_at(amount.start)
    if not amount.is_money:
        return replace(goal, object=amount.unit if amount.unit == "steps" else _activity(clause) or amount.unit)
    if cue("saving").search(written(analysis.words[clause.start : amount.start])):
        return replace(goal, object="savings")
    named = cue("budget_name").search(analysis.text)
    item = _paid_for(analysis.words, amount.end)
    texts = (item.text if item else "", clause.text, analysis.text, discourse.turn.episode.text[:500])
    name = _category(texts[0]) or texts[0] or next(filter(None, map(_category, texts)), named[1] if named else "")
    return replace(goal, object=f"{name} budget".strip(), qualifier="at most")


def _purchase(
    base: Statement, amount: Amount, clause: Clause, analysis: Analysis, discourse: Discourse, by_person: bool
) -> Statement | None:
    words = analysis.words
    lead = written(words[max(0, amount.start - 4) : amount.start])
    is_paid = by_person and clause.verb.tense != "present" and clause.predicate[0].kind_of("paying")
    item = None
    if is_paid or cue("paid_after").match(written(words[amount.end : amount.end + 3])):
        item = _paid_for(words, amount.end)
    if item is None and (is_paid or cue("price_lead").search(lead) or not lead):
        item = _bought(words[: amount.start]) or _priced(words, amount, clause)
    if item is None and lower_at(words, amount.start - 1) in ("a", "an", "my", "that", "this", "another"):
        item = _described(words, amount)
    if item is None and clause.subject is None:
        item = _paid_for(words, amount.end) if amount.start <= clause.start + 1 else None
    if clause.says("not_spending"):
        return None
    if item:
        between = written(word for word in words[: amount.start] if word.index > item.head.index)
        category = next(filter(None, map(_category, (item.text, clause.text, between))), None)
        return replace(base, predicate="spent", object=item.text, qualifier=category)
    # Failing syntax, a price beside an everyday purchase in the speaker's own story is what it cost.
    if is_paid or (cue("own").search(analysis.text) and not clause.says("unspent")):
        texts = (clause.text, analysis.text, discourse.turn.episode.text[:500] if is_paid else "")
        if category := next(filter(None, map(_category, texts)), None):
            return replace(base, predicate="spent", object=category, qualifier=category)
    return None


def _paid_for(words: Words, position: int) -> Phrase | None:
    """The phrase after the next "on" or "for"."""
    for at in range(position, min(position + 7, len(words))):
        if words[at].is_punctuation or words[at].among("clause_link"):
            break
        if words[at].lower in ("on", "for", "buying") and (found := noun_phrase(words, at + 1)):
            return None if found[0].is_pronoun else found[0]
    return None


def _bought(words: Words) -> Phrase | None:
    """The object of the last verb of buying."""
    for at in range(len(words) - 2, -1, -1):
        word = words[at]
        if word.kind_of("buying") and (word.tag in ("VBD", "VBN") or word.lower.endswith(("ed", "ing"))):
            start = at + 1
            while lower_at(words, start) in ("up", "out", "for", "to", "myself", "me", "us", "in"):
                start += 1
            found = noun_phrase(words, start)
            is_goods = found and (not word.kind_of("light_verb") or not found[0].head.kind_of("not_goods"))
            if found and is_goods and not found[0].is_pronoun and not found[0].head.kind_of("vague"):
                return found[0]
    return None


def _priced(words: Words, amount: Amount, clause: Clause) -> Phrase | None:
    """What the sentence gives the price of: "lunch was $12", "the repair cost me $90"."""
    if clause.verb.tense == "present" and clause.subject is not None:
        return None
    if clause.subject is not None and clause.says("cost_me"):
        found = noun_phrase(words, clause.subject)
        if found and not found[0].is_pronoun:
            return found[0]
    last = next((at for at in range(amount.start - 1, -1, -1) if _category(words[at].lower)), None)
    return None if last is None else Phrase("", words[last : last + 1])


def _described(words: Words, amount: Amount) -> Phrase | None:
    """The thing in "grabbed a $4 coffee"."""
    found = noun_phrase(words, amount.end)
    is_bought = any(word.kind_of("buying") for word in words[max(0, amount.start - 4) : amount.start])
    if found and not found[0].head.kind_of("not_goods") and (is_bought or _category(found[0].text)):
        return found[0]
    return None


def _category(text: str) -> str | None:
    categories = lexicon("english/amounts")["categories"]
    return next((name for name, said in categories.items() if expression(rf"\b(?:{said})\b").search(text)), None)


def _activity(clause: Clause) -> str | None:
    return next((word.lower for word in clause.predicate if word.kind_of("moving")), None)


def _exercise(base: Statement, clause: Clause, by_person: bool) -> Statement | None:
    if base.unit == "steps":
        is_report = by_person or clause.subject is None or clause.says("step_report")
        is_habit = clause.says("habitual") and clause.verb.tense == "present"
        return replace(base, predicate="did", object="walked") if is_report and not is_habit else None
    activity = _activity(clause) if by_person and clause.verb.tense != "present" else None
    return replace(base, predicate="did", object=activity) if activity else None
