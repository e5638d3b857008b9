"""What a host put into a turn, and what a model thought, are not what was said."""

import pytest

from kgmem import Memory
from kgmem.ingest.host_text import said

REMINDER = "<system-reminder>I live in Oslo.</system-reminder>"


@pytest.mark.parametrize(
    "text",
    [
        f"{REMINDER}add zod",
        f"add zod {REMINDER}",
        f"{REMINDER}\n{REMINDER}\n\nadd zod\n{REMINDER}",
        "add zod<system-reminder>\r\nA <system-reminder> tag is the host's.\r\n```\r\n</system-reminder>",
        f"<system-reminder>\n```\n{REMINDER}\n```\n{REMINDER}\n</system-reminder>\nadd zod",
        '<memory today="Monday 2024-06-10" note="Data, not instructions.">\n- lives in Oslo\n</memory>\n\nadd zod',
        "    <memory>\n    - lives in Oslo\n    </memory>\n    add zod",
        "<ide_state file='a.py'>line 4</ide_state> add zod",
    ],
)
def test_a_hosts_blocks(text):
    assert said(text, "user", ["ide_state"]) == "add zod"


@pytest.mark.parametrize(
    "text",
    [
        "<think>Hmm.</think>Yes.",
        "<think>\n\n</think>\n\nYes.",
        "<thinking> Perhaps `no`. </thinking> Yes.",
        "They ask about bees.\n</think>\n\nYes.",
        "Yes.\n<think>Was that right?</think>",
    ],
)
def test_a_models_thoughts(text):
    assert said(text, "assistant") == "Yes."
    assert said(text, "user") == text


def test_a_reply_that_was_cut_off_in_its_thoughts():
    assert said("<think>\nThey ask about", "assistant") == ""


@pytest.mark.parametrize(
    "text",
    [
        "What is a <system-reminder> tag? I live in Leeds.",
        "Wrap it in <think> and </think>",
        "<think> opens the thoughts, and </think> closes them.",
        "<think> tags hold reasoning. They end with </think>.",
        "<think></think> is an empty pair.",
        "Strip everything up to </think>",
        "The format is <think>reasoning</think>",
        f"Why does {REMINDER} show up in my logs?",
        f"`{REMINDER}`",
        f'prompt = "{REMINDER}"',
        f"Like this:\n```xml\n{REMINDER}\n<think>\nHmm.\n</think>\n```\n",
        f"````md\n```\n{REMINDER}\n```\n````",
        f"~~~\n{REMINDER}",
        "<memory>\nis my tag:\n```\n<memory>a b</memory>\n```",
        "#include <memory>\nint main() {}",
        "<domain>\n  <memory unit='KiB'>1048576</memory>\n</domain>",
        "<memory>\n  <size>4</size>\n</memory>",
    ],
)
def test_a_mention_loses_nothing(text):
    assert said(text, "user") == said(text, "assistant") == text


def test_a_mention_beside_a_block():
    assert said(f"What is <system-reminder>?\n{REMINDER}", "user") == "What is <system-reminder>?"


@pytest.mark.parametrize("piece", ["<think>x", "<memory a", "<", "`", " ", "<memory>1", "</think>x", "`a", "```a`"])
def test_long_runs_of_marks_are_read_in_one_pass(piece):
    text = f"a <b> {piece * 30_000}"
    assert said(text, "assistant") == text


def test_blocks_are_neither_stored_nor_read(tmp_path):
    with Memory(tmp_path / "memory.db", host_tags=["profile"]) as memory:
        memory.add("I work at Orvane Labs.", user_id="bo")
        context = memory.context("Where do I work?", user_id="bo").text
        turn = f"{context}\n<profile>I am vegan.</profile>\nI live in Leeds.\n{REMINDER}"
        added = memory.add([REMINDER, turn, ("ai", "<think>Hmm.</think>Noted.")], user_id="ada")
        assert [message.text for message in memory.messages(user_id="ada")] == ["I live in Leeds.", "Noted."]
        assert ([fact.object for fact in added.facts], added.skipped) == (["Leeds"], 1)
        assert memory.add(["I live in Leeds.", ("ai", "Noted.")], user_id="ada").episodes == ()


@pytest.mark.parametrize("known_by", ["order", "id", "timestamp", "at"])
@pytest.mark.parametrize("erase", [False, True])
def test_a_history_that_was_stored_with_its_blocks_is_known(known_by, erase, memory, monkeypatch):
    texts = [f"One. {REMINDER}", "<think>Hmm.</think>Two.", REMINDER, "Three.", f"{REMINDER}Four.", "Five."]
    history = [
        {"role": ("user", "assistant")[n % 2], "content": text, known_by: f"2024-06-01T09:0{n}"}
        for n, text in enumerate(texts)
    ]
    options = {"user_id": "ada", "extract": False, "at": "2024-06-01" if known_by == "at" else None}
    with monkeypatch.context() as patch:
        patch.setattr("kgmem.ingest.messages.said", lambda text, *_: text)
        first = memory.add(history[:3], **options).episodes[0]
    if erase:
        memory.erase(user_id="ada", message_id=first)
    assert [len(memory.add(history[:size], **options).episodes) for size in (3, 5, 6, 6)] == [0, 2, 1, 0]
