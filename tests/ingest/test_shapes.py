"""The SDKs' own objects, as `add` reads them."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

import anthropic.types as claude
import pytest
from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage, messages_to_dict
from openai import AsyncOpenAI
from openai.types import responses
from openai.types.chat import ChatCompletionAudio, ChatCompletionMessage

from kgmem.engine.settings import Settings
from kgmem.ingest.messages import read_messages
from tests.llm.scripted import Reply, ScriptedServer

ASKED = {"role": "user", "content": "I live in Leeds."}
BLOCKS = [
    claude.ThinkingBlock(type="thinking", thinking="Hmm.", signature="s"),
    claude.RedactedThinkingBlock(type="redacted_thinking", data="x"),
    claude.TextBlock(type="text", text="Noted."),
    claude.ToolUseBlock(type="tool_use", id="t", name="save", input={}),
]
LANGCHAIN = [
    HumanMessage("I live in Leeds."),
    ToolMessage("42", tool_call_id="t"),
    RemoveMessage("gone"),
    AIMessage([{"type": "reasoning", "reasoning": "Hmm."}, {"type": "text", "text": "Noted."}]),
]
AUDIO = ChatCompletionAudio(id="a", data="", expires_at=0, transcript="Noted.")
OUTPUT = [
    responses.ResponseReasoningItem(id="r", type="reasoning", summary=[]),
    responses.ResponseFunctionToolCall(type="function_call", call_id="c", name="save", arguments="{}"),
    responses.ResponseOutputMessage(
        id="m",
        type="message",
        role="assistant",
        status="completed",
        content=[responses.ResponseOutputText(type="output_text", text="Noted.", annotations=[])],
    ),
]


@dataclass
class Part:
    part_kind: str
    content: object


@dataclass
class Turn:
    """Pydantic AI's messages are dataclasses with these fields."""

    kind: str
    parts: list


def sample(name):
    return json.loads((Path(__file__).parents[1] / "readers" / "files" / name).read_bytes())


def said(messages):
    return [(message.role, message.text) for message in read_messages(messages, Settings())[0]]


HISTORIES = {
    "anthropic": [ASKED, {"role": "assistant", "content": BLOCKS}],
    "responses": [ASKED, *OUTPUT],
    "items": [*sample("responses_items.json"), {"type": "item_reference", "id": "i"}, ("ai", "Noted.")],
    "refusal": [ASKED, ChatCompletionMessage(role="assistant", refusal="Noted.")],
    "audio": [ASKED, ChatCompletionMessage(role="assistant", audio=AUDIO)],
    "langchain": LANGCHAIN,
    "to_dict": messages_to_dict(LANGCHAIN),
    "dumpd": dumpd(LANGCHAIN),
    "pairs": [("system", "Be kind."), ("human", "I live in Leeds."), ["ai", "Noted."]],
    "gemini": sample("gemini_contents.json")["contents"],
    "pydantic_ai": sample("pydantic_ai.json"),
    "dataclasses": [
        Turn("request", [Part("system-prompt", "Be kind."), Part("user-prompt", ["I live in Leeds."])]),
        Turn("request", [Part("tool-return", "42"), Part("retry-prompt", "Again.")]),
        Turn("response", [Part("thinking", "Hmm."), Part("text", "Noted.")]),
    ],
    "bedrock": [
        ASKED,
        {"role": "assistant", "content": [{"reasoningContent": {}}, {"text": "Noted."}, {"toolUse": {}}]},
    ],
    "vercel": [ASKED, {"role": "assistant", "parts": [{"type": "step-start"}, {"type": "text", "text": "Noted."}]}],
}


@pytest.mark.parametrize("name", HISTORIES)
def test_turns_are_kept_with_their_roles_and_without_thoughts(name, caplog):
    assert said(HISTORIES[name]) == [("user", "I live in Leeds."), ("assistant", "Noted.")]
    assert not caplog.text


def test_anthropics_blocks_are_stored(memory):
    memory.add({"role": "assistant", "content": BLOCKS}, user_id="ada", extract=False)
    assert [message.text for message in memory.messages(user_id="ada")] == ["Noted."]


def test_a_tuple_may_be_one_pair():
    assert said(("ai", "Noted.")) == [("assistant", "Noted.")]
    assert said(["ai", "Noted."]) == [("user", "ai"), ("user", "Noted.")]


def test_a_part_that_is_not_understood_is_reported(caplog):
    parts = [{"type": "voice_file", "text": "Zorvalin"}, {"type": "I take Zorvalin"}, "Hello"]
    assert said([{"type": "hologram"}, {"content": parts}]) == [("user", "Hello")]
    assert "'hologram' (first at messages[0]), 'voice_file' (first at messages[1]), 'unnamed'" in caplog.text
    assert "Zorvalin" not in caplog.text


def test_the_agents_sdks_replies_share_an_id_and_are_stored_once_each(memory):
    def completion(text):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        return Reply(body=json.dumps({"id": "c", "choices": [choice]}), headers={"Content-Type": "application/json"})

    async def talk(url):
        history = []
        async with AsyncOpenAI(base_url=url, api_key="none") as client:
            agent = Agent(name="a", model=OpenAIChatCompletionsModel("m", client))
            for prompt in ("One?", "Two?", "Three?"):
                history.append({"role": "user", "content": prompt})
                result = await Runner.run(agent, history, run_config=RunConfig(tracing_disabled=True))
                history = result.to_input_list()
                memory.add(history, user_id="ada", extract=False)
        return result

    with ScriptedServer(*map(completion, ("Yes.", "No.", "Yes."))) as server:
        result = asyncio.run(talk(server.url))
    assert result.to_input_list()[1]["id"] == "__fake_id__"
    assert [m.text for m in memory.messages(user_id="ada")] == ["One?", "Yes.", "Two?", "No.", "Three?", "Yes."]
    assert said(result.new_items) == [("assistant", "Yes.")]
