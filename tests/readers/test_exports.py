"""Assistants' exports and logs."""

import json

import pytest

from kgmem import InputError, limits
from tests.readers.test_json import EXCHANGE, chatgpt, json_lines, node, zipped

LEEDS = [("user", "I live in Leeds."), ("assistant", "Noted.")]


@pytest.mark.parametrize(
    ("name", "turns"),
    [
        ("responses_items.json", LEEDS[:1]),
        ("gemini_contents.json", LEEDS),
        ("pydantic_ai.json", LEEDS),
        (
            "sharegpt_tools.json",
            [("user", "Find my profile."), ("assistant", "Done."), ("assistant", "I live in the cloud.")],
        ),
        (
            "chatgpt_markers.json",
            [("user", "Where should I go?"), ("assistant", "Try Porto. a guide (https://example.org)")],
        ),
        ("chatgpt_portal.zip", [*LEEDS, ("user", "I keep bees."), ("assistant", "Lovely.")]),
        ("claude_branches.json", [("user", "My sister is allergic to walnuts."), ("assistant", "Noted too.")]),
    ],
)
def test_samples(name, turns, said, sample, caplog):
    assert said(sample(name), name) == turns
    assert not caplog.text


def test_a_chat_with_a_broken_tree_is_reported(said, sample, caplog):
    assert said(sample("chatgpt_dangling.json")) == LEEDS
    assert "Left out a chat: item 2 has a broken tree" in caplog.text


def chat_of(*parts, **more):
    return {"id": "c2", "mapping": {"a": node(None, "user", *parts, **more)}}


@pytest.mark.parametrize(
    ("bad", "warning"),
    [
        ({"title": "Zorvalin", "mapping": None}, "a chat: item 1 has no"),
        ({"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}}, "a chat: item 1 has a broken tree"),
        ({"chat_messages": [{"text": "Zorvalin"}]}, "a chat: item 1, message 1 has no sender"),
        (chat_of("Zorvalin", create_time="soon"), "a chat: item 1, message 1: the time"),
        (chat_of("Zorvalin" * limits.MESSAGE_CHARACTERS), "a message: item 1, message 1: content has 1,600,000"),
        (chat_of("Zorvalin", kind="hologram"), "'hologram' (first at item 1, message 1)"),
        ([{"from": "human", "value": "Zorvalin"}, {"from": "llama", "value": "Oh"}], "a chat: item 1, item 2: cannot"),
    ],
    ids=range(7),
)
def test_one_bad_chat_does_not_refuse_the_others(bad, warning, said, caplog):
    assert said([bad, *chatgpt()]) == EXCHANGE
    assert warning in caplog.text
    assert "Zorvalin" not in caplog.text


def test_one_bad_file_of_a_zip_does_not_refuse_the_others(said, caplog):
    files = {"conversations-000.json": '[{"mapping', "conversations-001.json": json.dumps(chatgpt())}
    assert said(zipped(**files)) == EXCHANGE
    assert "Left out a file of the zip" in caplog.text


def test_a_message_over_the_limit_is_reported_in_any_format(said, caplog):
    assert said(f"User: I keep bees.\nAI: {'Buzz. ' * 40_000}\nAI: How many hives?") == EXCHANGE
    assert "Left out a message: line 2: content has 239,999 characters" in caplog.text


def test_an_unknown_sharegpt_role_is_no_person(said):
    chat = {
        "conversations": [{"from": "human", "value": "I keep bees."}, {"from": "llama", "value": "How many hives?"}]
    }
    with pytest.raises(InputError, match=r"'llama'.*--assistant"):
        said([chat])
    assert said([chat], assistants=["llama"]) == EXCHANGE


def test_claude_may_name_the_branch_that_it_shows(said, sample):
    [chat] = json.loads(sample("claude_branches.json"))
    assert said({**chat, "current_leaf_message_uuid": "2"})[0] == ("user", "I am allergic to walnuts.")


def test_an_export_that_was_stored_with_its_markers_is_known(read, sample, memory):
    messages = read(sample("chatgpt_markers.json"))
    assert "\ue200entity" in messages[1]["verbatim"]
    memory.add([{**m, "content": m.get("verbatim", m["content"])} for m in messages], user_id="u", extract=False)
    assert memory.add(messages, user_id="u", extract=False).skipped == 2


def record(uuid, parent, role, content, **more):
    message = {"role": role, "content": content} | ({"id": "msg_1"} if role == "assistant" else {})
    envelope = {"uuid": uuid, "parentUuid": parent, "sessionId": "s", "timestamp": "2026-03-01T10:00:00.000Z"}
    return {"type": role, "message": message, **envelope, **more}


LOG = [
    {"type": "summary", "summary": "Bees", "leafUuid": "9"},
    {"type": "file-history-snapshot", "messageId": "1", "snapshot": {}},
    {"type": "queue-operation", "operation": "enqueue", "content": "I keep bees.", "sessionId": "s"},
    record("1", None, "user", "Caveat: these came from commands.", isMeta=True),
    record("2", "1", "user", "<command-name>/model</command-name>\n  <command-args></command-args>"),
    record("typo", "2", "user", "I keep beets."),
    record("reply", "typo", "assistant", [{"type": "text", "text": "Roots!"}]),
    record("3", "2", "user", "<system-reminder>\nBe brief.\n</system-reminder>\nI keep bees."),
    record("4", "3", "assistant", [{"type": "thinking", "thinking": "Hmm."}]),
    record("5", "4", "assistant", [{"type": "text", "text": "Let me look."}]),
    record("6", "5", "user", [{"type": "tool_result", "tool_use_id": "t", "content": "I live in Oslo."}]),
    record("side", None, "user", "Search for hives.", isSidechain=True),
    {"type": "attachment", "uuid": "q", "attachment": {"type": "queued_command", "prompt": "Ten hives."}},
    record("7", "6", "assistant", [{"type": "text", "text": "Found them."}]),
    record("8", "7", "user", [{"type": "text", "text": "[Request interrupted by user]"}]),
    record("9", None, "user", "This session goes on from another.", isCompactSummary=True),
    {"type": "custom-title", "customTitle": "Bees", "sessionId": "s"},
]


def test_a_claude_code_log(said, read, caplog):
    assert said(json_lines(LOG)) == [
        ("user", "I keep bees."),
        ("assistant", "Let me look."),
        ("user", "Ten hives."),
        ("assistant", "Found them."),
    ]
    assert "other records (11)" in caplog.text
    first = read(json_lines(LOG), timezone="Asia/Tokyo")[0]
    assert (first["id"], first["session_id"], first["timestamp"]) == ("3", "s", "2026-03-01T19:00:00+09:00")
