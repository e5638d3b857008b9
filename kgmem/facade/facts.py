"""Stating, retracting and reading facts."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Literal

from kgmem.engine import amend, queries
from kgmem.engine.conflicts import conflicts
from kgmem.engine.ingest import add_statements
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.facade.base import Part
from kgmem.limits import checked_id, checked_text
from kgmem.model import Added, Conflict, Fact, Precision, Statement
from kgmem.time.instants import When, is_bare_date, read_recurrence


class Facts(Part):
    def facts(
        self,
        *,
        user_id: str,
        subject: str | None = None,
        predicate: str | None = None,
        as_of: When | None = None,
        known_at: When | None = None,
    ) -> list[Fact]:
        """The facts that hold at `as_of` (now by default), by what the store had recorded at `known_at`."""
        found = self.history(user_id=user_id, subject=subject, predicate=predicate, as_of=as_of, known_at=known_at)
        return [fact for fact in found if fact.status == "current"]

    def history(
        self,
        *,
        user_id: str,
        subject: str | None = None,
        predicate: str | None = None,
        as_of: When | None = None,
        known_at: When | None = None,
    ) -> list[Fact]:
        """Every version, oldest first, with its status at `as_of`. One that never held has an empty interval."""
        subject, predicate = _optional(subject, "subject"), _optional(predicate, "predicate")
        return queries.versions(
            self._engine, user_id, subject=subject, predicate=predicate, as_of=as_of, known_at=known_at
        )

    def conflicts(self, *, user_id: str) -> list[Conflict]:
        """The hedged claims that stand against firm facts, each with a question to put to the user."""
        return conflicts(self._engine, user_id)

    def settle(self, conflict_id: str, *, user_id: str, keep: Literal["standing", "contested"]) -> Added:
        """Answers a conflict's question. Saying either side firmly, in a message or by `remember`, does too."""
        return amend.settle(self._engine, user_id, checked_id(conflict_id, "conflict_id"), keep)

    def correct(self, fact_id: str, object: str, *, user_id: str) -> Added:
        """Says that a fact's object was wrong all along, and gives the right one."""
        return amend.correct(self._engine, user_id, checked_id(fact_id, "fact_id"), checked_text(object, "object"))

    def remember(
        self,
        subject: str,
        predicate: str,
        object: str,
        *,
        user_id: str,
        at: When | None = None,
        until: When | None = None,
        qualifier: str | None = None,
        confidence: float = 1.0,
        coexists: bool = False,
        amount: Decimal | float | str | None = None,
        unit: str | None = None,
        due: When | None = None,
        recurrence: str | None = None,
    ) -> Added:
        """States a fact that holds from `at` (now by default) up to, but not including, `until`.

        A confidence below 0.6 is a hedge, which does not overturn a firm fact. With `coexists` the value stands
        beside the others of a single-valued predicate. `recurrence` is an RFC 5545 rule: "FREQ=WEEKLY;BYDAY=WE".
        """
        settings = self._engine.settings(user_id)
        start = settings.instant(at, "at")
        end = _optional_instant(settings, until, "until")
        if end is not None and end <= start:
            raise InputError(f"until ({end.isoformat()}) is not after at ({start.isoformat()}). Give an earlier at.")
        if isinstance(confidence, bool) or not isinstance(confidence, int | float) or not 0 < confidence <= 1:
            raise InputError("confidence must be a number above 0 and at most 1.")
        statement = Statement(
            subject=checked_text(subject, "subject"),
            predicate=checked_text(predicate, "predicate"),
            object=checked_text(object, "object"),
            qualifier=_optional(qualifier, "qualifier"),
            confidence=confidence,
            coexists=bool(coexists),
            end=end,
            amount=None if amount is None else _amount(amount),
            unit=_optional(unit, "unit"),
            due=_optional_instant(settings, due, "due"),
            due_precision=_precision(due),
            recurrence=None if recurrence is None else read_recurrence(checked_text(recurrence, "recurrence")),
        )
        return add_statements(self._engine, user_id, [_as_extracted(statement)], start)

    def retract(
        self,
        subject: str,
        predicate: str,
        object: str,
        *,
        user_id: str,
        at: When | None = None,
        qualifier: str | None = None,
    ) -> Added:
        """Says that a fact stops holding at `at` (now by default). Its history stays; `superseded` has what ended."""
        return self._retract(subject, predicate, object, user_id=user_id, at=at, qualifier=qualifier, must_end=False)

    def _retract(
        self,
        subject: str,
        predicate: str,
        object: str,
        *,
        user_id: str,
        at: When | None,
        qualifier: str | None,
        must_end: bool,
    ) -> Added:
        settings = self._engine.settings(user_id)
        statement = Statement(
            subject=checked_text(subject, "subject"),
            predicate=checked_text(predicate, "predicate"),
            object=checked_text(object, "object"),
            qualifier=_optional(qualifier, "qualifier"),
            stance="ended",
            confidence=1.0,
        )
        # Words that may not be stored are kept only to end a fact that already has them.
        must_end |= settings.forbids(self._engine.shared().catalogue[statement.predicate.strip()])
        return add_statements(self._engine, user_id, [statement], settings.instant(at, "at"), must_end=must_end)


def _as_extracted(statement: Statement) -> Statement:
    """Files "cat Pickle" under Pickle, as an extractor does, so that both speak of one pet."""
    kind, _, name = statement.object.strip().rpartition(" ")
    if statement.predicate != "has_pet" or not kind or kind.istitle() or name.islower():
        return statement
    return replace(statement, referent=name, qualifier=statement.qualifier or (kind if kind.isascii() else None))


def _optional(value: str | None, name: str) -> str | None:
    return None if value is None else checked_text(value, name).strip()


def _optional_instant(settings: Settings, value: When | None, name: str) -> datetime | None:
    return None if value is None else settings.instant(value, name)


def _precision(value: When | None) -> Precision:
    return "day" if is_bare_date(value) else "exact"


def _amount(value: Decimal | float | str) -> Decimal:
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        amount = Decimal("NaN")
    if not amount.is_finite() or abs(amount.adjusted()) > 18:
        raise InputError("amount must be a number of ordinary size, such as 4.50. Put its unit or currency in unit.")
    return amount
