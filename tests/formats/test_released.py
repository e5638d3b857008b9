"""What a release stored opens, whole, in every later one.

Each folder holds a store and an export that one format version wrote, and what that release read from them. They
are never made again: a new format gets a new folder.
"""

import json
import shutil
from pathlib import Path

import pytest

from kgmem import Memory
from kgmem.jsonable import jsonable
from kgmem.store.sqlite_file import MIGRATIONS

RELEASED = sorted(Path(__file__).parent.glob("v*"))
AS_OF = "2024-07-01"


def seen(memory):
    """What a user can read of all that was stored."""
    ada = {"user_id": "ada"}
    return jsonable(
        {
            "history": memory.history(**ada, as_of=AS_OF),
            "messages": memory.messages(**ada),
            "settings": [memory.configure(**ada)],
            "checkpoints": memory.checkpoints(**ada),
            "blocks": memory.blocks(**ada),
            "pinned": memory.pinned(**ada),
        }
    )


def check(memory, folder):
    expected, found = json.loads((folder / "seen.json").read_text(encoding="utf-8")), seen(memory)
    for name in ("history", "messages", "settings", "checkpoints"):
        # A later release may add fields.
        found[name] = [{key: new[key] for key in old} for old, new in zip(expected[name], found[name], strict=True)]
    assert found == expected
    assert memory.check(user_id="ada").sound
    assert memory.search("Where do I live?", user_id="ada", kinds=["fact"], as_of=AS_OF)[0].fact.object == "Porto"
    assert memory.add({"id": "erased", "content": "Forget this."}, user_id="ada").episodes == ()
    assert [f.object for f in memory.remember("user", "desk", "9C", user_id="ada").superseded] == ["4B"]


def test_the_current_format_has_its_sample():
    assert len(RELEASED) == len(MIGRATIONS)


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_released_store_opens(folder, tmp_path):
    with Memory(shutil.copy(folder / "store.sqlite", tmp_path)) as memory:
        check(memory, folder)


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_released_export_restores(folder, any_memory):
    any_memory.restore(folder / "export.jsonl")
    check(any_memory, folder)
