"""The session, under the SDK's own runner."""

import asyncio

from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from kgmem import AsyncMemory
from kgmem.interfaces.openai_agents import MemorySession


@function_tool
def stock(item: str) -> str:
    return "Seven are left."


def reply(text):
    return [assistant_message(text, item_id="__fake_id__")]


def chat(session, said, *steps, streamed=False, **options):
    """Runs one turn, and returns the last call that the model got."""
    model = ScriptedModel(steps)
    agent = Agent(name="shop", instructions="Be brief.", model=model, tools=[stock])
    config = RunConfig(tracing_disabled=True, call_model_input_filter=session.recall, **options)

    async def run():
        if not streamed:
            return await Runner.run(agent, said, session=session, run_config=config)
        return [
            event
            async for event in Runner.run_streamed(agent, said, session=session, run_config=config).stream_events()
        ]

    asyncio.run(run())
    return model.calls[-1]


def stored(memory):
    return [message.text for message in memory.messages(user_id="ada")]


def test_a_later_conversation_is_given_what_its_user_said(memory):
    def session(user, name, **options):
        return MemorySession(memory, user_id=user, session_id=name, **options)

    chat(session("ada", "monday"), "I'm allergic to peanuts. The spare key is under the blue pot.", reply("Noted."))
    asked = [{"role": "user", "content": [{"type": "input_text", "text": "Where is the spare key?"}]}]
    call = chat(session("ada", "friday"), asked, reply("Under the pot."), streamed=True)
    assert call.system_instructions.startswith("Be brief.\n\n<memory") and "blue pot" in call.system_instructions
    assert call.input == asked
    assert stored(memory)[2:] == ["Where is the spare key?", "Under the pot."]
    assert [fact.object for fact in memory.facts(user_id="ada", predicate="allergic_to")] == ["peanuts"]

    assert chat(session("bob", "monday"), asked, reply("No idea.")).system_instructions == "Be brief."
    assert "blue pot" in chat(session("cy", "monday", shared=["ada"]), asked, reply("Pot.")).system_instructions


def test_turns_are_stored_once_and_replayed_from_the_store(memory, tmp_path):
    first = MemorySession(memory, user_id="ada", session_id="one")
    chat(first, "Any lamps?", [function_call("stock", {"item": "lamp"}, call_id="1")], reply("Seven."))
    chat(first, "ok", reply("Good."))
    chat(first, "ok", reply("Good."))
    assert stored(memory) == ["Any lamps?", "Seven.", "ok", "Good.", "ok", "Good."]

    memory.erase(user_id="ada", matching="lamps")
    reopened = AsyncMemory(tmp_path / "memory.db")
    later = MemorySession(reopened, user_id="ada", session_id="one")
    assert [item["content"] for item in chat(later, "Bye", reply("Bye.")).input] == stored(memory)[:-1]
    call = chat(later, "Wait", reply("Yes?"), session_settings=SessionSettings(limit=1))
    assert call.input == [{"role": "assistant", "content": "Bye."}, {"role": "user", "content": "Wait"}]
    assert asyncio.run(later.get_items(0)) == []
    asyncio.run(reopened.close())


def test_what_is_taken_back_is_erased_with_its_facts(memory):
    session = MemorySession(memory, user_id="ada", session_id="one")
    memory.add("I live in Leeds.", user_id="ada", session_id="other")
    chat(session, "I moved to Porto today.", reply("Lovely."))
    popped = [asyncio.run(session.pop_item()) for _ in range(3)]
    assert [item and item["content"] for item in popped] == ["Lovely.", "I moved to Porto today.", None]
    assert [fact.object for fact in memory.facts(user_id="ada", predicate="lives_in")] == ["Leeds"]

    chat(session, "I moved to Porto today.", reply("Lovely."))
    assert len(stored(memory)) == 3
    asyncio.run(session.clear_session())
    assert stored(memory) == ["I live in Leeds."]


def test_another_session_can_keep_the_tool_calls(memory):
    history = SQLiteSession("one")
    session = MemorySession(memory, user_id="ada", session_id="one", history=history)
    chat(session, "Any lamps?", [function_call("stock", {"item": "lamp"}, call_id="1")], reply("Yes."))
    assert "Seven are left." in [item.get("output") for item in chat(session, "How many?", reply("Seven.")).input]

    for _ in range(5):
        asyncio.run(session.pop_item())
    assert stored(memory) == [item["content"] for item in asyncio.run(session.get_items())] == ["Any lamps?"]
    asyncio.run(session.clear_session())
    assert stored(memory) == asyncio.run(history.get_items()) == []
    history.close()
