"""Nodes and tools for LangGraph.

A run names `user_id`, and optionally `shared` and `asker`, in its `context` or in `config["configurable"]`.
No model can set either.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from kgmem.errors import InputError
from kgmem.interfaces.asynchronous import AsyncMemory, blocking
from kgmem.interfaces.extras import require
from kgmem.interfaces.tools.base import Tool
from kgmem.interfaces.tools.dispatch import MemoryTools, chosen_tools
from kgmem.interfaces.tools.scope import Scope, checked_names
from kgmem.memory import Memory
from kgmem.model import DEFAULT_SESSION

try:
    from langchain_core.messages import AIMessage, HumanMessage, convert_to_messages
    from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
    from langchain_core.tools import BaseTool, StructuredTool, ToolException
    from langgraph.graph import MessagesState
    from langgraph.runtime import get_runtime
except ImportError:
    require("langgraph")
    raise

__all__ = ["MemoryState", "memory_tools", "recall_node", "remember_node"]

Node = Runnable[Any, dict[str, Any]]


class MemoryState(MessagesState):
    memory: str
    """What the recall node found, for the system prompt."""


def recall_node(memory: Memory | AsyncMemory, *, max_tokens: int = 800) -> Node:
    """Puts the context for the last human message in `state["memory"]`. Run it before the model."""

    def recall(state: Any, config: RunnableConfig) -> dict[str, Any]:
        turns = _dialogue(state)
        query = next((turn["content"] for turn in reversed(turns) if turn["role"] == "user"), "")
        found = blocking(memory).context(query, max_tokens=max_tokens, recent=turns, **_named(config))
        return {"memory": found.text}

    return RunnableLambda(recall, name="recall")


def remember_node(memory: Memory | AsyncMemory) -> Node:
    """Stores the latest exchange, with the thread as its session. Run it after the model's last reply."""

    def remember(state: Any, config: RunnableConfig) -> dict[str, Any]:
        scope, turns = Scope(blocking(memory), *checked_names(**_named(config))), _dialogue(state)
        session = str(config["configurable"].get("thread_id", DEFAULT_SESSION))
        # Graphs trim, edit and summarise their history, so only a new session's is taken whole.
        if scope.memory.messages(user_id=scope.user_id, session_id=session, limit=1):
            turns = _last_exchange(turns)
        name = scope.name
        turns = [turn | {"name": turn["name"] or name} if turn["role"] == "user" else turn for turn in turns]
        scope.memory.add(turns, user_id=scope.user_id, session_id=session)
        return {}

    return RunnableLambda(remember, name="remember")


def memory_tools(memory: Memory | AsyncMemory, *, names: Iterable[str] | None = None) -> list[BaseTool]:
    """The tools of `MemoryTools`, for `bind_tools` and `ToolNode`."""
    return [_as_langchain(tool, memory) for tool in chosen_tools(names).values()]


def _as_langchain(tool: type[Tool], memory: Memory | AsyncMemory) -> BaseTool:
    def run(config: RunnableConfig, **arguments: Any) -> str:
        result = MemoryTools(memory, names=[tool.name], **_named(config)).call(tool.name, arguments)
        if result.is_error:
            raise ToolException(result.text)
        return result.text

    return StructuredTool(
        name=tool.name, description=tool.description(), args_schema=tool.parameters(), func=run, handle_tool_error=True
    )


def _named(config: RunnableConfig) -> dict[str, Any]:
    """The run's `user_id`, `shared` and `asker`. The config's come before the context's."""
    # There is no runtime when a node or a tool is invoked outside a graph.
    context = getattr(get_runtime(), "context", None)
    ours, theirs = (
        {key: _field(place, key) for key in ("user_id", "shared", "asker")}
        for place in (config.get("configurable"), context)
    )
    # What a context says of another user is not this one's.
    if ours["user_id"] is None or theirs["user_id"] in (None, ours["user_id"]):
        ours = {key: theirs[key] if value is None else value for key, value in ours.items()}
    if ours["user_id"] is None:
        raise InputError(
            'The run names no user. Pass context={"user_id": ...} or config={"configurable": {"user_id": ...}}.'
        )
    return ours


def _field(holder: Any, name: str) -> Any:
    """LangGraph's states and contexts may be dicts, dataclasses or pydantic models."""
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _dialogue(state: Any) -> list[dict[str, Any]]:
    messages = _field(state, "messages")
    if messages is None:
        raise InputError("The graph's state has no 'messages'. Build it on MemoryState.")
    return [
        {
            "role": "user" if isinstance(each, HumanMessage) else "assistant",
            "name": each.name,
            "content": str(each.text),
        }
        for each in convert_to_messages(messages)
        if isinstance(each, HumanMessage | AIMessage) and each.text.strip()
    ]


def _last_exchange(turns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """From the last run of human messages on."""
    roles = [None, *(turn["role"] for turn in turns)]
    return turns[max((at for at in range(len(turns)) if roles[at] != "user" == roles[at + 1]), default=0) :]
