import hashlib
import json
import os
import stat

import pytest
from typer.testing import CliRunner

from kgmem import InputError, StoreError
from kgmem.interfaces.cli import app
from kgmem.interfaces.server.access import Access, Refusal
from kgmem.interfaces.server.tokens import Tokens

# Reserved for documentation. These tests only pass it around as text.
ELSEWHERE = "192.0.2.7"


def kgmem(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout.strip()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def routes_of_a_user(client):
    """The method, the path and whether it writes."""
    yield "get", "/panel/graph", False
    for path, item in client.get("/openapi.json").json()["paths"].items():
        [(method, operation)] = item.items()
        if path not in ("/health", "/metrics", "/v1/users", "/v1/predicates", "/v1/register_predicate"):
            yield method, path, operation["tags"] == ["write"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000", "Origin": "http://[::1]:9000"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:3000"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert [client.get(path, headers=headers).status_code for path in ("/v1/users", "/")] == [status] * 2


@pytest.mark.parametrize(
    "options",
    [("--host", host) for host in ("0.0.0.0", "::", "", ELSEWHERE, "localhost.example")]
    + [("--allow-host", "memory.example")],
)
def test_the_command_refuses_to_let_others_in_without_a_token(options, monkeypatch):
    monkeypatch.setattr("uvicorn.run", lambda *args, **kwargs: pytest.fail("it would have listened"))
    with pytest.raises(InputError, match="kgmem token create"):
        kgmem("serve", *options)


def test_with_a_token_other_addresses_are_allowed_and_hosts_can_be_named():
    token, _ = Tokens().create()
    access = Access.on("0.0.0.0", Tokens())
    access.check_source("memory.example", "https://memory.example")
    assert access.grant_for(f"Bearer {token}", ELSEWHERE).user_id is None
    named = Access.on("0.0.0.0", Tokens(), ["Memory.example"])
    named.check_source("memory.example:443", None)
    with pytest.raises(Refusal):
        named.check_source("other.example", None)


def test_a_client_that_a_proxy_brings_in_needs_a_token(client):
    assert client.get("/v1/users", headers={"X-Forwarded-For": ELSEWHERE}).status_code == 401


def test_a_token_for_one_user_reaches_no_other_on_any_route(client, memory):
    memory.set_block("human", "Ada's note.", user_id="ada")
    memory.set_block("human", "Bo's note.", user_id="bo")
    headers = bearer(kgmem("token", "create", "--user", "ada"))
    for method, path, _ in routes_of_a_user(client):
        request = {"method": method, "url": f"{path}?user_id=bo", "json": {}}
        assert client.request(**request).status_code == 401, path
        assert client.request(**request, headers=headers).status_code == 403, path
    assert client.get("/v1/users").status_code == 401
    assert client.get("/v1/users", headers=headers).json()["items"] == ["ada"]
    assert client.get("/v1/blocks", headers=headers).json() == {"human": "Ada's note."}
    assert client.get("/health").status_code == 200


def test_a_token_writes_only_where_it_may(client, memory):
    memory.set_block("human", "The team's note.", user_id="team")
    headers = bearer(kgmem("token", "create", "--user", "ada", "--read", "team", "--write", "atlas"))
    routes = list(routes_of_a_user(client))
    assert {path for method, path, writes in routes if method == "post" and not writes} == {"/v1/search", "/v1/context"}
    for method, path, writes in routes:
        for user in ("team", "atlas"):
            status = client.request(method, f"{path}?user_id={user}", json={}, headers=headers).status_code
            assert status == 403 if writes and user == "team" else status in (200, 400), (path, user)
    assert client.get("/v1/blocks?user_id=team", headers=headers).json() == {"human": "The team's note."}
    assert client.get("/v1/users", headers=headers).json()["items"] == ["ada", "atlas", "team"]
    assert kgmem("token", "list").splitlines()[-1].split()[1:6] == ["ada", "ada,", "atlas,", "team", "ada,"]


@pytest.mark.parametrize("route", ["facts", "history", "search", "context"])
def test_several_memories_are_read_only_if_each_may_be(client, memory, route):
    for user, city in {"ada": "Leeds", "team": "Porto", "bo": "Lyon"}.items():
        memory.remember("user", "lives_in", city, user_id=user)
    headers = bearer(kgmem("token", "create", "--user", "ada", "--read", "team"))

    def read(*shared):
        if route in ("facts", "history"):
            return client.get(f"/v1/{route}", params={"shared": shared}, headers=headers)
        return client.post(
            f"/v1/{route}", json={"query": "Who lives in which city?", "shared": shared}, headers=headers
        )

    assert [city in read("team").text for city in ("Leeds", "Porto", "Lyon")] == [True, True, False]
    assert [read(*shared).status_code for shared in (["bo"], ["team", "bo"], ["tea"], [""])] == [403] * 4


@pytest.mark.parametrize(
    ("options", "statuses"),
    [
        (["--all-users"], [204, 204, 200]),
        (["--user", "ada"], [403, 204, 403]),
        (["--write", "ada"], [403, 403, 403]),
        (["--metrics"], [403, 403, 200]),
    ],
)
def test_what_concerns_all_users_needs_a_token_for_that(client, memory, options, statuses):
    client.headers.update(bearer(kgmem("token", "create", *options)))
    responses = [
        client.post("/v1/register_predicate", json={"name": "sails"}),
        client.post("/v1/set_policy", json={"predicate": "owns", "fades": False}),
        client.get("/metrics"),
    ]
    assert [response.status_code for response in responses] == statuses
    assert memory.users() == (["ada"] if "--user" in options else [])
    assert client.get("/v1/facts?user_id=bo").status_code == (200 if "--all-users" in options else 403)
    assert client.get("/metrics", headers=bearer("unknown")).status_code == 401


def test_the_tokens_of_the_first_release_keep_their_meaning(client):
    rows = [
        {"id": key, "user_id": user, "created_at": "2025-01-01", "sha256": hashlib.sha256(key.encode()).hexdigest()}
        for key, user in (("one", "ada"), ("all", None))
    ]
    Tokens().path.parent.mkdir(parents=True, exist_ok=True)
    Tokens().path.write_text(json.dumps({"tokens": rows}))

    def statuses(token):
        write = {"json": {"name": "human", "text": "A note."}, "headers": bearer(token)}
        return [
            client.post(f"/v1/set_block{query}", **write).status_code for query in ("", "?user_id=a", "?user_id=ada")
        ]

    for _ in ("as released", "as written again"):
        assert (statuses("one"), statuses("all")) == ([204, 403, 204], [400, 204, 204])
        Tokens().create(reads=["team"])


def test_a_token_that_lacks_one_of_its_lists_does_not_reach_all():
    Tokens().create(reads=["team"])
    [row] = json.loads(Tokens().path.read_text())["tokens"]
    del row["writes"]
    Tokens().path.write_text(json.dumps({"tokens": [row]}))
    with pytest.raises(StoreError, match="not a token file"):
        Tokens().stored()


def test_revoking_works_at_once_and_never_opens_the_server(client):
    token = kgmem("token", "create", "--all-users")
    assert client.get("/v1/users", headers=bearer(token)).status_code == 200
    assert client.get("/v1/users", headers=bearer(token[:-1])).status_code == 401
    [listed] = json.loads(kgmem("token", "list", "--json"))
    kgmem("token", "revoke", listed["id"])
    assert client.get("/v1/users", headers=bearer(token)).status_code == 401
    assert Access.on("127.0.0.1", Tokens()).needs_token
    Tokens().path.unlink()
    assert client.get("/v1/users").status_code == 401


def test_the_token_file_is_private_and_holds_no_token():
    token, _ = Tokens().create("ada")
    assert token[-20:] not in Tokens().path.read_text()
    assert os.name == "nt" or stat.S_IMODE(Tokens().path.stat().st_mode) == 0o600


def test_a_damaged_token_file_lets_nobody_in(client):
    token, _ = Tokens().create()
    Tokens().path.write_text("[]")
    assert client.get("/v1/users", headers=bearer(token)).status_code == 500
    with pytest.raises(StoreError, match="not a token file"):
        Access.on("127.0.0.1", Tokens())


def test_a_token_may_come_from_the_environment_if_it_is_long_enough(monkeypatch):
    monkeypatch.setenv("KGMEM_TOKEN", "short")
    with pytest.raises(InputError, match="at least 16"):
        Tokens()
    monkeypatch.setenv("KGMEM_TOKEN", "a-token-of-some-length")
    assert Access.on("::", Tokens()).grant_for("bearer a-token-of-some-length", ELSEWHERE).user_id is None


@pytest.mark.parametrize("options", [(), ("--all-users", "--read", "team")])
def test_a_token_must_be_told_whom_it_reaches(options):
    with pytest.raises(InputError, match="--all-users"):
        kgmem("token", "create", *options)
