"""The tools that write. None erases, since that cannot be undone and a model can be talked into it."""

import re
from typing import Any, ClassVar

from pydantic import Field

from kgmem.catalogue import Catalogue
from kgmem.errors import InputError
from kgmem.interfaces.tools.base import PAGE_SIZE, Subject, Tool
from kgmem.memory import Memory
from kgmem.model import USER, Added
from kgmem.text import as_data


class _Triple(Tool):
    writes: ClassVar[bool] = True

    subject: Subject = USER
    """Whom it is about: a name, or "user" for the user."""
    predicate: str
    """The relation, in English snake_case."""
    object: str
    """The value, in the user's own words and language."""
    qualifier: str | None = None
    """The kind of a favorite ("band"), the role of a relative ("sister") or the species of a pet."""

    def _arguments(self, memory: Memory, user_id: str) -> dict[str, Any]:
        """Today's date means now. As the day's start, it would come before what was said earlier today."""
        arguments, today = dict(self), memory.configure(user_id=user_id).moment(None).date().isoformat()
        return arguments | {"at": None} if arguments["at"] == today else arguments


class Remember(_Triple):
    """Store one fact. Where only one value can hold (lives_in, works_at), the old one becomes history."""

    name: ClassVar[str] = "memory_remember"

    at: str | None = None
    """The ISO date from which it holds. Omit for now."""
    until: str | None = None
    """The ISO date on which it stops, if that is known."""
    due: str | None = None
    """The ISO date or time at which a plan, todo or event is to happen."""

    @classmethod
    def description(cls) -> str:
        return f"{super().description()} Prefer these predicates: {', '.join(p.name for p in Catalogue())}."

    def run(self, memory: Memory, user_id: str) -> str:
        added = memory.remember(**self._arguments(memory, user_id), user_id=user_id)
        return _changes("Remembered.", added, memory, user_id)


class Retract(_Triple):
    """Record that a fact is no longer true. It stays in the history."""

    name: ClassVar[str] = "memory_retract"

    at: str | None = None
    """The ISO date on which it stopped. Omit for now."""

    def run(self, memory: Memory, user_id: str) -> str:
        added = memory.retract(**self._arguments(memory, user_id), user_id=user_id, must_end=True)
        if not added.superseded:
            raise InputError("No such fact holds, so nothing ended. Find its wording with memory_history.")
        return _changes("Retracted.", added, memory, user_id)


class EditCore(Tool):
    """Edit a note of core memory, which is in every prompt. Keep it short, and do not repeat facts."""

    name: ClassVar[str] = "memory_edit_core"
    writes: ClassVar[bool] = True

    block: str
    """The note's name: "human" (about the user), "persona" (about you), or another."""
    new_text: str
    """What to add. Empty to delete old_text."""
    old_text: str | None = None
    """The passage to replace. Omit it to append a line."""

    def run(self, memory: Memory, user_id: str) -> str:
        return f"Saved. {_reads(memory.edit_block(self.block, self._applied, user_id=user_id))}"

    def _applied(self, text: str) -> str:
        if not self.old_text:
            return text if self.new_text in text.splitlines() else f"{text}\n{self.new_text}"
        # The model has only seen the note escaped and on one line.
        words = map(re.escape, self.old_text.split())
        passage = re.compile(r"\s+".join(word.replace(re.escape("&lt;"), "(?:<|&lt;)") for word in words))
        if (times := len(passage.findall(text))) != 1:
            raise InputError(f"old_text must occur once in the note, and occurs {times} times. {_reads(text)}")
        return passage.sub(lambda _: self.new_text, text)


class SaveMessage(Tool):
    """Save what the user said, so that it can be found later and the facts in it are learned.
    Call it whenever they tell you something about themselves, their people or their plans."""

    name: ClassVar[str] = "memory_save_message"
    writes: ClassVar[bool] = True

    text: str = Field(min_length=1)
    """The user's own words, in the first person and unchanged."""

    def run(self, memory: Memory, user_id: str) -> str:
        return _changes("Saved.", memory.add(self.text, user_id=user_id), memory, user_id)


def _changes(done: str, added: Added, memory: Memory, user_id: str) -> str:
    changed = list(dict.fromkeys([*added.facts[:PAGE_SIZE], *added.superseded[:PAGE_SIZE]]))
    return f"{done}\n{memory.render(changed, user_id=user_id)}" if changed else done


def _reads(text: str) -> str:
    return f"The note reads:\n{as_data([f'- {text}'])}" if text.strip() else "The note is empty."
