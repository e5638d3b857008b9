"""What a clause's tense, negation and time make of a rule that matches it."""

from dataclasses import dataclass, replace
from datetime import datetime

from kgmem.extract.english.clauses import Clause
from kgmem.extract.english.rules import FREE_KINDS, Rule
from kgmem.model import Statement

HEDGED = 0.45
INFERRED = 0.75
"""At most this sure is what a message takes for granted ("my asthma") or only suggests."""
_HOLDS = Statement(subject="", predicate="", object="")
_ENDED = replace(_HOLDS, stance="ended")
_PAST = replace(_HOLDS, stance="past")


@dataclass(frozen=True, slots=True)
class Reading:
    template: Statement
    """A statement that lacks only its triple."""
    opposite: bool = False
    """It is the rule's opposite that holds: "I don't like"."""


def reading(rule: Rule, clause: Clause, now: datetime) -> Reading | None:
    """None if the clause neither asserts nor retracts what the rule describes."""
    if clause.force == "none" and not rule.presupposed:
        return None
    if (rule.only_if and not clause.says(rule.only_if)) or (rule.unless and clause.says(rule.unless)):
        return None
    is_opposite = bool(rule.opposite) and rule.kind == "state" and _is_plain_denial(clause)
    template = _HOLDS if is_opposite else _template(rule, clause, now)
    if template and rule.time in ("due", "appointment", "recurrence") and template.stance == "holds":
        template = _with_due(template, rule, clause, now)
    if template is None:
        return None
    if rule.time == "called_off" and rule.kind == "denies":
        template = _on_its_day(template, clause, now)
    if clause.force == "denied" and template.stance == "holds":
        return Reading(replace(_ENDED, corrects=True))
    if clause.force == "former":
        return Reading(_PAST) if rule.kind == "state" and not clause.verb.negated else None
    is_hedged = (clause.force == "hedged" or clause.verb.hedged) and not rule.presupposed
    # "I also moved to Leeds" only adds to the news.
    coexists = rule.coexists or clause.says("in_addition") or (rule.kind == "state" and clause.says("also"))
    return Reading(
        replace(template, confidence=HEDGED if is_hedged else rule.confidence, coexists=coexists), is_opposite
    )


def _is_plain_denial(clause: Clause) -> bool:
    return clause.verb.negated and clause.verb.mode == "plain" and not clause.says("no_longer")


def _template(rule: Rule, clause: Clause, now: datetime) -> Statement | None:
    verb = clause.verb
    if rule.kind in FREE_KINDS:
        if verb.mode == "unreal" and not rule.presupposed:
            return None
        return _from_then(_HOLDS if rule.kind == "says" else _ENDED, clause, now, rule.time == "scheduled")
    if rule.kind in ("intended", "wished", "needed"):
        if verb.mode != rule.kind:
            return None
        return (_ENDED if clause.says("no_longer") else None) if verb.negated else _HOLDS
    if verb.mode == "intended":
        return _scheduled(rule, clause, now)
    if verb.mode in ("wished", "needed", "unreal"):
        return None
    if rule.kind == "undoes":
        has_resumed = verb.mode == "started" or (verb.mode == "plain" and verb.tense != "past")
        return _ENDED if has_resumed and not verb.negated else None
    return _state(rule, clause, now) if rule.kind == "state" else _change(rule, clause, now)


def _scheduled(rule: Rule, clause: Clause, now: datetime) -> Statement | None:
    """Only a firm and dated change is a fact ahead of its time."""
    time = clause.time("future")
    if rule.time == "appointment" and not clause.verb.negated:
        return _HOLDS
    if rule.time != "scheduled" or clause.verb.negated or clause.verb.hedged or clause.force != "asserted":
        return None
    if time is None or time.start <= now or time.relation == "until" or clause.says("temporary"):
        return None
    return replace(_ENDED if rule.kind == "ends" else _HOLDS, start=time.start, precision=time.precision)


def _change(rule: Rule, clause: Clause, now: datetime) -> Statement | None:
    verb = clause.verb
    is_result = rule.kind == "ends" and "be" in clause.predicate[0].forms
    if verb.negated or verb.progressive or verb.mode in ("used_to", "stopped") or clause.says("almost"):
        return None
    if rule.kind == "done" and verb.mode != "plain":
        return None
    if verb.tense == "present" and not is_result and rule.time != "appointment":
        return None
    if rule.kind == "begins" and not rule.lasting and not clause.times and clause.says("long_ago"):
        return _PAST
    return _from_then(_ENDED if rule.kind == "ends" else _HOLDS, clause, now, True)


def _state(rule: Rule, clause: Clause, now: datetime) -> Statement | None:
    verb, time = clause.verb, clause.time("past")
    if verb.negated:
        is_general = verb.tense == "present" and time is None and not clause.says("restricted")
        has_lapsed = verb.tense == "perfect" and clause.says("lapsed")
        return _ENDED if verb.mode == "plain" and (is_general or has_lapsed or clause.says("no_longer")) else None
    if verb.mode == "used_to":
        return _PAST
    if verb.mode in ("started", "stopped"):
        if verb.tense == "present" and verb.mode == "stopped":
            return None
        return _from_then(_HOLDS if verb.mode == "started" else _ENDED, clause, now, True)
    if verb.tense == "past" and not rule.lasting:
        return _past_state(clause, now)
    is_experience = verb.tense == "perfect" and not verb.progressive and "be" not in clause.predicate[0].forms
    if is_experience and not rule.lasting and not clause.says("until_now"):
        return None
    if (until := clause.time("future")) and until.relation == "until" and until.end > now:
        return replace(_HOLDS, end=until.end)
    return _PAST if verb.tense == "past" and clause.says("long_ago") else _from_then(_HOLDS, clause, now, False)


def _past_state(clause: Clause, now: datetime) -> Statement | None:
    time = clause.time("past")
    if time is None or time.relation in ("for", "since") or time.recurrence:
        # "I played tennis" tells of one game, and ends nothing.
        is_stative = clause.predicate[0].kind_of("stative") and not clause.verb.progressive
        return _PAST if is_stative or clause.says("long_ago") else None
    if time.relation == "until":
        return replace(_ENDED, start=time.start, precision=time.precision)
    if time.precision not in ("year", "month") or time.end > now:
        return None
    return replace(_HOLDS, start=time.start, end=time.end, precision=time.precision)


def _from_then(template: Statement, clause: Clause, now: datetime, is_change: bool) -> Statement:
    """Adds when it began or ended. A state takes only "since" and "for"; a change takes a date."""
    time = clause.time("past")
    if time is None or time.recurrence or time.start > now:
        return template
    is_running = time.relation == "since" or (time.relation == "for" and (not is_change or clause.says("has_been")))
    if is_running and (clause.verb.tense != "present" or time.relation == "since" or clause.says("so_far")):
        return replace(template, start=time.start, precision=time.precision, ongoing=template.stance == "holds")
    # A change "today" or "this week" must come after what was said earlier in that period.
    if is_change and time.relation == "at" and (time.end <= now or template.stance == "holds"):
        is_current = time.end > now and time.precision != "day"
        return template if is_current else replace(template, start=time.start, precision=time.precision)
    return template


def _with_due(template: Statement, rule: Rule, clause: Clause, now: datetime) -> Statement | None:
    time = clause.time("future")
    if time and time.recurrence and rule.time == "recurrence":
        return replace(template, recurrence=time.recurrence)
    if rule.time == "recurrence":
        return None if clause.verb.progressive and clause.verb.tense == "present" else template
    if time is None or time.relation == "for" or time.end < now:
        return None if rule.time == "appointment" else template
    return replace(template, start=None, due=time.start, due_precision=time.precision, recurrence=time.recurrence)


def _on_its_day(template: Statement, clause: Clause, now: datetime) -> Statement:
    """The day in "Friday's lesson is cancelled" picks out one lesson, and is not when it ended."""
    time = clause.time("future")
    if time is None or time.recurrence or time.precision not in ("day", "exact") or time.start <= now:
        return template
    return replace(template, start=None, due=time.start, due_precision=time.precision)
