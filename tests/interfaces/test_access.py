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
    routes = [(method, path) for path, item in client.get("/openapi.json").json()["paths"].items() for method in item]
    for method, path in {*routes, ("get", "/panel/graph")} - {("get", "/health"), ("get", "/v1/users")}:
        request = {"method": method, "url": f"{path}?user_id=bo", "json": {}}
        assert client.request(**request).status_code == 401, path
        assert client.request(**request, headers=headers).status_code == 403, path
    assert client.get("/v1/users").status_code == 401
    assert client.get("/v1/users", headers=headers).json()["items"] == ["ada"]
    assert client.get("/v1/blocks", headers=headers).json() == {"human": "Ada's note."}
    assert client.get("/health").status_code == 200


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


def test_a_token_must_be_told_whom_it_reaches():
    with pytest.raises(InputError, match="--all-users"):
        kgmem("token", "create")
