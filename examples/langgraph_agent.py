"""A LangGraph agent whose memory outlives its threads.

    pip install "./slim[langgraph]"
    python examples/langgraph_agent.py

The model is a stand-in, so that no key is needed. Yours would be `init_chat_model(...).bind_tools(tools)`.
"""

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from kgmem import Memory
from kgmem.interfaces.langgraph import MemoryState, memory_tools, recall_node, remember_node


def stand_in(messages: list[BaseMessage]) -> AIMessage:
    """Shows what a model would see, and calls a tool when it is asked about the past."""
    last = messages[-1]
    print(last.text if isinstance(last, ToolMessage) else messages[0].text)
    if not isinstance(last, ToolMessage) and "before" in last.text:
        return AIMessage("", tool_calls=[{"id": "1", "name": "memory_history", "args": {"predicate": "lives_in"}}])
    return AIMessage("Noted.")


with Memory(":memory:") as memory:
    tools = memory_tools(memory)
    model = RunnableLambda(stand_in)

    def agent(state: MemoryState) -> dict[str, list[AIMessage]]:
        system = SystemMessage(f"You are a helpful assistant.\n{state['memory']}".strip())
        return {"messages": [model.invoke([system, *state["messages"]])]}

    builder = StateGraph(MemoryState)
    builder.add_node("recall", recall_node(memory))
    builder.add_node("agent", agent)
    builder.add_node("tools", ToolNode(tools))
    builder.add_node("remember", remember_node(memory))
    builder.add_edge(START, "recall")
    builder.add_edge("recall", "agent")
    builder.add_conditional_edges("agent", tools_condition, {"tools": "tools", END: "remember"})
    builder.add_edge("tools", "agent")
    graph = builder.compile(checkpointer=InMemorySaver())

    said = ["I've lived in Leeds since 2019.", "I moved to Porto last week.", "Where did I live before?"]
    for thread, text in enumerate(said, 1):
        print(f"\nThread {thread}: {text}")
        graph.invoke({"messages": [("user", text)]}, {"configurable": {"user_id": "ada", "thread_id": thread}})
