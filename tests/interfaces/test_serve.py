import re
import subprocess
import sys

import pytest

from tests.interfaces.servers import by_command

COMMAND = "from kgmem.interfaces.cli import main; main()"
EXTRAS = ["fastapi", "uvicorn", "mcp", "langgraph", "langchain_core"]
WITHOUT = f"import sys; sys.modules.update(dict.fromkeys({EXTRAS})); "


def test_workers_serve_one_file_and_log_no_text(tmp_path, memory, monkeypatch):
    monkeypatch.setenv("KGMEM_HOST_TAGS", "env ide")
    memory.set_block("human", "Writes at night.", user_id="ada")
    log = tmp_path / "log"
    with by_command(log, "--url", str(tmp_path / "memory.db"), workers=2) as client:
        assert client.get("/v1/blocks?user_id=ada").json() == {"human": "Writes at night."}
        assert client.get("/v1/facts?user_id=Zorvalin&subject=Zorvalin").status_code == 200
        assert client.get("/Zorvalin").status_code == 404
        assert "<title>kgmem</title>" in client.get("/").text
        assert client.post("/v1/configure?user_id=ada", json={}).json()["host_tags"] == ["env", "ide"]
        # Each on a new connection, which either worker may take.
        for _ in range(20):
            client.get("/health", headers={"Connection": "close"})
        assert 'count{route="/health",status="200"} 20.0' in client.get("/metrics").text
    assert len(set(re.findall(r"Started server process \[(\d+)", log.read_text()))) == 2
    assert "GET /v1/facts 200" in log.read_text() and "Zorvalin" not in log.read_text()


def test_two_servers_on_one_neo4j_see_each_others_writes_and_erasures(tmp_path, neo4j_url):
    def post(client, route, **body):
        return client.post(f"/v1/{route}?user_id=ada", json=body).raise_for_status().json()

    def found(client):
        return [hit["fact"]["object"] for hit in post(client, "search", query="Where do I live?")]

    home = {"subject": "user", "predicate": "lives_in"}
    with by_command(tmp_path / "a", "--url", neo4j_url) as one, by_command(tmp_path / "b", "--url", neo4j_url) as two:
        post(one, "remember", **home, object="Leeds", at="2020-01-01")
        assert found(one) == found(two) == ["Leeds"]
        [porto] = post(two, "remember", **home, object="Porto")["facts"]
        assert found(one) == found(two) == ["Porto"]
        post(one, "erase", fact_id=porto["id"])
        assert found(two) == ["Leeds"]


@pytest.mark.parametrize(
    ("extra", "code", "arguments"),
    [
        ("server", COMMAND, ["serve"]),
        ("mcp", COMMAND, ["mcp", "--user", "ada"]),
        ("langgraph", "import kgmem.interfaces.langgraph", []),
    ],
)
def test_a_missing_extra_names_the_command_that_installs_it(extra, code, arguments):
    ran = subprocess.run([sys.executable, "-c", WITHOUT + code, *arguments], capture_output=True, text=True)
    assert ran.returncode == 1 and ran.stdout == ""
    assert re.search(rf'pip install (-e )?".+\[{extra}\]"', ran.stderr.splitlines()[-1])
