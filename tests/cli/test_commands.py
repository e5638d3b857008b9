"""The command line, as people and programs use it."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

from kgmem import Memory
from kgmem.interfaces.cli import app, main
from kgmem.model import Fact
from kgmem.resources import cache_dir

# Fails on any use of the network, then reports which heavy libraries the command imported.
WATCHED = """
import atexit, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"network use: {arguments}")
sys.addaudithook(refuse)
heavy = {"torch", "spacy", "onnxruntime", "sentence_transformers", "networkx", "neo4j", "fastapi"}
atexit.register(lambda: print(*sorted(heavy & set(sys.modules)), file=sys.stderr))
from kgmem.interfaces.cli import main
main()
"""


@pytest.fixture
def kgmem(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["kgmem", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed.err if status else printed.out

    monkeypatch.setenv("KGMEM_USER", "ada")
    return run


@pytest.fixture
def moved(kgmem):
    kgmem("add", "I live in Leeds.", "--at", "2023-01-01")
    kgmem("add", "I live in Porto now. [bold]\x1b[2J", "--at", "2024-01-01")


def test_the_demo_shows_a_move_a_taste_and_the_sources_of_an_answer(kgmem):
    sections = {text.partition("\n")[0]: text for text in kgmem("demo").split("\n\n")}
    move, taste, then, now = (
        next(text for title, text in sections.items() if words in title)
        for words in ("A move", "changed taste", "As of 2026", "As of now")
    )
    assert [line.split()[2] for line in move.splitlines() if "lives_in" in line] == ["Leeds", "Porto"]
    assert any("coffee" in line and "ended" in line for line in taste.splitlines())
    assert "I work at Brindlewood" in then
    assert "I just started at Douro Freight" in now
    assert kgmem("users", "--json") == "[]\n"


def test_programs_get_json(kgmem, moved):
    def objects(*arguments):
        return [fact["object"] for fact in json.loads(kgmem(*arguments, "--json"))]

    assert (objects("facts"), objects("facts", "--as-of", "2023-06-01")) == (["Porto"], ["Leeds"])
    assert objects("history", "--predicate", "lives_in") == ["Leeds", "Porto"]
    assert json.loads(kgmem("search", "my home", "--kind", "fact", "--json"))[0]["fact"]["object"] == "Porto"
    assert "Porto" in json.loads(kgmem("context", "where do I live?", "--json"))["text"]


def test_facts_are_stated_and_amended(kgmem):
    def stated(*arguments):
        return json.loads(kgmem(*arguments, "--json"))["facts"][0]

    typo = stated("remember", "user", "lives_in", "Prto", "--at", "2023-01-01")
    assert "Porto" in kgmem("correct", typo["id"], "Porto")
    kgmem("remember", "user", "lives_in", "Lyon", "--confidence", "0.4")
    [conflict] = json.loads(kgmem("conflicts", "--json"))
    assert conflict["id"] in kgmem("conflicts")
    kgmem("settle", conflict["id"], "--keep", "standing")
    assert "ended" in kgmem("retract", "user", "lives_in", "Porto", "--must-end")
    rent = stated("remember", "user", "todo", "pay rent", "--due", "2099-01-05", "--amount", "900.10", "--unit", "EUR")
    assert rent["amount"] == "900.10"
    assert "pay rent" in kgmem("upcoming", "--as-of", "2098-12-20", "--days", "30")
    kgmem("pin", rent["id"])
    assert rent["id"] in kgmem("pinned")
    kgmem("unpin", rent["id"])
    assert kgmem("pinned") == "Nothing is pinned.\n"
    for flag, safety in (("--safety", "True"), ("--category=other", "True"), ("--no-safety", "False")):
        kgmem("register-predicate", "sails", flag)
        assert ["sails", "single", "other", safety] in map(str.split, kgmem("predicates").splitlines())


def test_notes_tasks_and_documents(kgmem):
    kgmem("set-block", "human", "Writes at night.")
    assert "Writes at night." in kgmem("blocks")
    kgmem("set-block", "human", "")
    assert kgmem("blocks") == "No blocks.\n"
    kgmem("save-checkpoint", "move", "--state", '{"boxes": 3}', "--outcome", "failed")
    assert json.loads(kgmem("checkpoint", "move", "--json"))["state"] == {"boxes": 3}
    assert '{"boxes": 3}' in kgmem("checkpoints", "--task", "move")
    assert kgmem("checkpoint", "other") == "No checkpoints.\n"
    with Memory() as memory:
        memory.add_document("Runbook", "Restart the queue.", user_id="ada", at="2024-01-01", tags=["ops"])
    assert kgmem("documents").splitlines()[-1].split()[::3] == ["Runbook", "ops"]
    assert "Runbook" in kgmem("search", "queue")
    assert kgmem("remove-document", "Runbook") == "Erased.\n"
    assert "no document" in kgmem("remove-document", "Runbook")


def test_several_memories_are_read_together_and_filtered(kgmem):
    kgmem("add", "I live in Leeds.", "--tag", "home")
    kgmem("remember", "Ada", "works_at", "Brindlewood", "--user", "team")
    table = kgmem("facts", "--shared", "team", "--asker", "Ada", "--subject", "user")
    assert [line.split()[0:4:3] for line in table.splitlines()[2:]] == [["ada", "Leeds"], ["team", "Brindlewood"]]
    for read in (["facts"], ["context", "Where does Ada live and work?"]):
        filtered = kgmem(*read, "--shared", "team", "--tag", "home")
        assert "Leeds" in filtered and "Brindlewood" not in filtered


def test_masking_and_host_tags_are_set_before_the_command(kgmem):
    kgmem("--host-tag", "ide", "add", "<ide>I live in Leeds.</ide> My password is hunter2-x9Q.")
    assert "Leeds" not in kgmem("facts")
    assert "hunter2" not in kgmem("context", "password")
    assert "hunter2" in kgmem("--no-mask-secrets", "context", "password")


def test_on_windows_a_message_is_not_expanded_and_a_path_is(kgmem, monkeypatch, tmp_path):
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    text = "~/notes and $KGMEM_USER are in %TEMP%"
    kgmem("add", text, "--no-extract")
    assert text in kgmem("messages")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    kgmem("export", "~/all.jsonl")
    assert kgmem("import", "~/all.jsonl", "--url", "~/second.db") == "Imported 1 user.\n"
    assert text in kgmem("messages", "--url", "~/second.db")


@pytest.mark.parametrize(
    "command",
    [
        *("facts", "history", "search tea", "context tea", "users", "messages", "documents", "profile", "configure"),
        *("export all.jsonl", "doctor", "consolidate", "reextract", "train", "erase --all", "pin m1", "cypher current"),
        *("browse --no-open", "mcp --read-only"),
    ],
)
def test_a_mistyped_store_is_not_created(kgmem, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert "no store at" in kgmem(*command.split(), "--url", "typo/memory.db", status=2)
    assert list(tmp_path.iterdir()) == []


def test_tables_show_text_as_text(kgmem, moved):
    table = kgmem("search", "Porto")
    assert "[bold]" in table
    assert "\x1b" not in table


def test_erase_previews_and_then_erases(kgmem, moved):
    assert "Porto" in kgmem("erase", "--matching", "porto", "--dry-run")
    kgmem("erase", "--matching", "port", "--whole-words")
    assert "Porto" in kgmem("facts")
    assert kgmem("sizes").split()[-4:] == ["1", "2", "2", "0"]
    kgmem("erase", "--matching", "porto")
    assert "Leeds" in kgmem("facts")
    kgmem("erase", "--all")
    assert kgmem("facts") == "No facts.\n"


def test_memories_move_between_stores(kgmem, moved, tmp_path):
    kgmem("export", tmp_path / "all.jsonl")
    kgmem("import", tmp_path / "all.jsonl", "--url", tmp_path / "second.db")
    kgmem("copy", tmp_path / "second.db", tmp_path / "third.db")
    assert kgmem("history", "--json", "--url", tmp_path / "third.db") == kgmem("history", "--json")
    kgmem("export", tmp_path / "ada.graphml", "--user", "ada")
    assert "SUPERSEDES" in (tmp_path / "ada.graphml").read_text(encoding="utf-8")


def test_doctor_finds_damage_and_repairs_it(kgmem, moved):
    with Memory() as memory, memory._engine.write("ada") as transaction:
        transaction.delete(Fact, [fact.id for fact in transaction.records.since(Fact)])
    kgmem("doctor", status=1)
    assert "FAILED" not in kgmem("doctor", "--repair")
    assert "Porto" in kgmem("facts")


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["facts", "--as-of", "soon"], 2, "ISO 8601"),
        (["save-checkpoint", "move", "--state", "half"], 2, "takes JSON"),
        (["remember", "user", "bought", "tea", "--amount", "some"], 2, "must be a number"),
        (["erase"], 2, "exactly one"),
        (["facts", "--url", __file__], 1, "not a kgmem store"),
        (["copy", "missing.db", ":memory:"], 2, "no store at"),
        (["reextract", "--extractor", "llm"], 2, "KGMEM_LLM_URL"),
    ],
)
def test_an_error_is_one_line_with_its_fix(kgmem, arguments, status, says):
    [line] = kgmem(*arguments, status=status).splitlines()
    assert says in line


@pytest.mark.parametrize(
    ("arguments", "imported"),
    [(["--help"], []), (["facts"], []), (["search", "where do I live?"], ["onnxruntime"]), (["add", "I row."], None)],
)
def test_a_command_works_offline_and_loads_only_what_it_needs(moved, arguments, imported):
    result = subprocess.run([sys.executable, "-c", WATCHED, *arguments], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert imported in (None, result.stderr.split())


def test_a_search_leaves_no_device_id_or_queued_telemetry(moved, tmp_path):
    # ONNX Runtime reports from native code, which the audit hook cannot see, but it keeps its queue in the home.
    home = tmp_path / "home"
    home.mkdir()
    inherited = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "CI"}
    folders = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "KGMEM_CACHE_DIR": str(cache_dir())}
    subprocess.run([sys.executable, "-m", "kgmem", "search", "home"], env=inherited | folders, check=True)
    assert list(home.rglob("*")) == []


def test_chinese_reaches_a_pipe_in_any_locale(kgmem):
    kgmem("add", "我住在苏州。")
    command = [sys.executable, "-m", "kgmem", "facts", "--json"]
    output = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True)
    assert json.loads(output.stdout)[0]["object"] == "苏州"


def test_a_mistyped_user_does_not_pass_for_an_erasure_or_an_export(kgmem, tmp_path):
    erased = CliRunner().invoke(app, ["erase", "--all", "--user", "adda"])
    assert (erased.exit_code, "holds nothing about 'adda'" in erased.stderr) == (0, True)
    assert "holds nothing" in kgmem("export", tmp_path / "adda.graphml", "--user", "adda", status=2)
