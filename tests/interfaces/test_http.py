import json
import logging

import jsonschema
import pytest

from kgmem import Memory, StoreError
from kgmem.interfaces.server.guard import REQUEST_BYTES, REQUEST_DEPTH
from tests.interfaces.servers import client_of, in_thread

JSON = {"Content-Type": "application/json"}
SECRET = "my Zorvalin dose"


class Api:
    """Calls routes for one user, and checks every reply against the OpenAPI document."""

    def __init__(self, client, user_id):
        self.client, self.user_id = client, user_id
        self.document = client.get("/openapi.json").json()
        for schema in self.document["components"]["schemas"].values():
            schema["additionalProperties"] = False
        self.uncalled = {path for path in self.document["paths"] if path.startswith("/v1/")}

    def __call__(self, name, /, **arguments):
        path, user = f"/v1/{name}", {"user_id": self.user_id}
        [(method, operation)] = self.document["paths"][path].items()
        given = {"params": user | arguments} if method == "get" else {"params": user, "json": arguments}
        response = self.client.request(method, path, **given)
        assert response.is_success, response.text
        self.uncalled.discard(path)
        if described := operation["responses"][str(response.status_code)].get("content"):
            if "application/json" not in described:
                return response.content
            schema = described["application/json"]["schema"]
            jsonschema.validate(response.json(), schema | {"components": self.document["components"]})
            return response.json()
        return None


def objects(page):
    return [fact["object"] for fact in page["items"]]


def test_every_route_works_and_replies_as_the_document_says(client, tmp_path):
    api = Api(client, "team/7f 甲?&")
    assert api("configure", timezone="Europe/Lisbon")["timezone"] == "Europe/Lisbon"
    said = [{"role": "user", "content": "I live in Leeds.", "id": "m1", "timestamp": "2020-01-01", "other": 1}]
    assert api("add", messages=said)["episodes"] == ["m1"]
    home = {"subject": "user", "predicate": "lives_in"}
    [porto] = api("remember", **home, object="Oporto", at="2023-01-01", confidence=1)["facts"]
    [porto] = api("correct", fact_id=porto["id"], object="Porto")["facts"]
    assert objects(api("facts", as_of="2021-06-01")) == ["Leeds"]
    assert objects(api("history", **home)) == ["Leeds", "Oporto", "Porto"]
    assert objects({"items": api("profile")["background"]}) == ["Porto"]
    assert "Leeds" in api("search", query="Leeds", kinds=["episode"])[0]["text"]
    assert "Porto" in api("context", query="Where do I live?", recent=[{"content": "Hello."}])["text"]
    api("feedback", query="Leeds", useful=["m1"])

    api("remember", **home, object="Lyon", confidence=0.4)
    [conflict] = api("conflicts")["items"]
    api("settle", conflict_id=conflict["id"], keep="standing")
    assert api("conflicts")["items"] == []
    api("pin", id="m1")
    assert api("pinned")["items"] == ["m1"]
    assert api("pins")["items"][0]["text"] == "I live in Leeds."
    api("unpin", id="m1")
    api("set_block", name="human", text="Writes at night.")
    assert api("blocks") == {"human": "Writes at night."}
    api("remember", subject="user", predicate="todo", object="pay rent", at="2024-01-01", due="2024-01-05", amount=900)
    assert len(api("upcoming", as_of="2024-01-02")["items"]) == 1
    assert api("consolidate")
    assert api("end_fact", fact_id=porto["id"], at="2024-01-01")["superseded"][0]["status"] == "ended"
    assert api("reopen_fact", fact_id=porto["id"])["facts"][0]["status"] == "current"
    assert api("retract", **home, object="Porto")["superseded"][0]["id"] == porto["id"]
    assert any("Leeds" in hit["text"] for hit in api("archive")["items"])
    assert len(api("archive", query="Leeds", limit=1)["items"]) == 1

    assert api("add_document", title="Runbook", text="Restart the queue.", tags=["ops"])["tags"] == ["ops"]
    assert api("context", query="queue", tags=["ops"])["hits"][0]["title"] == "Runbook"
    assert api("documents")["items"][0]["text"] == "Restart the queue."
    assert [api("remove_document", title="Runbook") for _ in range(2)] == [True, False]
    api("save_checkpoint", task="move", state={"boxes": [1, None]}, outcome="failed")
    assert api("checkpoint", task="move")["state"] == api("checkpoints")["items"][0]["state"] == {"boxes": [1, None]}
    assert api("checkpoint", task="other") is None
    api("register_predicate", name="sails", cardinality="many")
    assert "sails" in [predicate["name"] for predicate in api("predicates", limit=1000)["items"]]
    api("set_policy", predicate="sails", fades=False)

    named = {"subject": "Atlas", "predicate": "property"}
    [old] = api("remember", **named, qualifier="database", object="Postgres 14", at="2023-01-01")["facts"]
    [new] = api("remember", **named, qualifier="storage engine", object="Postgres 16")["facts"]
    api("merge_facts", fact_id=new["id"], into=old["id"])
    [merged] = api("facts", **named)["items"]
    api("split_fact", fact_id=merged["id"])
    api("merge_entities", mention="Atlas", into="Borealis")
    assert objects(api("facts", subject="Borealis")) == ["Postgres 14", "Postgres 16"]
    api("split_entity", mention="Atlas")
    assert objects(api("facts", subject="Borealis")) == []
    assert api("reextract")["pending"] == []
    assert api("check")["wrong_facts"] == 0
    (tmp_path / "export.jsonl").write_bytes(api("export"))
    with Memory(":memory:") as other:
        assert other.restore(tmp_path / "export.jsonl") == [api.user_id]

    assert api("erase", message_id="m1", dry_run=True)["messages"] == ["m1"]
    assert api("messages", ids=["m1"])["items"][0]["text"] == "I live in Leeds."
    api("erase", message_id="m1")
    assert api("messages")["items"] == []
    assert api("users")["items"] == ["team/7f 甲?&"]
    api("erase_user")
    assert api("users")["items"] == []
    assert not api.uncalled


def test_the_document_has_no_internals_and_no_page_from_a_cdn(client):
    document = client.get("/openapi.json").text
    assert "slot" not in json.loads(document)["components"]["schemas"]["Fact"]["properties"]
    assert "cypher" not in document.lower()
    assert [client.get(path).status_code for path in ("/docs", "/redoc", "/panel/..%2Fapp.py")] == [404] * 3


@pytest.mark.parametrize("route", ["messages", "facts"])
def test_pages_end_exactly_where_the_list_does(client, memory, route):
    memory.add([f"Line {n}." for n in range(4)], user_id="ada", extract=False)
    for n in range(4):
        memory.remember("user", "owns", f"boat {n}", user_id="ada")
    pages = [client.get(f"/v1/{route}?user_id=ada&limit=2&offset={at}").json() for at in (0, 2, 4)]
    assert [page["next_offset"] for page in pages] == [2, None, None]
    assert len({item["id"] for page in pages for item in page["items"]}) == 4


@pytest.mark.parametrize(
    ("route", "body", "status", "says"),
    [
        ("search", json.dumps({"k": SECRET}), 400, "query: Field required"),
        ("search", json.dumps({"query": "tea", SECRET: 1}), 400, "Extra inputs"),
        ("search", json.dumps({"query": "tea", "user_id": "bo"}), 400, "body.user_id"),
        ("search", json.dumps(SECRET), 400, "body"),
        ("search", f'{{"query": "{SECRET}', 400, "JSON"),
        ("search", b"\xff\xfe\xfd", 400, "body"),
        ("add", json.dumps({"messages": [{"role": SECRET, "content": SECRET}]}), 400, "messages[0].role"),
        ("add", json.dumps({"messages": SECRET * 20_000}), 400, "limit"),
        ("add", '{"messages": ' + "[" * 1_000_000, 400, f"{REQUEST_DEPTH} deep"),
        ("remember", '{"subject": "a", "predicate": "b", "object": "c", "confidence": NaN}', 400, "confidence"),
        ("erase", "{}", 400, "one"),
        ("erase_user", json.dumps({"dryrun": True}), 400, "dryrun"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_names_its_fault_and_echoes_no_text(client, memory, caplog, route, body, status, says):
    caplog.set_level(logging.INFO, "kgmem.server")
    response = client.post(f"/v1/{route}?user_id=ada", content=body, headers=JSON)
    assert response.status_code == status and says in response.json()["detail"]
    assert "Zorvalin" not in response.text + caplog.text
    assert memory.users() == []


def test_brackets_and_odd_characters_in_text_are_only_text(client, memory):
    texts = ["a backslash \\", '" ' + "[{" * 100, "NUL \0, half \ud83d, whole 🙂"]
    body = json.dumps({"messages": texts, "extract": False})
    assert client.post("/v1/add?user_id=ada", content=body, headers=JSON).status_code == 200
    stored = client.get("/v1/messages?user_id=ada").json()["items"]
    assert [m["text"] for m in stored] == [*texts[:2], "NUL \ufffd, half \ufffd, whole 🙂"]


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_request_is_refused(client, chunked):
    chunks = [b" " * 2**20] * (REQUEST_BYTES // 2**20 + 1)
    response = client.post("/v1/add?user_id=ada", content=iter(chunks) if chunked else b"".join(chunks), headers=JSON)
    assert response.status_code == 413 and "16 MiB" in response.json()["detail"]


def test_a_request_without_json_or_a_user_is_told_so(client):
    assert client.post("/v1/add?user_id=ada", content='{"messages": "Hi."}').status_code == 415
    assert "user_id" in client.get("/v1/facts").json()["detail"]


def test_a_crash_is_logged_by_its_place_and_not_by_its_text(client, monkeypatch, caplog):
    def search(self, query, **options):
        raise KeyError(query)

    monkeypatch.setattr(Memory, "search", search)
    response = client.post("/v1/search?user_id=ada", json={"query": SECRET})
    assert response.status_code == 500
    assert "KeyError" in caplog.text and "in search" in caplog.text
    assert "Zorvalin" not in response.text + caplog.text


def test_health_follows_the_store(client, memory, monkeypatch):
    def read(user_id):
        raise StoreError("The disk at /srv/private is gone.")

    assert client.get("/health").json() == {"status": "ok"}
    monkeypatch.setattr(memory._engine.store, "read", read)
    assert client.get("/health").status_code == client.get("/v1/facts?user_id=ada").status_code == 503
    assert "/srv/private" not in client.get("/health").text


def test_a_failed_extraction_says_which_messages_are_stored(tmp_path):
    class Broken:
        name = "broken"

        def extract(self, turns, catalogue):
            raise RuntimeError(turns[0].episode.text)

    with Memory(tmp_path / "m.db", extractor=Broken()) as memory, in_thread(memory) as url, client_of(url) as client:
        response = client.post("/v1/add?user_id=ada", json={"messages": {"id": "m1", "content": SECRET}})
    assert (response.status_code, response.json()["pending"]) == (502, ["m1"])
    assert "Zorvalin" not in response.text
