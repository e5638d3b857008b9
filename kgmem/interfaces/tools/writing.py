"""The tools that write text. None erases a message or a fact, since a model can be talked into it."""

import re
from typing import ClassVar

from pydantic import Field

from kgmem.errors import InputError
from kgmem.interfaces.tools.base import Tool, changes
from kgmem.interfaces.tools.scope import Scope
from kgmem.lang.secrets import MASK, masked
from kgmem.text import as_data

_NOTE_TAG = "agent-note"
_HIDDEN = "\0"
"""Stands for each character of a secret. No stored text has it."""
_AS_STORED = {"&lt;": "<", MASK: rf"{_HIDDEN}(?:\s*{_HIDDEN})*"}


class EditCore(Tool):
    """Edit a note of core memory, which is in every prompt. Keep it short, and do not repeat facts."""

    name: ClassVar[str] = "memory_edit_core"
    writes: ClassVar[bool] = True
    overwrites: ClassVar[bool] = True

    block: str
    """The note's name: "human" (about the user), "persona" (about you), or another."""
    new_text: str
    """What to add. Empty to delete old_text."""
    old_text: str | None = None
    """The passage to replace. Omit it to append a line."""

    def run(self, scope: Scope) -> str:
        edited = scope.memory.edit_block(self.block, lambda text: self._applied(text, scope), user_id=scope.user_id)
        return f"Saved. {_reads(edited, scope)}"

    def _applied(self, text: str, scope: Scope) -> str:
        if not self.old_text:
            return text if self.new_text in text.splitlines() else f"{text}\n{self.new_text}"
        seen = _hidden(text) if scope.settings.mask_secrets else text
        found = list(_passage(self.old_text).finditer(seen))
        if (times := len(found)) != 1:
            raise InputError(f"old_text must occur once in the note, and occurs {times} times. {_reads(text, scope)}")
        start, end = found[0].span()
        edited, meant = (whole[:start] + self.new_text + whole[end:] for whole in (text, seen))
        if _HIDDEN in found[0][0] and MASK in self.new_text:
            raise InputError(f"This would overwrite a key or a password with {MASK}. Edit the text around it.")
        # A secret is often known only by the label before it.
        if any(was != now == real for was, now, real in zip(meant, _hidden(edited), edited, strict=True)):
            raise InputError(f"This would uncover a key or a password. Keep its label, or delete the {MASK} too.")
        return edited


class SaveNote(Tool):
    """Save a note of your own under a title: a decision and its reasons, a fix that worked, how something is done.
    Search finds it later. Saving under the same title replaces the whole note."""

    name: ClassVar[str] = "memory_save_note"
    writes: ClassVar[bool] = True
    overwrites: ClassVar[bool] = True

    title: str
    """A few words that say what it is about."""
    text: str
    """Plain text or Markdown that can be understood without this conversation."""

    def run(self, scope: Scope) -> str:
        old = next((d for d in scope.memory.documents(user_id=scope.user_id) if d.title == self.title.strip()), None)
        if old and _NOTE_TAG not in old.tags:
            raise InputError("That is the title of a document, which a note cannot replace. Choose another title.")
        scope.memory.add_document(self.title, self.text, user_id=scope.user_id, tags=[_NOTE_TAG])
        return "Saved, in place of the earlier note of this title." if old else "Saved as a new note."


class SaveMessage(Tool):
    """Save what the user said, so that it can be found later and the facts in it are learned.
    Call it whenever they tell you something about themselves, their people, their plans or their work."""

    name: ClassVar[str] = "memory_save_message"
    writes: ClassVar[bool] = True

    text: str = Field(min_length=1)
    """The user's own words, in the first person and unchanged."""

    def run(self, scope: Scope) -> str:
        added = scope.memory.add({"role": "user", "name": scope.name, "content": self.text}, user_id=scope.user_id)
        if added.facts or added.superseded:
            return changes(scope, "Saved. Learned from it:", added)
        if added.episodes:
            return "Saved and searchable, but no fact was found in it. If it has one, state that with memory_remember."
        return "Nothing was saved: it is empty, or holds only what this memory does not keep."


def _passage(old_text: str) -> re.Pattern[str]:
    """Matches what the model saw escaped, masked and on one line."""
    pattern = r"\s+".join(map(re.escape, old_text.split()))
    for seen, stored in _AS_STORED.items():
        pattern = pattern.replace(re.escape(seen), f"(?:{re.escape(seen)}|{stored})")
    return re.compile(pattern)


def _hidden(text: str) -> str:
    """The text at its own length, without its secrets."""
    return "".join(a if a == b else _HIDDEN for a, b in zip(text, masked(text, same_length=True), strict=True))


def _reads(text: str, scope: Scope) -> str:
    return f"The note reads:\n{as_data([f'- {scope.settings.shown(text)}'])}" if text.strip() else "The note is empty."
