"""Erasure trusts `kgmem.entries` to say where a user's text is."""

import json

from kgmem.entries import NAME_CACHE, kind_of
from kgmem.model import Entry


def test_a_users_text_is_only_in_the_declared_fields(memory):
    [fact] = memory.add("I work at Zorvalin.", user_id="ada").facts
    memory.pin(fact.id, user_id="ada")
    memory.set_block("Zorvalin", "Zorvalin pays late.", user_id="ada")
    memory.save_checkpoint("Zorvalin audit", {"Zorvalin": 1}, user_id="ada", note="Ask Zorvalin.")
    memory.feedback("Zorvalin?", user_id="ada", useful=[fact.id])
    memory.merge_entities("Zorvalin Co", "Zorvalin", user_id="ada")
    memory.consolidate(user_id="ada")

    def holding_it():
        with memory._engine.read("ada") as reader:
            entries = reader.since(Entry)
        return {(kind_of(e), name) for e in entries for name, value in e.value.items() if "Zorv" in json.dumps(value)}

    found = {(kind, name) for kind, name in holding_it() if kind is not NAME_CACHE}
    assert len(found) == 8
    assert all(name in (kind.prose, *kind.quoted) for kind, name in found)
    memory.erase(user_id="ada", matching="Zorvalin")
    assert not holding_it()
