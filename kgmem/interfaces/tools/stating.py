"""The tools that state a fact, or end one."""

from dataclasses import replace
from typing import Any, ClassVar

from kgmem.catalogue import Catalogue
from kgmem.errors import InputError
from kgmem.interfaces.tools.base import Subject, Tool, changes
from kgmem.interfaces.tools.scope import Scope
from kgmem.lang.keys import entity_key
from kgmem.lang.secrets import is_labelled_secret, is_masked
from kgmem.lang.words import content
from kgmem.model import PROPERTY, USER, Added, Fact
from kgmem.text import escape

# A model may state one thing by either predicate of a pair.
_KIN = ({"uses", PROPERTY}, {"rule", "style"})
# Here a new value seldom has a word of the one that it replaces: "jest", then "vitest".
_OFTEN_REPLACED = ("uses", "rule", "style")
_RIVALS_SHOWN, _LETTERS_COMPARED = 5, 4


class _Triple(Tool):
    writes: ClassVar[bool] = True

    subject: Subject = USER
    """Whom or what it is about: a name, "user" for the user, or "team" for their team."""
    predicate: str
    """The relation, in English snake_case."""
    object: str
    """The value, in the user's own words and language."""
    qualifier: str | None = None
    """The name of a property ("database", "deadline"), the kind of a favorite ("band"), the role of a relative
    ("sister") or the species of a pet."""

    def _arguments(self, scope: Scope) -> dict[str, Any]:
        arguments = self.model_dump(exclude={"replaces"})
        # Today's date means now. As the day's start, it would come before what was said earlier today.
        if arguments["at"] == scope.settings.moment(None).date().isoformat():
            arguments["at"] = None
        return arguments | {"subject": scope.subject(self.subject), "user_id": scope.user_id}


class Remember(_Triple):
    """Store one fact. Where only one value can hold (lives_in, property), the old one becomes history.
    For a value that may change (a version, tool, deadline, owner, dose), use the predicate property and name it in
    qualifier, the same each time: qualifier "database", object "Postgres 16". For a standing instruction use rule:
    object "never deploy on Fridays"."""

    name: ClassVar[str] = "memory_remember"

    replaces: str | None = None
    """The object of an earlier fact or rule that this one takes the place of. That one becomes history."""
    at: str | None = None
    """The ISO date from which it holds. Omit for now."""
    until: str | None = None
    """The ISO date on which it stops, if that is known."""
    due: str | None = None
    """The ISO date or time at which a plan, todo or event is to happen."""

    @classmethod
    def description(cls) -> str:
        return f"{super().description()} Prefer these predicates: {', '.join(p.name for p in Catalogue())}."

    def run(self, scope: Scope) -> str:
        if self.predicate == PROPERTY and not self.qualifier:
            raise InputError('A property needs its name in qualifier, such as "database" or "deadline".')
        if scope.settings.mask_secrets and self._holds_secret():
            raise InputError("Keys and passwords are not kept as facts. Remember where it can be found instead.")
        arguments = self._arguments(scope)
        added = scope.memory.remember(**arguments)
        versions = scope.memory.history(user_id=scope.user_id, subject=arguments["subject"])
        rivals = self._rivals(versions, added)
        # If the value was this property's own, another property that has it too is not meant.
        slots = {fact.slot for fact in added.facts}
        is_replaced = any(old.slot in slots and old.valid_to and self._names(old) for old in versions)
        if not is_replaced and len(named := list(filter(self._names, rivals))) == 1:
            ended = _end(scope, named[0], arguments["at"])
            added, is_replaced = replace(added, superseded=(*added.superseded, *ended)), bool(ended)
        report = [changes(scope, "Remembered.", added)]
        if is_replaced:
            return report[0]
        if self.replaces:
            report.append("replaces ended nothing: it must be the object of exactly one fact that held until then.")
        if alike := self._alike(rivals):
            report += [
                "These hold too. If the new fact takes the place of one, call again with its object in replaces.",
                scope.render(alike),
            ]
        return "\n".join(report)

    def _holds_secret(self) -> bool:
        """Any other part may be the label that makes the object one: "wifi password"."""
        return is_masked(self.object) or is_labelled_secret(self.object, self.subject, self.predicate, self.qualifier)

    def _rivals(self, versions: list[Fact], added: Added) -> list[Fact]:
        """The subject's other facts of this kind that still hold, the latest first."""
        kin = next((pair for pair in _KIN if self.predicate in pair), {self.predicate})
        touched = {fact.id for fact in (*added.facts, *added.superseded)}
        standing = (fact for fact in reversed(versions) if fact.status == "current")
        return [fact for fact in standing if fact.predicate in kin and fact.id not in touched]

    def _names(self, old: Fact) -> bool:
        return self.replaces is not None and entity_key(escape(self.replaces)) == entity_key(escape(old.object))

    def _alike(self, rivals: list[Fact]) -> list[Fact]:
        """The rivals that the new fact most likely replaces."""
        words = _words(self)
        common = {old.id: len(words & _words(old)) + self._names(old) for old in rivals}
        alike = [old for old in rivals if common[old.id] or old.predicate == self.predicate in _OFTEN_REPLACED]
        return sorted(alike, key=lambda old: -common[old.id])[:_RIVALS_SHOWN]


class Retract(_Triple):
    """Record that a fact or a rule is no longer true. It stays in the history."""

    name: ClassVar[str] = "memory_retract"

    at: str | None = None
    """The ISO date on which it stopped. Omit for now."""

    def run(self, scope: Scope) -> str:
        added = scope.memory.retract(**self._arguments(scope), must_end=True)
        if not added.superseded:
            others = " The facts of shared memories cannot be changed from here." if scope.shared else ""
            raise InputError(f"No such fact holds, so nothing ended. Find its wording with memory_history.{others}")
        return changes(scope, "Retracted.", added)


def _end(scope: Scope, fact: Fact, at: str | None) -> tuple[Fact, ...]:
    return scope.memory.retract(
        fact.subject, fact.predicate, fact.object, qualifier=fact.qualifier, user_id=scope.user_id, at=at, must_end=True
    ).superseded


def _words(triple: Fact | _Triple) -> set[str]:
    """The starts of its words, without numbers, so that "Postgres 14" and "PostgreSQL 16" have one."""
    return {
        word[:_LETTERS_COMPARED] for word in content(f"{triple.qualifier or ''} {triple.object}") if not word.isdigit()
    }
