"""`kgmem browse`."""

import os
import re
import shlex
import shutil
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from kgmem import InputError, Memory
from kgmem.entries import COPY
from kgmem.exchange.browsing import copy_id
from kgmem.store import open_store
from tests.neo4j.story import Scripted, tell


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "my memory.db"
    with Memory(path, extractor=Scripted()) as memory:
        tell(memory)
    return path


@pytest.fixture
def on_server(launched):
    with Memory(launched.status().url) as memory:
        yield memory


def browse(kgmem, url, user="ada"):
    return kgmem("browse", "--user", user, "--url", url, "--no-open")


def link_in(output):
    return re.search(r"http://\S+", output)[0]


def notes(path):
    with closing(open_store(path)) as store, store.read("ada") as reader:
        return [entry.value for entry in reader.entries(COPY.id())]


def test_each_copy_is_fresh_and_the_noted_command_removes_it(source, on_server, kgmem):
    on_server.remember("user", "lives_in", "Quito", user_id="ada")
    browse(kgmem, source)
    with Memory(source) as memory:
        memory.retract("user", "likes", "jazz", user_id="ada")
        browse(kgmem, source)
        assert on_server.history(user_id="copy of ada") == memory.history(user_id="ada")
        [note] = notes(source)
        [reported] = memory.erase(user_id="ada", message_id="m0").copies
    assert note["remove"] in reported
    assert "removed" in kgmem(*shlex.split(note["remove"])[1:])
    assert notes(source) == []
    assert on_server.users() == ["ada"]
    assert [fact.object for fact in on_server.facts(user_id="ada")] == ["Quito"]


def test_a_real_memory_under_the_copys_id_is_left_alone(source, on_server, kgmem):
    on_server.remember("user", "lives_in", "Quito", user_id=copy_id("ada"))
    for extra in ("--no-open", "--remove"):
        with pytest.raises(InputError, match="left alone"):
            kgmem("browse", "--user", "ada", "--url", source, extra)
    assert [fact.object for fact in on_server.facts(user_id=copy_id("ada"))] == ["Quito"]
    assert notes(source) == []


def test_no_server_is_started_for_an_unknown_user_or_a_copy_that_cannot_exist(source, kgmem, tmp_path):
    with pytest.raises(InputError, match="no memory of 'bo'"):
        browse(kgmem, source, "bo")
    assert "no copy" in kgmem("browse", "--remove", "--user", "ada", "--url", source)
    assert not (tmp_path / "data" / "neo4j").exists()


def test_a_memory_on_neo4j_is_shown_in_place(launched, on_server, kgmem, monkeypatch, tmp_path):
    on_server.remember("user", "lives_in", "Quito", user_id="ada")
    url, (_, password) = launched.status().url, launched.auth
    assert link_in(browse(kgmem, url)).endswith("#user=ada")
    odd = 'a"\\u0022 $user_id'
    on_server.remember("user", "likes", "tea", user_id=odd)
    [query] = parse_qs(urlsplit(link_in(browse(kgmem, url, odd))).query)["arg"]
    assert {row["path"]["nodes"][0]["properties"]["user_id"] for row in on_server.cypher(query)} == {odd}
    on_server.erase_user(odd)
    monkeypatch.setenv("KGMEM_DATA_DIR", str(tmp_path))
    elsewhere = browse(kgmem, url.replace("://", f"://neo4j:{password}@"))
    assert password not in elsewhere
    [query] = parse_qs(urlsplit(link_in(elsewhere)).query)["arg"]
    assert len(on_server.cypher(query)) == 2
    assert on_server.users() == ["ada"]


def test_browser_opens_on_the_styled_graph_with_the_favourites(source, launched, kgmem):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not on PATH.")
    link = link_in(browse(kgmem, source))
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=chromium, args=[only_loopback]).new_page()
        page.set_default_timeout(120_000)
        page.goto(link)
        page.get_by_test_id("password").fill(launched.auth[1])
        page.get_by_test_id("connect").click()
        # Superseded facts are grey, and Leeds is the only one.
        expect(page.locator("g.node circle.b-outline[fill='#DADDE2'][stroke='#A5ABB6']")).to_have_count(
            1, timeout=120_000
        )
        page.get_by_test_id("navigationFavorites").click()
        page.get_by_test_id("expandFolder-kgmem").click()
        expect(page.get_by_text("Current facts")).to_be_visible()
