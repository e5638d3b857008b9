"""Export, restore and copy lose nothing, and never mix two memories."""

import networkx
import pytest

from kgmem import InputError, Memory


@pytest.fixture
def full(memory):
    memory.register_predicate("desk")
    memory.configure(user_id="ada", timezone="Asia/Shanghai")
    memory.add(["I live in Leeds.", "I spent $4.50 on coffee.", "Forget this."], user_id="ada", at="2023-01-01T09:00")
    memory.add("I moved to Porto yesterday. 🦊\u2028\x01", user_id="ada", at="2024-01-01T00:30+05:30", tags=["move"])
    memory.remember("user", "desk", "4B\x01", user_id="ada")
    memory.remember("user", "likes", "tea", user_id="bo")
    memory.merge_entities("Oporto", "Porto", user_id="ada")
    memory.erase(user_id="ada", matching="Forget")
    memory.consolidate(user_id="ada")
    return memory


def exported(memory, path):
    memory.export(path)
    return path.read_bytes()


def test_a_copy_to_neo4j_and_back_is_identical(full, neo4j_url, tmp_path):
    with Memory(neo4j_url) as graph, Memory(tmp_path / "back.db") as back:
        assert full.copy_to(graph) == graph.copy_to(back) == ["ada", "bo"]
        assert exported(back, tmp_path / "b.jsonl") == exported(full, tmp_path / "a.jsonl")
        assert graph.history(user_id="ada") == full.history(user_id="ada")
        ask = {"query": "where do I live?", "user_id": "ada", "as_of": "2030-01-01"}
        assert graph.search(**ask) == full.search(**ask)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n")])
def test_an_export_restores_whole_however_it_was_saved_and_twice(full, tmp_path, encoding, newline):
    original = exported(full, tmp_path / "a.jsonl")
    (tmp_path / "saved.jsonl").write_bytes(original.decode().replace("\n", newline).encode(encoding))
    with Memory(":memory:") as target:
        assert target.restore(tmp_path / "saved.jsonl") == target.restore(tmp_path / "saved.jsonl") == ["ada", "bo"]
        assert exported(target, tmp_path / "b.jsonl") == original


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda data: data[: data.rindex(b'{"sha256')], "cut short"),
        (lambda data: data[:-200], "line"),
        (lambda data: data.replace(b"Leeds", b"Paris"), "edited"),
        (lambda data: data.replace(b'"kgmem": 1', b'"kgmem": 2'), "Upgrade"),
        (lambda data: b'{"role": "user", "content": "hi"}', "kgmem add"),
        (lambda data: b"", "cut short"),
    ],
)
def test_a_damaged_export_writes_nothing(full, tmp_path, damage, says):
    (tmp_path / "bad.jsonl").write_bytes(damage(exported(full, tmp_path / "a.jsonl")))
    with Memory(":memory:") as target:
        with pytest.raises(InputError, match=says):
            target.restore(tmp_path / "bad.jsonl")
        assert target.users() == []


def test_a_copy_never_mixes_two_memories_of_one_user(full):
    with Memory(":memory:") as target:
        target.remember("user", "likes", "coffee", user_id="bo")
        with pytest.raises(InputError, match="Erase that user"):
            full.copy_to(target)
        assert target.users() == ["bo"]


def test_an_export_never_replaces_a_store(full, tmp_path):
    with pytest.raises(InputError, match="another name"):
        full.export(tmp_path / "memory.db")


def test_the_graph_survives_graphml(full, tmp_path):
    networkx.write_graphml(full.to_networkx(user_id="ada"), tmp_path / "g.graphml")
    graph = networkx.read_graphml(tmp_path / "g.graphml")
    chain = [(new, old) for new, old, label in graph.edges(data="label") if label == "SUPERSEDES"]
    assert [(graph.nodes[new]["object"], graph.nodes[old]["object"]) for new, old in chain] == [("Porto", "Leeds")]
