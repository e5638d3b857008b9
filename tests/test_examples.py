"""Runs each example as a script. They share this process, so that each model is loaded once."""

import io
import runpy
from pathlib import Path

import pytest

from tests.llm.scripted import ScriptedServer

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def output_of(name, *arguments, typed=""):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", [name, *arguments])
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return output_of


def test_every_example_has_a_test():
    assert not [path.name for path in EXAMPLES.glob("*.py") if f"test_{path.stem}" not in globals()]


def test_chat_agent(run):
    assert "learned: user allergic_to peanuts" in run("chat_agent", typed="I'm allergic to peanuts.\n\nThanks.\n")
    assert "allergic to peanuts" in run("chat_agent", typed="Suggest a snack.\n")


def test_chat_agent_gives_a_configured_model_what_it_recalls(run, monkeypatch):
    run("chat_agent", typed="I'm allergic to peanuts.")
    with ScriptedServer("Try an apple.") as server:
        monkeypatch.setenv("KGMEM_LLM_URL", server.url)
        monkeypatch.setenv("KGMEM_LLM_MODEL", "scripted")
        assert "agent: Try an apple." in run("chat_agent", typed="Suggest a snack.")
    assert "peanuts" in server.requests[0].system


def test_langgraph_agent(run):
    last_result = run("langgraph_agent").rpartition("<memory")[2]
    assert "Porto" in last_result and "Leeds" in last_result


def test_coding_agent(run):
    _, package, deadline, deploy, flaky = f"\n{run('coding_agent')}".split("\n> ")
    assert all("pnpm" in context and "British English" in context for context in (package, deadline, deploy, flaky))
    assert "Redis" not in package
    assert "April 11" in deadline and all("outdated" in line for line in deadline.splitlines() if "March 14" in line)
    assert "make rollback" in deploy and "Runbook" in deploy
    assert "REDIS_DB" in flaky


def test_time_travel(run):
    answers = [line.rpartition(": ")[2] for line in run("time_travel").splitlines() if line.startswith(("Now", "At"))]
    assert answers == ["Porto", "Leeds", "Porto", "Lyon", "Leeds"]


def test_chinese(run):
    february, july, reminder, *context = run("chinese").splitlines()
    assert "allergic_to 花生" in february and "lives_in 苏州" in february
    assert "花生" not in july and "lives_in 杭州" in july
    assert "2025-07-02 15:00" in reminder
    assert "用户住在杭州" in "".join(context)


def test_neo4j_graph(run, neo4j_url):
    assert "Lisbon" in run("neo4j_graph", neo4j_url)
