"""What a release stored opens, whole, in every later one.

Each folder holds what one format version wrote, and what that release read from it: the embedded store's file and,
if their formats changed too, an export and the Neo4j graph. They are never made again: a new format gets a new folder.
"""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from kgmem import Memory
from kgmem.jsonable import jsonable
from kgmem.store.sqlite_file import MIGRATIONS

RELEASED = sorted(Path(__file__).parent.glob("v*"))
AS_OF = "2024-07-01"


def samples(name):
    return pytest.mark.parametrize("folder", [f for f in RELEASED if (f / name).exists()], ids=lambda f: f.name)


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


@samples("store.sqlite")
def test_a_released_store_opens_and_moves_to_either_store(folder, tmp_path, any_memory):
    with Memory(shutil.copy(folder / "store.sqlite", tmp_path)) as memory:
        memory.copy_to(any_memory)
        check(memory, folder)
    check(any_memory, folder)


@samples("export.jsonl")
def test_a_released_export_restores(folder, any_memory):
    any_memory.restore(folder / "export.jsonl")
    check(any_memory, folder)


@samples("graph.jsonl")
def test_a_released_graph_opens_and_is_erased_whole(folder, neo4j_graph):
    def native(value):
        [(key, text), *_] = value.items()
        return {"$time": datetime.fromisoformat, "$bytes": bytes.fromhex}.get(key, lambda _: value)(text)

    lines = (folder / "graph.jsonl").read_text(encoding="utf-8").splitlines()
    with Memory(neo4j_graph.url):
        neo4j_graph.run("MATCH (n:MemoryFormat) SET n.format = $format", format=int(folder.name[1:]))
        neo4j_graph.run(
            "UNWIND $rows AS row CREATE (n:$(row.labels)) SET n = row.properties WITH collect(n) AS nodes "
            "UNWIND range(0, size(nodes) - 1) AS at UNWIND $rows[at].edges AS edge "
            "WITH nodes[at] AS start, nodes[edge[1]] AS end, edge CREATE (start)-[:$(edge[0])]->(end)",
            rows=[json.loads(line, object_hook=native) for line in lines],
        )
    with Memory(neo4j_graph.url) as memory:
        check(memory, folder)
        memory.erase_user("ada")
    assert neo4j_graph.run("MATCH (n {user_id: 'ada'}) RETURN n") == []
