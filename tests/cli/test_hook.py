"""`kgmem hook`, given what Claude Code gives it."""

import io
import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from kgmem import Memory
from kgmem.interfaces.cli import hook_queue, main


class Conversation:
    """A session of Claude Code, and its log."""

    def __init__(self, folder, name):
        self.name, self.cwd, self.log, self.count = name, str(folder / "shop"), folder / f"{name}.jsonl", 0

    def write(self, *turns):
        with self.log.open("a", encoding="utf-8") as log:
            for text in turns:
                role = ("user", "assistant")[self.count % 2]
                record = {
                    "type": role,
                    "uuid": f"{self.name}-{self.count}",
                    "parentUuid": f"{self.name}-{self.count - 1}" if self.count else None,
                    "sessionId": self.name,
                    "isSidechain": False,
                    "timestamp": f"2025-03-03T09:{self.count:02}:00.000Z",
                    "message": {"role": role, "content": text if role == "user" else [{"type": "text", "text": text}]},
                }
                print(json.dumps(record), file=log)
                self.count += 1

    def event(self, name, **fields):
        common = {"session_id": self.name, "transcript_path": str(self.log), "cwd": self.cwd}
        return json.dumps({**common, "hook_event_name": name, **fields}, ensure_ascii=False)

    def prompt(self, text):
        return self.event("UserPromptSubmit", prompt=text)


@pytest.fixture
def monday(tmp_path):
    return Conversation(tmp_path, "monday")


@pytest.fixture
def hook(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, where only `--flush` stores."""

    def run(given, *arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["kgmem", "hook", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode()), encoding="cp1252"))
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        assert not (status and printed.out)
        return printed.err if status else printed.out

    monkeypatch.setattr(hook_queue.Queue, "flush_in_background", lambda queue: None)
    monkeypatch.setattr(hook_queue, "SETTLING_SECONDS", 0)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.delenv("KGMEM_PROJECT", raising=False)
    monkeypatch.setenv("KGMEM_USER", "ada")
    monkeypatch.setenv("KGMEM_URL", str(tmp_path / "memory.db"))
    return lambda given, *arguments, **expected: run(given, "--timeout", 600, *arguments, **expected)


def stored(memory, project="shop"):
    return [(message.speaker, message.text) for message in memory.messages(user_id=project)]


def test_a_prompt_gets_the_persons_memory_and_this_projects(hook, memory, monday, tmp_path, monkeypatch):
    memory.add("I'm allergic to peanuts.", user_id="ada")
    monday.write("Why does the checkout test time out?", "Two workers shared one Redis database. Set REDIS_DB.")
    assert hook(monday.event("Stop")) == hook("", "--flush") == ""
    assert len(memory.messages(user_id="ada")) == 1

    friday, asked = Conversation(tmp_path, "friday"), "The checkout test times out again. 又超时了。"
    context = hook(friday.prompt(asked))
    assert context.startswith("<memory") and "REDIS_DB" in context and "peanuts" in context
    assert "REDIS_DB" in hook(friday.prompt(f"{'Some output. ' * 20_000}{asked * 50}"))
    assert "REDIS_DB" not in hook(monday.prompt(asked))
    assert hook(friday.prompt(asked), "--user", "bob") == ""

    friday.cwd = str(tmp_path / "elsewhere" / "shop")
    assert "REDIS_DB" not in hook(friday.prompt(asked))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", monday.cwd)
    assert "REDIS_DB" in hook(friday.prompt(asked))


def test_each_turn_is_stored_once_even_without_a_stop_and_stays_erased(hook, memory, monday):
    monday.write("My locker code is Quill.", "Noted.")
    hook(monday.event("Stop"), "--project", "shop")
    hook("", "--flush")
    memory.erase(user_id="shop", matching="Quill")
    hook(monday.prompt("Rename the module."), "--project", "shop")
    monday.write("Rename the module.")
    hook(monday.event("SessionEnd"), "--project", "shop")
    hook("", "--flush")
    assert stored(memory) == [("assistant", "Noted."), ("ada", "Rename the module.")]


def test_turns_wait_for_a_store_that_fails(hook, monday, tmp_path):
    store = tmp_path / "memory.db"
    store.write_text("Not a database.")
    monday.write("Rename the module.", "Done.")
    assert "not a kgmem store" in hook(monday.prompt("Hello"), "--project", "shop", status=1)
    hook("", "--flush", status=1)
    assert "earlier turns failed" in hook(monday.event("SessionEnd"), status=1)
    assert hook(monday.event("SessionEnd")) == ""

    store.unlink()
    hook("", "--flush")
    with Memory(store) as memory:
        assert len(stored(memory)) == 2


def test_a_lost_log_is_reported_once_and_holds_up_no_other(hook, memory, monday, tmp_path):
    monday.write("Rename the module.", "Done.")
    for conversation in (Conversation(tmp_path, "lost"), monday):
        hook(conversation.event("Stop"), "--project", "shop")
    assert "lost.jsonl" in hook("", "--flush", status=1)
    assert len(stored(memory)) == 2
    hook("", "--flush")


def test_a_locked_store_does_not_hold_a_prompt(hook, memory, monday, tmp_path):
    before = set(threading.enumerate())
    with closing(sqlite3.connect(tmp_path / "memory.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "no context within" in hook(monday.prompt("Hello"), "--timeout", 0.05, status=1)
    for thread in set(threading.enumerate()) - before:
        thread.join()


@pytest.mark.parametrize(
    ("given", "arguments", "told"),
    [
        ("", [], "JSON object"),
        ("[]", [], "JSON object"),
        ('{"hook_event_name": "PreToolUse"}', [], "PreToolUse"),
        ('{"hook_event_name": "Stop", "cwd": "/shop"}', [], "transcript_path"),
        (None, ["--projet", "shop"], "--projet"),
        (None, ["--max-tokens", "many"], "--max-tokens"),
        (None, ["--user", " "], "--user"),
        (None, ["--url", "redis://localhost"], "No store speaks"),
    ],
)
def test_no_mistake_has_the_status_that_blocks(hook, monday, given, arguments, told):
    assert told in hook(monday.prompt("Hello") if given is None else given, *arguments, status=1)


def test_stop_returns_while_another_process_stores(memory, monday, tmp_path, monkeypatch):
    # With the assistant's turn alone, that process need not load the extractor.
    monday.count = 1
    monday.write("The build is green.")
    workers, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *given, **options: workers.append(start(*given, **options)))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    store = tmp_path / "memory.db"
    monkeypatch.setattr(sys, "argv", ["kgmem", "hook", "-u", "ada", "--project", "shop", "--url", str(store)])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(monday.event("Stop").encode())))
    with closing(sqlite3.connect(store)) as other, pytest.raises(SystemExit, match="0"):
        other.execute("BEGIN EXCLUSIVE")
        main()
    assert [worker.wait() for worker in workers] == [0]
    assert stored(memory) == [("assistant", "The build is green.")]
