"""The named queries agree with the library, and Cypher is read-only."""

import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from kgmem import InputError, Memory
from kgmem.lifecycle.retention import Decay
from tests.neo4j.story import Scripted, tell


@pytest.fixture(scope="module")
def told(neo4j_server):
    neo4j_server.empty()
    with Memory(neo4j_server.url, extractor=Scripted()) as memory:
        tell(memory, "ada")
        tell(memory, "bo")
        yield memory


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_current(told):
    rows = told.cypher("current", user_id="ada")
    assert sorted(row["id"] for row in rows) == sorted(fact.id for fact in told.facts(user_id="ada"))
    assert {row["object"] for row in rows} == {"Porto", "jazz", "rowing machine", "peanuts", "Wren", "Oslo"}


@pytest.mark.parametrize(
    "as_of", ["2024-01-06", "2024-02-29T23:59:59Z", "2024-03-01T00:00Z", "2024-02-29T19:00-05:00", "3000-01-01"]
)
def test_as_of(told, as_of):
    expected = sorted(fact.id for fact in told.facts(user_id="ada", as_of=as_of))
    assert sorted(row["id"] for row in told.cypher("as_of", user_id="ada", as_of=as_of)) == expected != []


def test_history(told):
    rows = told.cypher("history", user_id="ada", subject="User", predicate="lives_in")
    assert columns(rows, "object", "end_reason", "supersedes") == [
        ("Leeds", "superseded", []),
        ("Porto", None, ["Leeds"]),
    ]
    assert rows[0]["valid_to"].isoformat() == "2024-03-01T09:00:00+09:00"
    assert len(told.cypher("history", user_id="ada")) == len(told.history(user_id="ada"))


def test_sources(told):
    rows = told.cypher("sources", user_id="ada", predicate="plays")
    assert columns(rows, "object", "role", "text") == [
        ("chess", "said", "I play chess."),
        ("chess", "ended", "I gave up chess."),
        ("oboe", "said", "I used to play the oboe."),
        ("oboe", "ended", "I used to play the oboe."),
    ]
    [jazz] = told.facts(user_id="ada", predicate="likes")
    assert columns(told.cypher("sources", user_id="ada", fact_id=jazz.id), "message_id") == [("m1",), ("m10",)]


def test_conflicts(told):
    [conflict] = told.conflicts(user_id="ada")
    rows = told.cypher("conflicts", user_id="ada")
    assert columns(rows, "standing", "contested", "id") == [("Oslo", "Bergen", conflict.id)]


def names(row):
    return tuple(node["properties"]["name"] for node in row["path"]["nodes"])


def test_neighbourhood(told):
    assert [names(row) for row in told.cypher("neighbourhood", user_id="ada", entity="wren")] == [
        ("Wren", "lives in Oslo", "Oslo"),
        ("Wren", "lives in Bergen", "Bergen"),
        ("Wren", "sibling Wren", "user"),
    ]


def test_graph(told):
    rows = told.cypher("graph", user_id="ada")
    assert ("lives in Porto", "lives in Leeds") in map(names, rows)
    assert {node["properties"]["user_id"] for row in rows for node in row["path"]["nodes"]} == {"ada"}


@pytest.mark.parametrize("year", [2025, 2035])
def test_fading_follows_the_librarys_retention(told, year):
    moment = datetime(year, 1, 1, tzinfo=UTC)
    facts = told.facts(user_id="ada", as_of=moment)
    with told._engine.working_set("ada") as working_set:
        expected = {fact.object: Decay(working_set, moment).retention(fact) for fact in facts}
    rows = told.cypher("fading", user_id="ada", as_of=moment, below=2)
    assert dict(columns(rows, "object", "retention")) == pytest.approx(expected, abs=0.001)
    fading = [row["object"] for row in told.cypher("fading", user_id="ada", as_of=moment)]
    assert fading == sorted((name for name in expected if expected[name] < 0.5), key=expected.get)
    assert "rowing machine" in fading
    assert "peanuts" not in fading


def test_a_pinned_fact_does_not_fade(told):
    [faintest, *others] = told.cypher("fading", user_id="bo", as_of="2035-01-01")
    told.pin(faintest["id"], user_id="bo")
    assert told.cypher("fading", user_id="bo", as_of="2035-01-01") == others


def test_own_cypher_takes_parameters_and_gives_plain_values(told):
    summer = datetime(2024, 7, 1, 12, tzinfo=ZoneInfo("Europe/Lisbon"))
    [row] = told.cypher(
        "MATCH (f:Fact {user_id: $user_id, object: $query}) RETURN f, $at + $step AS at, date($at) AS day",
        user_id="ada",
        query="Leeds",
        at=summer,
        step=timedelta(hours=1),
    )
    assert row["f"]["labels"] == ["Fact", "Superseded"]
    assert "record" not in row["f"]["properties"]
    assert (row["at"].isoformat(), row["day"]) == ("2024-07-01T13:00:00+01:00", "2024-07-01")


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n) DETACH DELETE n",
        "MATCH (f:Fact) SET f.object = '' RETURN f",
        "MATCH (f:Fact) CALL (f) { DETACH DELETE f } IN TRANSACTIONS",
        "DROP INDEX kgmem_fact_slot",
        "CREATE USER visitor SET PASSWORD 'a long password'",
    ],
)
def test_cypher_cannot_write(told, query):
    before = told.cypher("history", user_id="ada")
    with pytest.raises(InputError, match=r"read-only|implicit transaction"):
        told.cypher(query)
    assert told.cypher("history", user_id="ada") == before


@pytest.mark.parametrize(
    ("query", "arguments", "message"),
    [
        ("histroy", {"user_id": "ada"}, "No query is named 'histroy'.*history"),
        ("history", {}, "Give a user id"),
        ("history", {"user_id": "ada", "verb": "x"}, "no parameter 'verb'.*predicate, subject"),
        ("as_of", {"user_id": "ada", "as_of": "spring"}, "ISO 8601"),
        ("MATCH (n RETURN n", {}, "Invalid input"),
        ("RETURN $absent", {}, "absent"),
        ("RETURN $odd", {"odd": object()}, "no counterpart"),
    ],
)
def test_bad_queries_are_explained(told, query, arguments, message):
    with pytest.raises(InputError, match=message):
        told.cypher(query, **arguments)


def test_the_embedded_store_points_to_browse(memory):
    with pytest.raises(InputError, match="kgmem browse"):
        memory.cypher("current", user_id="ada")


def test_the_command(told, neo4j_server, kgmem):
    where = ("--url", neo4j_server.url, "--user", "ada")
    assert "neighbourhood" in kgmem("cypher")
    table = kgmem("cypher", "neighbourhood", *where, "-p", "entity=Oslo")
    assert "(Entity Oslo) -OBJECT- (Fact lives in Oslo) -SUBJECT- (Entity Wren)" in table
    rows = json.loads(kgmem("cypher", "as_of", *where, "--as-of", "2024-01-05", "--json"))
    assert columns(rows, "object", "valid_from") == [("Leeds", "2024-01-05T09:00:00+09:00")]
    assert json.loads(kgmem("cypher", "RETURN $n + 1 AS n", *where, "-p", "n=41", "--json")) == [{"n": 42}]
