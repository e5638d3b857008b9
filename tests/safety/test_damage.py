"""A record that cannot be read is named, is set aside by a repair, and never stands in the way of an erasure."""

import sqlite3
from contextlib import closing

import pytest

from kgmem import Memory, StoreError
from kgmem.interfaces.doctor import examine
from kgmem.model import Claim, Entry, Episode, Fact, Vector
from kgmem.store.codec import serialised
from kgmem.store.protocol import SHARED
from kgmem.store.sqlite_cells import packed
from tests.neo4j_server import Graph
from tests.safety.victim import batch, opened
from tests.store.records import everything


@pytest.fixture
def told(store_url):
    with opened(store_url) as memory:
        memory.add(batch(0) + batch(1), user_id="ada")
        memory.set_block("human", "Likes short answers.", user_id="ada")
        memory.consolidate(user_id="ada")
        yield memory


def damage(memory, url, kind, holding="", user="ada", spoil=lambda text: text[:-1] + "?"):
    """Spoils the first record of the kind that holds those words, behind the store's back. Returns its name."""
    records = everything(memory._engine.store, user)
    record = next(each for each in records if isinstance(each, kind) and holding in repr(each))
    text, data = serialised(record)
    if "://" in url:
        graph, query = Graph(url), f"MATCH (n:{kind.__name__} {{user_id: $user, id: $id}}) SET n.record = $text"
        with graph.driver:
            graph.run(query, user=user, id=record.id, text=spoil(text))
    else:
        with closing(sqlite3.connect(url)) as connection, connection:
            contents = [packed(record.id.encode(), each.encode(), data) for each in (spoil(text), text)]
            connection.execute("UPDATE cells SET content = ? WHERE content = ?", contents)
    return f"{kind.__name__.lower()} {record.id!r}"


def homes(memory):
    return [fact.object for fact in memory.history(user_id="ada", predicate="lives_in")]


def test_one_damaged_record_of_each_kind(told, store_url, tmp_path):
    for kind, holding in [(Fact, "Porto"), (Vector, ""), (Claim, "Porto"), (Episode, "Leeds"), (Entry, "embedder:")]:
        name = damage(told, store_url, kind, holding)
        with pytest.raises(StoreError, match=f"{name} of the user 'ada' is damaged.*doctor --repair") as raised:
            told.export(tmp_path / "export.jsonl")
        assert "Leeds" not in str(raised.value)
        health = told.check(user_id="ada")
        assert (health.sound, health.damaged) == (False, (name,))
        health = told.check(user_id="ada", repair=True)
        assert (health.sound, name in health.set_aside) == (True, kind not in (Fact, Vector))
        told.reextract(user_id="ada")
        assert homes(told) == ["Leeds", "Porto"]
        assert told.search("note", user_id="ada")
    told.export(tmp_path / "export.jsonl")
    assert "I live in Leeds." in (tmp_path / "export.jsonl").read_text()
    told.erase(user_id="ada", fact_id=told.history(user_id="ada", predicate="lives_in")[0].id)
    told.erase(user_id="ada", message_id="1.0")
    told.export(tmp_path / "export.jsonl")
    assert [city in (tmp_path / "export.jsonl").read_text() for city in ("Leeds", "Porto")] == [False, False]


@pytest.mark.parametrize("text", ["", "[]", "null", "{}", '{"unknown": 1}', '{"said_at": "never"}'])
def test_every_way_of_being_unreadable_is_named(tmp_path, text):
    with opened(tmp_path / "memory.db") as memory:
        memory.add(batch(0), user_id="ada")
        name = damage(memory, str(tmp_path / "memory.db"), Episode, spoil=lambda _: text)
        assert memory.check(user_id="ada").damaged == (name,)


def test_a_record_whose_id_is_lost_too_is_set_aside(tmp_path):
    with opened(tmp_path / "memory.db") as memory:
        memory.add(batch(0), user_id="ada")
        with closing(sqlite3.connect(tmp_path / "memory.db")) as connection, connection:
            connection.execute("UPDATE cells SET content = x'ff00fe' WHERE instr(content, CAST('note 0' AS BLOB))")
        health = memory.check(user_id="ada", repair=True)
        assert (health.sound, health.messages, len(health.set_aside)) == (True, 2, 1)


def test_a_damaged_user_can_be_erased(told, store_url, tmp_path):
    damage(told, store_url, Episode, "Leeds")
    assert len(told.erase_user("ada").messages) == 5
    assert told.users() == []
    assert not any(b"Leeds" in file.read_bytes() for file in tmp_path.glob("memory.db*"))


def test_damage_to_what_all_users_share(told, store_url):
    told.register_predicate("desk")
    name = damage(told, store_url, Entry, user=SHARED)
    with opened(store_url) as memory:
        assert memory.check(user_id="ada").damaged == (f"shared {name}",)
        assert memory.check(user_id="ada", repair=True).sound


def test_the_doctor_names_it_and_goes_on_to_the_other_users(tmp_path):
    url = str(tmp_path / "memory.db")
    with Memory(url) as memory:
        for user in ("ada", "bo"):
            memory.set_block("human", f"Is called {user}.", user_id=user)
        name = damage(memory, url, Entry, "called")
    found = {finding.check: finding for finding in examine(url, None, repair=False)}
    assert (found["user ada"].ok, found["user bo"].ok) == (False, True)
    assert f"damaged: {name}: run with --repair" in found["user ada"].detail
    findings = examine(url, None, repair=True)
    assert all(finding.ok for finding in findings)
    assert f"set aside as damaged: {name}" in findings[1].detail
