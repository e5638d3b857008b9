"""`kgmem neo4j start`, `stop` and `status`."""

import json
import os
import socket
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict

import httpx
import psutil
import pytest

from kgmem import InputError, KgmemError, Memory, StoreError
from kgmem.store import open_store
from kgmem.store.neo4j.local import LocalNeo4j, Running, artifacts
from kgmem.store.neo4j.local.home import write_settings


def test_it_listens_on_loopback_alone_and_sends_nothing(launched):
    running = launched.status()
    sockets = psutil.Process(running.pid).net_connections("inet")
    assert {held.type for held in sockets} == {socket.SOCK_STREAM}
    addresses = {end.ip for held in sockets for end in (held.laddr, held.raddr) if end}
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1"}
    listening = {held.laddr.port for held in sockets if held.status == psutil.CONN_LISTEN}
    assert listening == {running.bolt_port, running.http_port}


def test_the_password_is_private_and_found_without_help(launched, kgmem):
    url, password = launched.status().url, launched.auth[1]
    assert stat.S_IMODE(launched.password_file.stat().st_mode) == 0o600
    assert stat.S_IMODE(launched.home.stat().st_mode) == 0o700
    assert password not in kgmem("neo4j", "status") + str(psutil.Process(launched.status().pid).cmdline())
    with closing(open_store(url.replace("127.0.0.1", "localhost"))) as store:
        assert store.users() == []
    with pytest.raises(StoreError, match="refused"):
        open_store(url, auth=("neo4j", "neo4j"))


def test_browser_is_served_and_may_reach_nothing_else(launched):
    page = httpx.get(launched.status().browser_url, trust_env=False)
    assert "Neo4j Browser" in page.text
    assert "http" not in page.headers["content-security-policy"]


def test_load_csv_reads_neither_files_nor_urls(launched):
    (launched.home / "import").mkdir(exist_ok=True)
    (launched.home / "import" / "rows.csv").write_text("a,b\n")
    running = launched.status()
    with Memory(running.url) as memory:
        for source in ("file:///rows.csv", running.browser_url):
            with pytest.raises(KgmemError, match=r"(?i)allow_csv|blocklist|forbidden|ExternalResource"):
                memory.cypher("LOAD CSV FROM $source AS row RETURN row", source=source)


def test_starting_again_finds_the_same_server(launched, kgmem):
    running = launched.status()
    assert json.loads(kgmem("neo4j", "start", "--json"))["pid"] == running.pid
    with pytest.raises(StoreError, match="kgmem neo4j stop"):
        launched.start(running.http_port)


def test_a_pid_that_another_process_has_taken_is_left_alone(kgmem):
    server = LocalNeo4j()
    server.home.mkdir(parents=True)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        stale = Running(pid=other.pid, version="5", bolt_port=1, http_port=2, browser_folder=None)
        (server.home / "server.json").write_text(json.dumps(asdict(stale)))
        assert "not running" in kgmem("neo4j", "status", code=3)
        assert "not running" in kgmem("neo4j", "stop")
        other.communicate(b"\n")
    assert other.returncode == 0


def test_a_port_that_is_taken_or_impossible():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(StoreError, match=f"Port {port} .*--http-port"):
            LocalNeo4j().start(0, port)
    with pytest.raises(InputError, match="--bolt-port 70000"):
        LocalNeo4j().start(70000, 0)


@pytest.mark.skipif(os.name != "posix", reason="the stand-ins for Java and Maven are shell scripts")
@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ({}, "needs Java, and none was found"),
        ({"java": "echo 'java version \"1.8.0_402\"' >&2"}, "needs Java 17 or later.*1.8.0"),
        ({"java": "echo 'openjdk version \"21\"' >&2"}, "`mvn` is not on PATH"),
        (
            {"java": "echo 'openjdk version \"21\"' >&2", "mvn": "echo '[ERROR] No route'; exit 1"},
            "Maven could not fetch Neo4j: No route",
        ),
    ],
)
def test_missing_or_failing_tools(tmp_path, monkeypatch, tools, message):
    for name, script in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("KGMEM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(StoreError, match=message):
        LocalNeo4j().start(0, 0)
    assert not (tmp_path / "cache" / "neo4j" / f"server-{artifacts.VERSION}").exists()


def test_a_server_that_dies_while_starting_says_why(launched, tmp_path, monkeypatch):
    monkeypatch.setenv("KGMEM_NEO4J_JAVA_OPTIONS", "--no-such-option")
    with pytest.raises(StoreError, match=r"stopped while starting.*\n.*console\.log"):
        LocalNeo4j(tmp_path / "other").start(0, 0)


def test_settings_of_ones_own_replace_the_defaults(tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf" / "custom.conf").write_text("server.memory.pagecache.size = 4g\n")
    write_settings(tmp_path, 1, 2)
    lines = (tmp_path / "conf" / "neo4j.conf").read_text().splitlines()
    assert [line for line in lines if "pagecache" in line] == ["server.memory.pagecache.size = 4g"]
