import io
import json
import zipfile

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, messages_to_dict

from kgmem import InputError

EXCHANGE = [("user", "I keep bees."), ("assistant", "How many hives?")]
OPENAI = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": [{"type": "text", "text": "I keep bees."}, {"type": "image_url", "image_url": {}}]},
    {"role": "assistant", "tool_calls": [{"id": "call_1"}]},
    {"role": "tool", "content": "sunny"},
    {"type": "function_call", "name": "weather", "arguments": "{}"},
    {"role": "assistant", "content": "How many hives?"},
]
ANTHROPIC = [
    {"role": "user", "content": "I keep bees."},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "weather", "input": {}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "sunny"}]},
    {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "How many hives?"}],
    },
]
LANGCHAIN = [
    SystemMessage("Be kind."),
    HumanMessage("I keep bees."),
    ToolMessage("sunny", tool_call_id="t1"),
    AIMessage("How many hives?"),
]


def json_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize("wrap", [list, json_lines, lambda messages: {"system": "Be kind.", "messages": messages}])
@pytest.mark.parametrize(
    "messages",
    [
        OPENAI,
        ANTHROPIC,
        messages_to_dict(LANGCHAIN),
        dumpd(LANGCHAIN),
        [message.model_dump() for message in LANGCHAIN],
        [["human", "I keep bees."], ["ai", "How many hives?"]],
        [{"from": "human", "value": "I keep bees."}, {"from": "gpt", "value": "How many hives?"}],
        [{"Speaker": "User", "Text": "I keep bees."}, None, {"Speaker": "Bot", "Text": "How many hives?"}],
    ],
    ids=["openai", "anthropic", "to_dict", "dumpd", "model_dump", "pairs", "sharegpt", "other keys"],
)
def test_message_lists(messages, wrap, said):
    assert said(wrap(messages)) == EXCHANGE


def test_messages_under_an_unusual_key(said):
    assert said({"message": "OK", "results": ANTHROPIC}) == EXCHANGE


def test_each_conversation_is_a_session_and_a_file_may_grow(read):
    chats = [{"messages": ANTHROPIC}, {"messages": ANTHROPIC}, {"id": 7, "date": "2024-06-01", "messages": OPENAI}]
    messages = read(json_lines(chats))
    assert len({m["id"] for m in messages}) == 6
    assert len({m.get("session_id") for m in messages}) == 3
    assert (messages[-1]["session_id"], messages[-1]["timestamp"]) == ("7", "2024-06-01T00:00:00+00:00")
    assert read(json_lines(chats[:1])) == messages[:2]


def node(parent, role, *parts, kind="text", **more):
    message = {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}, "recipient": "all"}
    return {"parent": parent, "message": {"create_time": None, **message, **more}}


def chatgpt():
    mapping = {
        "root": {"parent": None, "message": None},
        "rules": node("root", "user", "Be kind.", metadata={"is_visually_hidden_from_conversation": True}),
        "typo": node("rules", "user", "I keep beets."),
        "ask": node("rules", "user", {"asset_pointer": "x"}, "I keep bees.", kind="multimodal_text", id="ask"),
        "call": node("ask", "assistant", "bees", recipient="web"),
        "think": node("call", "assistant", "Hmm.", kind="thoughts"),
        "answer": node("think", "assistant", "How many hives?\ue200cite\ue202turn0\ue201", create_time=1717286400.5),
        "retry": node("think", "assistant", "Another answer."),
    }
    return [{"title": "Bees", "id": "c1", "create_time": 1717234200, "current_node": "answer", "mapping": mapping}]


def test_a_chatgpt_export_gives_the_live_branch(read, said):
    assert said(chatgpt()) == EXCHANGE
    first, second = read(chatgpt(), timezone="Asia/Shanghai")
    assert (first["id"], first["session_id"], first["timestamp"]) == ("ask", "c1", "2024-06-01T17:30:00+08:00")
    assert second["timestamp"] == "2024-06-02T08:00:00.500000+08:00"


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["conversations.json", "export/conversations-000.json"])
def test_an_export_may_stay_in_its_zip(name, said):
    assert said(zipped(**{"chat.html": "<html>", name: json.dumps(chatgpt())}), "export.zip") == EXCHANGE


def test_a_claude_export(read, said):
    question = {"uuid": "m1", "sender": "human", "text": "I keep bees.", "created_at": "2024-06-01T20:30:00.000000Z"}
    answer = {"uuid": "m2", "sender": "assistant", "text": "Hmm. How many hives?", "content": ANTHROPIC[-1]["content"]}
    export = [
        {"uuid": "c0", "name": "", "chat_messages": []},
        {"uuid": "c1", "name": "Bees", "chat_messages": [question, answer]},
    ]
    assert said(export) == EXCHANGE
    first, second = read(export, timezone="Asia/Shanghai")
    assert (first["id"], first["session_id"], first["timestamp"]) == ("m1", "c1", "2024-06-02T04:30:00+08:00")
    assert second["timestamp"] == first["timestamp"]


SECRET = {"role": "user", "content": "I take Zorvalin"}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (json_lines([{"kgmem": 1}, {"user": "ada"}]), "kgmem import"),
        (json_lines([SECRET, SECRET]) + '{"content": "Zorvalin', "line 3, column 13 .* cut short"),
        (json.dumps([SECRET]).replace("]", ",]"), "line 1, .* extra comma"),
        (str([SECRET]), "double quotes"),
        ("\n" + json_lines([SECRET, {**SECRET, "timestamp": "soon"}]), r"line 3: the time \('soon'\)"),
        ([SECRET, {**SECRET, "timestamp": "I do take Zorvalin"}], r"item 2: the time \(a longer text\)"),
        ([SECRET, {**SECRET, "role": "agent"}], r"item 2: .*'agent'.*--assistant"),
        ([SECRET, {"role": "user", "said": "Zorvalin"}], "item 2 has no 'content'.*--field content=KEY"),
        ([SECRET, 7], "item 2 is '7', not a message"),
        ([{**SECRET, "id": 1}, {"id": 1, "content": "Hi"}], "item 2: the id .* of item 1.*--new-ids"),
        ([{**SECRET, "user_id": "a"}, {**SECRET, "user_id": "b"}], "item 2 has another user id"),
        ([{"content": "Zorvalin " * 30_000}], "item 1: content has 270,000 characters"),
        ([{"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}, "current_node": "a"}], "broken tree"),
        ([], "no text"),
        ("[" * 1_000_000, "nested too deeply"),
        ("[" * 50 + "]" * 50, "nested more than 8 deep"),
        ('{"content": ' + "[" * 50 + "]" * 50 + "}", "content is nested"),
        (zipped(**{"notes.txt": "Zorvalin"}), "no conversations.json"),
        (zipped(**{"[Content_Types].xml": ""}), "spreadsheet"),
        (zipped(**{"conversations.json": "[]"})[:-10], "damaged"),
    ],
    ids=range(20),
)
def test_errors_name_the_place_and_quote_no_message(content, complaint, read):
    with pytest.raises(InputError, match=rf"chat\.json: .*{complaint}") as caught:
        read(content, "chat.json")
    assert "Zorvalin" not in str(caught.value)


def test_options_explain_unusual_keys_and_speakers(said):
    messages = [{"by": "customer", "said": "I keep bees."}, {"by": "agent", "said": "How many hives?"}]
    fields = {"role": "by", "content": "said"}
    assert said(messages, fields=fields, me=["customer"], assistants=["Agent"]) == EXCHANGE
    assert [who for who, _ in said(messages, fields=fields, speakers=["customer", "agent"])] == ["customer", "agent"]
