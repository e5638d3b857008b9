"""The graph that people see follows the records."""

import random
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from kgmem.model import Claim, Episode, Fact, Semantic, Vector
from tests.safety.victim import batch, opened
from tests.store.records import claim, entry, episode, everything, fact, put


def edges(graph, user="ada"):
    return sorted(
        tuple(row)
        for row in graph.run(
            "MATCH (a {user_id: $user})-[r]->(b) "
            "RETURN a.id, type(r), CASE WHEN b:Entity THEN toLower(b.name) ELSE b.id END",
            user=user,
        )
    )


def entities(graph):
    return sorted(name for [name] in graph.run("MATCH (e:Entity {user_id: 'ada'}) RETURN e.name"))


def test_a_move_reads_as_a_graph_whatever_the_order_of_writing(store, neo4j_graph):
    records = [
        Semantic(id="profile", kind="profile", text="Lives in Porto", sources=("m2",), facts=("new",)),
        fact("new", "Porto", supersedes=("old",), claims=("c",), sources=("m2",)),
        fact("old", "Leeds", sources=("m1",), end_sources=("m2",), end_reason="superseded"),
        claim("c", episode_id="m2"),
        episode("m2", 1),
        episode("m1", 0),
        Vector(id="m1", rows=1, data=b"\0\0"),
        entry("pin:new"),
    ]
    put(store, *records, user="bo")
    with store.write("ada") as writer:
        for record in records:
            writer.put([record])
            writer.get(type(record), [record.id])
    assert edges(neo4j_graph) == edges(neo4j_graph, "bo")
    assert edges(neo4j_graph) == [
        ("c", "EXTRACTED_FROM", "m2"),
        ("m1", "MENTIONS", "leeds"),
        ("m1", "MENTIONS", "user"),
        ("m1", "NEXT", "m2"),
        ("m2", "MENTIONS", "porto"),
        ("m2", "MENTIONS", "user"),
        ("new", "OBJECT", "porto"),
        ("new", "SAID_IN", "m2"),
        ("new", "SUBJECT", "user"),
        ("new", "SUPERSEDES", "old"),
        ("new", "SUPPORTED_BY", "c"),
        ("old", "ENDED_IN", "m2"),
        ("old", "OBJECT", "leeds"),
        ("old", "SAID_IN", "m1"),
        ("old", "SUBJECT", "user"),
        ("profile", "DERIVED_FROM", "m2"),
        ("profile", "DERIVED_FROM", "new"),
    ]
    assert neo4j_graph.run("MATCH (a)-->(b) WHERE a.user_id <> b.user_id RETURN a") == []


def test_labels_follow_a_records_state(store, neo4j_graph):
    def labels():
        rows = neo4j_graph.run("MATCH (n:Fact|Episode) RETURN n.id, labels(n)")
        return {key: set(found) - {"Fact", "Episode"} for key, found in rows}

    ended = [fact("a", end_reason="superseded"), fact("b", end_reason="retracted")]
    put(store, *ended, fact("c", contests="a"), episode("m"))
    assert labels() == {"a": {"Superseded"}, "b": {"Retracted"}, "c": {"Contested"}, "m": set()}
    put(store, fact("a"), fact("b"), fact("c"), episode("m", text="", erased=True))
    assert labels() == {"a": set(), "b": set(), "c": set(), "m": {"Erased"}}


def test_an_entitys_name_goes_with_the_fact_that_spelled_it(store, neo4j_graph):
    put(store, fact("a", "diabetic cat Pickle", object_key="pickle"))
    put(store, fact("b", "Pickle"))
    with store.write("ada") as writer:
        writer.delete(Fact, ["a"])
    assert entities(neo4j_graph) == ["Pickle", "user"]
    put(store, fact("b", "PICKLE"))
    assert entities(neo4j_graph) == ["PICKLE", "user"]
    with store.write("ada") as writer:
        writer.delete(Fact, ["b"])
    assert entities(neo4j_graph) == []


def test_times_and_amounts_are_native_and_right(store, neo4j_graph):
    offsets = [timedelta(hours=5, minutes=45), -timedelta(hours=3, minutes=30), timedelta(seconds=-2205)]
    for offset in offsets:
        moment = datetime(2024, 10, 27, 1, 30, 0, 123456, timezone(offset))
        put(store, fact("f", valid_from=moment, amount=Decimal("4.50")))
        [[seconds, written, doubled]] = neo4j_graph.run(
            "MATCH (f:Fact) RETURN f.valid_from.epochSeconds, toString(f.valid_from), f.amount * 2"
        )
        assert (seconds, datetime.fromisoformat(written), doubled) == (int(moment.timestamp()), moment, 9)
        assert datetime.fromisoformat(written).utcoffset() == (offset if offset != offsets[2] else timedelta())


def implied_edges(records):
    """The edges that the records' fields spell out, worked out from scratch."""
    held = {record.id for record in records}
    found = set()
    for record in records:
        targets = {}
        if isinstance(record, Episode):
            place = (record.session_id, record.position + 1)
            episodes = [other for other in records if isinstance(other, Episode)]
            targets = {"NEXT": [other.id for other in episodes if (other.session_id, other.position) == place]}
        elif isinstance(record, Claim):
            targets = {"EXTRACTED_FROM": [record.episode_id]}
        elif isinstance(record, Semantic):
            targets = {"DERIVED_FROM": record.sources + record.facts}
        elif isinstance(record, Fact):
            targets = {
                "SAID_IN": record.sources,
                "ENDED_IN": record.end_sources,
                "SUPERSEDES": record.supersedes,
                "CONTESTS": [record.contests],
                "SUPPORTED_BY": record.claims,
            }
            for kind, key in (("SUBJECT", record.subject_key), ("OBJECT", record.object_key)):
                if key:
                    found.add((record.id, kind, key))
                    found |= {(source, "MENTIONS", key) for source in record.sources if source in held}
        found |= {(record.id, kind, key) for kind, keys in targets.items() for key in keys if key in held}
    return sorted(found)


def test_edges_follow_any_sequence_of_writes(store, neo4j_graph):
    chance = random.Random(7)
    keys = {Episode: "mnopq", Claim: "cd", Fact: "fghi", Semantic: "s"}

    def some(kind):
        return tuple(chance.sample(keys[kind], chance.randint(0, 2)))

    def any_record(kind, key):
        if kind is Episode:
            return episode(key, chance.randrange(4), session_id=chance.choice("sst"))
        if kind is Claim:
            return claim(key, episode_id=chance.choice([None, *keys[Episode]]))
        if kind is Semantic:
            return Semantic(id=key, kind="summary", text="", sources=some(Episode), facts=some(Fact))
        subject, spelled = chance.choice(["user", "wren"]), chance.choice(["tea", "Tea", "wren", ""])
        links = {"sources": some(Episode), "end_sources": some(Episode), "claims": some(Claim)}
        contests = chance.choice([None, *keys[Fact]])
        return fact(
            key, spelled, subject=subject, subject_key=subject, supersedes=some(Fact), contests=contests, **links
        )

    put(store, *(any_record(kind, key) for kind in keys for key in keys[kind]))
    for _ in range(30):
        with store.write("ada") as writer:
            for kind in chance.choices(list(keys), [3, 1, 4, 1], k=3):
                key = chance.choice(keys[kind])
                if chance.random() < 0.3:
                    writer.delete(kind, [key])
                writer.put([any_record(kind, key)])
        expected = implied_edges(everything(store))
        assert edges(neo4j_graph) == expected
        named = {key for _, kind, key in expected if kind in ("SUBJECT", "OBJECT")}
        assert sorted(name.lower() for name in entities(neo4j_graph)) == sorted(named)
    for kind in (Fact, Episode):
        with store.write("ada") as writer:
            writer.delete(kind, keys[kind][:3])
        assert edges(neo4j_graph) == implied_edges(everything(store))


def test_a_document_is_a_chain_of_passages_through_each_version_and_goes_whole(store, neo4j_graph):
    def chain():
        rows = neo4j_graph.run(
            "MATCH path = (first:Episode {role: 'document', position: 0})-[:NEXT*0..]->(last) "
            "WHERE NOT (last)-[:NEXT]->() RETURN first.speaker, [n IN nodes(path) | n.text]"
        )
        assert [edge for edge in edges(neo4j_graph) if edge[1] == "NEXT"] == [
            edge for edge in implied_edges(everything(store)) if edge[1] == "NEXT"
        ]
        return rows

    def nodes():
        return neo4j_graph.run(
            "MATCH (n:Episode|Vector|Fact|Claim|Entity) RETURN labels(n), n.id ORDER BY n.id, labels(n)"
        )

    parts = {name: f"# {name}\nAll about {name}.\n" for name in ("cats", "dogs", "fish", "owls")}
    with opened(neo4j_graph.url) as memory:
        memory.add(batch(0), user_id="ada")
        before = nodes(), edges(neo4j_graph)
        for names in ("cats dogs fish", "cats owls fish dogs", "cats owls"):
            passages = [parts[name] for name in names.split()]
            memory.add_document("Pets", "".join(passages), user_id="ada")
            assert chain() == [["Pets", passages]]
            # A passage and its vector.
            assert len(nodes()) == len(before[0]) + 2 * len(passages)
        assert memory.remove_document("Pets", user_id="ada")
    assert (nodes(), edges(neo4j_graph)) == before
    assert "All about" not in str(neo4j_graph.run("MATCH (n) RETURN properties(n)"))
