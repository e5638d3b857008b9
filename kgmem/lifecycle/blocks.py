"""The editable notes of the core memory."""

from collections.abc import Callable

from kgmem.engine.core import Engine
from kgmem.lifecycle.marks import BLOCKS
from kgmem.limits import checked_id, checked_text
from kgmem.model import Entry
from kgmem.text import digest


def edit_block(engine: Engine, user_id: str, name: str, edit: Callable[[str], str]) -> str:
    """Reads and writes under the user's lock, so that no other edit is lost. Returns the new text."""
    key = BLOCKS + digest(checked_id(name, "name"))
    with engine.write(user_id) as ledger:
        old = next((entry.value["text"] for entry in ledger.records.get(Entry, [key])), "")
        new = checked_text(edit(old), "text", may_be_empty=True).strip()
        if new and new != old:
            ledger.put([Entry(id=key, value={"name": name, "text": new}, recorded_at=ledger.now)])
        elif old and not new:
            ledger.delete(Entry, [key])
    return new
