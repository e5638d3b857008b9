import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from kgmem import ExtractionError, InputError, Memory
from kgmem.interfaces.cli import app, files
from tests.llm.scripted import ScriptedServer, refusal

CHAT = "User: I live in Leeds.\nAI: Nice.\nUser: ok\nAI: Nice.\nUser: ok\nUser: I moved to Porto.\n"
TEXTS = [line.partition(": ")[2] for line in CHAT.splitlines()]


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BATCH", 2)
    return str(tmp_path / "memory.db")


@pytest.fixture
def add(url):
    def run(*arguments, **options):
        command = ["add", "--user", "u", "--url", url, *map(str, arguments)]
        return CliRunner().invoke(app, command, catch_exceptions=False, **options)

    return run


@pytest.fixture
def stored(url):
    def messages():
        with Memory(url) as memory:
            return memory.messages(user_id="u")

    return messages


def test_a_message(add, stored):
    result = add(
        "I live in Leeds.", "--session", "s", "--at", "2024-06-01T09:30", "--timezone", "Asia/Tokyo", "--tag", "t"
    )
    [message] = stored()
    assert (message.session_id, message.tags) == ("s", ("t",))
    assert message.said_at.isoformat() == "2024-06-01T09:30:00+09:00"
    assert "Messages added: 1." in result.stdout
    assert "lives_in" in result.stdout


def test_a_file_is_added_once_however_it_is_given(add, save, stored):
    path = save(CHAT)
    result = add(path, "--json")
    added = json.loads(result.stdout)
    assert {fact["object"]: fact["status"] for fact in added["facts"]} == {"Leeds": "ended", "Porto": "current"}
    assert [fact["object"] for fact in added["superseded"]] == ["Leeds"]
    assert "6 have no time" in result.stderr
    for again in (add("--file", path, "--json"), add("-", "--json", input=CHAT)):
        assert json.loads(again.stdout)["skipped"] == 6
    add(save(CHAT + "User: Bye."))
    assert [message.text for message in stored()] == [*TEXTS, "Bye."]


def test_times_are_in_the_users_zone(add, save, stored, url):
    with Memory(url) as memory:
        memory.configure(user_id="u", timezone="Asia/Tokyo")
    add(save("date;role;text\n01/02/2024 09:30;user;Hello"), "--day-first", "--no-extract")
    assert stored()[0].said_at.isoformat() == "2024-02-01T09:30:00+09:00"


KILLED_IN_THE_SECOND_BATCH = """
import os
from kgmem.engine.transaction import Transaction
from kgmem.interfaces.cli import files, main

files._BATCH, finish, batches = 2, Transaction.finish, []
Transaction.finish = lambda transaction: (finish(transaction), batches.append(1), len(batches) == 2 and os._exit(9))
main()
"""


def test_a_run_that_was_killed_is_finished_by_the_next(add, stored, url):
    command = [sys.executable, "-c", KILLED_IN_THE_SECOND_BATCH, "add", "-", "-u", "u", "--url", url, "--no-extract"]
    assert subprocess.run(command, input=CHAT.encode(), check=False).returncode == 9
    assert len(stored()) == 2
    add("-", "--no-extract", input=CHAT)
    assert [message.text for message in stored()] == TEXTS


def test_a_fault_in_the_last_row_stores_nothing(add, save, stored):
    with pytest.raises(InputError, match="line 7"):
        add(save("date,role,text\n" + "2024-06-01,user,Hello\n" * 5 + "2024-06-31,user,Bye"))
    assert stored() == []


def test_ids_that_another_file_used_store_nothing(add, save, stored):
    add(save("id,role,text\n3,user,Hello"), "--no-extract")
    other = save("id,role,text\n1,user,One\n2,user,Two\n3,user,Three")
    with pytest.raises(InputError, match=r"'3' is already stored.*--new-ids"):
        add(other)
    assert len(stored()) == 1
    add(other, "--new-ids", "--no-extract")
    assert len(stored()) == 4


def test_an_erased_message_stays_erased(add, save, stored, url):
    add(save(CHAT), "--no-extract")
    with Memory(url) as memory:
        memory.erase(user_id="u", message_id=stored()[0].id)
    add(save(CHAT), "--no-extract")
    assert [message.text for message in stored()] == TEXTS[1:]


def test_with_the_llm_down_the_whole_file_is_stored_as_pending(add, save, stored):
    with ScriptedServer(refusal(401)) as server, pytest.raises(ExtractionError, match=r"HTTP 401.*4 messages"):
        add(save(CHAT), "--extractor", "llm", env={"KGMEM_LLM_URL": server.url, "KGMEM_LLM_MODEL": "m"})
    assert len(server.requests) == 1
    assert [message.pending for message in stored()] == [True, False, True, False, True, True]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "either a message or a file"),
        (["Hello", "--file", "chat.json"], "either a message or a file"),
        ([" "], "empty"),
        (["mistyped.json"], "No such file"),
        (["Hello", "--at", "soon"], "--at 'soon'"),
        (["-", "--field", "content"], "content=Said"),
    ],
)
def test_bad_arguments(arguments, complaint, add, stored):
    with pytest.raises(InputError, match=complaint):
        add(*arguments)
    assert stored() == []


def test_a_message_that_was_edited_away_makes_no_fact(add, save, sample):
    facts = json.loads(add(save(sample("claude_branches.json")), "--json").stdout)["facts"]
    assert [fact["subject"] == "user" for fact in facts if fact["object"] == "walnuts"] == [False]


def test_a_file_that_was_stored_with_a_hosts_blocks_is_known(add, save, stored, monkeypatch):
    reminder = "<system-reminder>Be brief.</system-reminder>"
    path = save([reminder, f"Hello. {reminder}", "Bye."], "chat.json")
    with monkeypatch.context() as patch:
        patch.setattr("kgmem.ingest.messages.said", lambda text, *_: text)
        add(path, "--no-extract")
    add(path, "--no-extract")
    assert len(stored()) == 3


def test_a_document(add, save, url):
    notes = "```sh\nmake\n```\n# Café\nSofia: I am moving to Berlin.\n```sh\nmake test\n```\n"
    add("An old draft.", "--document", "Notes")
    result = add(save(notes.replace("\n", "\r\n").encode("utf-16"), "notes.md"), "--document", "Notes", "--tag", "work")
    with Memory(url) as memory:
        assert [(d.title, d.text, d.tags) for d in memory.documents(user_id="u")] == [("Notes", notes, ("work",))]
        assert memory.facts(user_id="u") == []
    assert "Passages: 2" in result.stdout
    with pytest.raises(InputError, match=r"notes\.docx: This is a zip"):
        add(save(b"PK\x03\x04", "notes.docx"), "--document", "Notes")
    with pytest.raises(InputError, match="no speakers"):
        add("Hello", "--document", "Notes", "--me", "Ada")
