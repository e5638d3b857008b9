"""The Mem0 adapter, beside Mem0 itself."""

import json
import zlib

import pytest

from kgmem import InputError
from kgmem.interfaces.mem0 import Memory


class BagOfWords:
    """An embedder for Mem0 that needs no model."""

    def embed(self, text, memory_action=None):
        buckets = [zlib.crc32(word.strip(".?").encode()) % 64 for word in text.lower().split()]
        return [buckets.count(bucket) + 0.2 for bucket in range(64)]


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    monkeypatch.setenv("MEM0_TELEMETRY", "False")
    monkeypatch.setenv("MEM0_DIR", str(tmp_path / "mem0"))
    import mem0

    # Its keyword search would download a spaCy pipeline.
    monkeypatch.setattr("mem0.memory.main.lemmatize_for_bm25", str.lower)
    monkeypatch.setattr("mem0.memory.main.extract_entities", lambda text: [])
    # It will not start without these two clients. Neither is called.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    store = {"provider": "qdrant", "config": {"path": str(tmp_path / "qdrant"), "embedding_model_dims": 64}}
    opened = mem0.Memory.from_config(
        {"llm": unused, "embedder": unused, "vector_store": store, "history_db_path": str(tmp_path / "history.db")}
    )
    opened.embedding_model = BagOfWords()
    yield opened
    opened.vector_store.client.close()
    opened.close()


@pytest.fixture
def ours(memory):
    return Memory(memory)


def texts(found):
    return sorted(item["memory"] for item in found["results"])


def comparable(value):
    """A result with the type in place of each id, time and score, and with its lists in one order."""
    if isinstance(value, list):
        return sorted(map(comparable, value), key=lambda each: json.dumps(each, sort_keys=True))
    if isinstance(value, dict):
        own = ("id", "memory_id", "created_at", "updated_at", "score")
        return {key: type(each).__name__ if key in own else comparable(each) for key, each in value.items()}
    return value


def program(m):
    """Written for Mem0. Yields all that it is told."""
    food = {"topic": "food", "stars": 5, "labels": ["hot", "thai"], "source": {"app": 'the "chef" app', "new": True}}
    added = m.add("I love green curry.", user_id="ada", agent_id="chef", metadata=food, infer=False)
    yield added
    curry = added["results"][0]["id"]
    trip = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "name": "Ada", "content": "Book the night train to Vienna."},
        {"role": "assistant", "content": "Your sleeper is booked."},
    ]
    yield m.add(trip, user_id="ada", run_id="trip", metadata={"topic": "travel", "stars": 3}, infer=False)
    yield m.add({"role": "user", "content": "I bake rye bread."}, user_id="bob", agent_id="chef", infer=False)
    yield m.add("Recipes are in grams.", agent_id="chef", infer=False)
    yield m.get(curry)

    scopes = [{"user_id": "ada"}, {"agent_id": "chef"}, {"run_id": "trip"}, {"user_id": "ada", "agent_id": "chef"}]
    for scope in [*scopes, {"user_id": "nobody"}]:
        yield m.get_all(filters=scope)
        yield m.search("green curry", filters=scope, threshold=0)
    yield m.search("night train to Vienna", filters={"user_id": "ada"}, top_k=1)
    yield len(m.get_all(filters={"user_id": "ada"}, top_k=2)["results"])
    for condition in (
        {"topic": "food"},
        {"labels": "thai"},
        {"actor_id": "Ada"},
        {"topic": {"ne": "food"}},
        {"topic": {"in": ["travel", "work"]}},
        {"topic": {"nin": ["travel"]}},
        {"stars": {"gt": 3, "lte": 5}},
        {"OR": [{"stars": 5}, {"role": "assistant"}]},
        {"AND": [{"topic": "travel"}, {"role": "user"}]},
        {"NOT": [{"topic": "travel"}]},
    ):
        yield texts(m.search("green curry", filters={"user_id": "ada", **condition}, threshold=0))

    yield m.update(curry, "I love red curry.")
    yield m.update(curry, metadata={"stars": 4})
    yield m.get(curry)
    yield m.get(curry)["id"] == curry
    yield m.history(curry)
    yield [event["new_memory"] for event in m.history(curry)]
    yield m.search("curry", filters={"user_id": "ada", "stars": 4})

    yield m.delete(curry)
    yield m.get(curry)
    for mistake in (
        lambda: m.delete(curry),
        lambda: m.update(curry, "Anything."),
        lambda: m.get_all(filters={"topic": "food"}),
        lambda: m.search("curry", filters={"user_id": "ada", "stars": {"near": 4}}),
        lambda: m.delete_all(),
    ):
        with pytest.raises(ValueError):
            mistake()
    for scope in ({"agent_id": "chef"}, {"user_id": "bob", "run_id": "trip"}, {"user_id": "ada"}):
        yield m.delete_all(**scope)
        yield [texts(m.get_all(filters=each)) for each in [*scopes, {"user_id": "bob"}]]


def test_one_program_is_told_the_same_by_both(ours, theirs):
    for step, (got, expected) in enumerate(zip(program(ours), program(theirs), strict=True)):
        assert comparable(got) == comparable(expected), step


def test_an_import_keeps_ids_times_and_metadata(ours, theirs):
    [home] = theirs.add("I live in Leeds.", user_id="ada", metadata={"by": {"form": 2}}, infer=False)["results"]
    theirs.update(home["id"], "I live in Porto.")
    theirs.add({"role": "assistant", "content": "Try the tram."}, user_id="ada", run_id="trip", infer=False)
    exported = json.loads(json.dumps(theirs.get_all(filters={"user_id": "ada"})))

    assert len(ours.import_memories(exported)["results"]) == 2
    assert [ours.get(item["id"]) for item in exported["results"]] == [theirs.get(i["id"]) for i in exported["results"]]
    assert [fact.object for fact in ours.kgmem.facts(user_id="ada", predicate="lives_in")] == ["Porto"]

    ours.update(home["id"], "I live in Lyon.")
    assert ours.import_memories(exported) == {"results": []}
    ours.delete(home["id"])
    assert ours.import_memories(exported["results"]) == {"results": []}
    assert texts(ours.get_all(user_id="ada")) == ["Try the tram."]


def test_a_faulty_export_is_refused_whole(ours):
    good = {"id": "1", "memory": "Likes tea", "user_id": "ada"}
    with pytest.raises(InputError, match=r"results\[1\]: created_at"):
        ours.import_memories([good, {**good, "id": "2", "created_at": "last week"}])
    assert ours.kgmem.users() == []


def test_the_older_keywords(ours):
    ours.add(["I play the cello.", "I keep bees."], user_id="ada", agent_id="pal", metadata={"n": 1}, infer=False)
    ours.add("I play the tuba.", user_id="ada", infer=False)
    [found] = ours.search("Which instrument?", user_id="ada", agent_id="pal", filters={"n": 1}, limit=1)["results"]
    assert found["memory"] == "I play the cello."
    ours.update(memory_id=found["id"], data="I play the viola.")
    assert texts(ours.get_all(user_id="ada", agent_id="pal", limit=100)) == ["I keep bees.", "I play the viola."]
    with pytest.raises(InputError, match="Give it once"):
        ours.get_all(user_id="ada", filters={"user_id": "bob"})


def test_a_filter_finds_what_ranks_low_and_scores_fall(ours):
    ours.add([f"Curry recipe number {n}." for n in range(12)], user_id="ada", infer=False)
    ours.add("The boiler was serviced.", user_id="ada", metadata={"kept": True}, infer=False)
    ours.kgmem.add_document("Curry", "A curry recipe.", user_id="ada")
    assert texts(ours.search("curry", filters={"user_id": "ada", "kept": True}, top_k=1)) == [
        "The boiler was serviced."
    ]
    scores = [item["score"] for item in ours.search("curry recipe", user_id="ada")["results"]]
    assert len(scores) == 13 and scores == sorted(scores, reverse=True)
    assert ours.search("curry recipe", user_id="ada", threshold=scores[0] + 0.001)["results"] == []
    assert len(ours.search("curry recipe", user_id="ada", threshold=scores[-1])["results"]) == 13


def test_an_id_reaches_one_users_memory(ours):
    ids = [ours.add({"id": "1", "content": u}, user_id=u, infer=False)["results"][0]["id"] for u in ("ada", "bob")]
    ours.delete(ids[1])
    ours.delete_all(agent_id="*")
    assert [ours.get(ids[0])["memory"], ours.get(ids[1]), ours.get("1")] == ["ada", None, None]


def test_an_update_replaces_the_facts_and_a_deletion_takes_the_history(any_memory):
    ours = Memory(any_memory)
    [added] = ours.add("I am allergic to peanuts.", user_id="ada", metadata={"by": "form"})["results"]
    ours.update(added["id"], "I am allergic to walnuts.")
    assert [fact.object for fact in any_memory.history(user_id="ada")] == ["walnuts"]
    assert "peanuts" not in any_memory.context("Am I allergic to peanuts?", user_id="ada").text
    assert ours.get(added["id"])["metadata"] == {"by": "form"}
    ours.delete(added["id"])
    assert ours.history(added["id"]) == any_memory.history(user_id="ada") == []


def test_history_keeps_the_latest_updates(ours):
    [added] = ours.add("Draft 0", user_id="ada", infer=False)["results"]
    for text in [*(f"Draft {n}" for n in range(1, 11)), "Long. " * 50, "Final"]:
        ours.update(added["id"], text)
    assert [event["new_memory"] for event in ours.history(added["id"])] == [
        *(f"Draft {n}" for n in range(2, 11)),
        None,
        "Final",
    ]


def test_erasure_reaches_metadata_and_history(ours, tmp_path):
    metadata = {"topic": "health", "visits": [{"note": 'took "Zorvalin"\nat night'}]}
    [added] = ours.add("I saw Dr Quill.", user_id="ada", metadata=metadata, infer=False)["results"]
    ours.update(added["id"], "I saw a doctor.")
    assert ours.get(added["id"])["metadata"] == metadata

    ours.kgmem.erase(user_id="ada", matching='"Zorvalin" at night')
    ours.kgmem.erase(user_id="ada", matching="Quill")
    assert ours.get(added["id"])["metadata"] == {"topic": "health"}
    ours.delete(added["id"])
    stored = (tmp_path / "memory.db").read_bytes()
    assert not [word for word in (b"Zorvalin", b"Quill", b"metadata.topic") if word in stored]


@pytest.mark.parametrize("metadata", [{"note": "x" * 300}, {"a=b": 1}, {"a": "⟧"}, {"a": {1, 2}}, "food"])
def test_metadata_that_cannot_be_kept_is_refused(ours, metadata):
    with pytest.raises(InputError, match="metadata"):
        ours.add("Hello.", user_id="ada", metadata=metadata)
    assert ours.kgmem.users() == []
