import asyncio
from dataclasses import dataclass

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode

from kgmem import InputError
from kgmem.interfaces.asynchronous import AsyncMemory
from kgmem.interfaces.langgraph import MemoryState, memory_tools, recall_node, remember_node


def run_as(user_id, thread_id="one"):
    return {"configurable": {"user_id": user_id, "thread_id": thread_id}}


def chat(memory, checkpointer=None):
    steps = [
        ("recall", recall_node(memory)),
        ("reply", lambda state: {"messages": [AIMessage("Noted.")]}),
        ("remember", remember_node(memory)),
    ]
    return StateGraph(MemoryState).add_sequence(steps).add_edge(START, "recall").compile(checkpointer)


def called(memory, name, arguments, config=None, context=None):
    graph = StateGraph(MemoryState).add_node(ToolNode(memory_tools(memory))).add_edge(START, "tools").compile()
    call = AIMessage("", tool_calls=[{"id": "1", "name": name, "args": arguments}])
    return graph.invoke({"messages": [call]}, config, context=context)["messages"][-1]


def test_what_one_thread_learns_the_same_users_next_thread_recalls(memory):
    graph = chat(memory, InMemorySaver())
    graph.invoke({"messages": [HumanMessage([{"type": "text", "text": "I'm allergic to peanuts."}])]}, run_as("ada"))
    snack = {"messages": [("user", "Suggest a snack.")]}
    assert "peanuts" in graph.invoke(snack, run_as("ada", "two"))["memory"]
    assert graph.invoke(snack, run_as("bo", "three"))["memory"] == ""


def test_each_turn_is_stored_once_even_if_the_history_is_edited(memory):
    graph = chat(memory, InMemorySaver())
    earlier = [("system", "Be brief."), HumanMessage("Hello.", id="1"), ("ai", "Hi."), ("user", "One.")]
    graph.invoke({"messages": earlier}, run_as("ada"))
    graph.invoke(
        {"messages": [HumanMessage("Shortened.", id="1"), ("user", "Two."), ("user", "Three.")]}, run_as("ada")
    )
    stored = memory.messages(user_id="ada", session_id="one")
    assert [m.text for m in stored] == ["Hello.", "Hi.", "One.", "Noted.", "Two.", "Three.", "Noted."]


def test_it_runs_under_asyncio_without_a_checkpointer(tmp_path):
    async def main():
        async with AsyncMemory(tmp_path / "memory.db") as memory:
            await chat(memory).ainvoke({"messages": "I live in Porto."}, {"configurable": {"user_id": "ada"}})
            return await memory.facts(user_id="ada")

    assert [fact.object for fact in asyncio.run(main())] == ["Porto"]


def test_tools_take_the_user_from_the_run_and_never_from_the_model(memory):
    fact = {"predicate": "lives_in", "object": "Porto"}
    assert called(memory, "memory_remember", fact | {"user_id": "bo"}, run_as("ada")).status == "error"
    assert called(memory, "memory_remember", fact | {"config": run_as("bo")}, run_as("ada")).status == "success"
    assert memory.users() == ["ada"]
    assert "Porto" in called(memory, "memory_search", {"query": "Porto"}, run_as("ada")).content


@dataclass
class Run:
    user_id: str
    shared: tuple[str, ...] = ()


@pytest.mark.parametrize("context", [{"user_id": "ada", "shared": ["acme"]}, Run("ada", ("acme",))])
def test_the_context_names_the_memories_for_nodes_and_tools(memory, context):
    memory.remember("team", "rule", "always use pnpm", user_id="acme")
    state = asyncio.run(chat(memory).ainvoke({"messages": "Add zod."}, context=context))
    assert "memory acme] team has a rule: always use pnpm" in state["memory"]
    assert [len(memory.messages(user_id=user_id)) for user_id in ("ada", "acme")] == [2, 0]
    assert "pnpm" in called(memory, "memory_history", {"subject": "team"}, context=context).content
    assert "pnpm" not in called(memory, "memory_history", {"subject": "team"}, run_as("bo"), context).content


def test_in_a_teams_memory_a_turn_is_stored_under_the_askers_name(memory):
    chat(memory).invoke({"messages": "I live in Porto."}, run_as("acme"), context={"asker": "Ada"})
    assert [message.speaker for message in memory.messages(user_id="acme")] == ["Ada", "assistant"]
    [history] = memory_tools(memory, names=["memory_history"])
    assert "Ada lives in Porto" in history.invoke({}, {"configurable": {"user_id": "acme", "asker": "Ada"}})


def test_a_run_without_a_user_says_where_to_put_one(memory):
    with pytest.raises(InputError, match="configurable"):
        chat(memory).invoke({"messages": "Hello."})
