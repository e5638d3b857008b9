import asyncio
import os
import sys

from mcp import Client, StdioServerParameters, stdio_client

from kgmem.interfaces import mcp
from kgmem.interfaces.tools.dispatch import TOOLS

# Stands in for a first-use download, whose tools print from Python and from child processes.
NOISY = """
import subprocess, sys
from kgmem import Memory, ModelError
from kgmem.interfaces.cli import main

def search(*args, **kwargs):
    print("noise from Python")
    subprocess.run([sys.executable, "-c", "print('noise from a child')"])
    raise ModelError("The model cannot be fetched.")

Memory.search = search
main()
"""


def command(tmp_path, *options, start=("-m", "kgmem")):
    arguments = [*start, "mcp", "--user", "ada", "--url", str(tmp_path / "memory.db"), *options]
    return StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))


def test_a_real_client_keeps_and_finds_one_users_memories(tmp_path, memory):
    memory.remember("user", "lives_in", "Oslo", user_id="bo")

    async def main():
        async with Client(command(tmp_path)) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == set(TOOLS)
            assert "memory_context" in client.instructions
            await client.call_tool("memory_remember", {"predicate": "lives_in", "object": "Porto"})
            await client.call_tool("memory_edit_core", {"block": "human", "new_text": "喜欢简短的回答"})
            recalled = (await client.call_tool("memory_context", {"query": "Where do I live?"})).content[0].text
            assert "Porto" in recalled and "喜欢简短的回答" in recalled and "Oslo" not in recalled
            refused = await client.call_tool("memory_search", {"query": "Oslo", "user_id": "bo"})
            assert refused.is_error and "user_id" in refused.content[0].text

    asyncio.run(main())
    assert [fact.object for fact in memory.facts(user_id="ada")] == ["Porto"]


def test_shared_memories_are_read_for_the_asker(memory, monkeypatch):
    for user_id, subject, city in (("acme", "Ada", "Porto"), ("acme", "Bo", "Oslo"), ("other", "Ada", "Leeds")):
        memory.remember(subject, "lives_in", city, user_id=user_id)
    said = []

    async def in_process(server):
        async with Client(server) as client:
            said.append((await client.call_tool("memory_history", {})).content[0].text)

    monkeypatch.setattr(mcp, "_serve", in_process)
    mcp.serve_stdio(memory, "ada", shared=["acme"], asker="Ada")
    assert [line.partition("; ")[2] for line in said[0].splitlines()[1:-1]] == ["memory acme] Ada lives in Porto"]


def test_read_only_offers_and_runs_no_tool_that_writes(tmp_path, memory):
    async def main():
        async with Client(command(tmp_path, "--read-only"), mode="legacy") as client:
            offered = (await client.list_tools()).tools
            assert offered and all(tool.annotations.read_only_hint for tool in offered)
            assert (await client.call_tool("memory_save_message", {"text": "I own a kayak."})).is_error

    asyncio.run(main())
    assert memory.users() == []


def test_stray_output_goes_to_standard_error_and_a_failure_reaches_the_chat(tmp_path):
    async def main(errors):
        async with Client(stdio_client(command(tmp_path, start=("-c", NOISY)), errlog=errors)) as client:
            return await client.call_tool("memory_search", {"query": "tea"})

    with (tmp_path / "errors").open("w") as errors:
        failed = asyncio.run(main(errors))
    assert failed.is_error and "cannot be fetched" in failed.content[0].text
    assert sorted((tmp_path / "errors").read_text().splitlines()) == ["noise from Python", "noise from a child"]
