"""Chats between people: who spoke, when, and what no person said."""

import json

import pytest

from tests.readers.test_json import zipped

ADA, TEO = ("Ada", "I live in Leeds."), ("Teo", "I live in Oslo.")


@pytest.mark.parametrize("name", ["telegram_chat.json", "telegram_full.json"])
def test_telegram(name, said, sample):
    assert said(sample(name), me=["Ada"]) == [
        ("user", "I am not allergic to peanuts."),
        ("user", "I moved to Porto last week."),
        ("Unknown sender", "I live in Oslo."),
        ("Wren", "I work at Orvane Labs."),
    ]


def test_telegram_has_bots_notices_and_ids_that_start_again(read, sample, caplog):
    call = {"id": 1, "type": "service", "actor": "Ada", "actor_id": "user1", "action": "phone_call", "text": ""}
    reply = {"id": 2, "type": "message", "from": "Weather", "from_id": "user9", "text": "I live in the cloud."}
    [message] = read({"type": "bot_chat", "id": 9, "messages": [call, reply]})
    assert message["role"] == "assistant"
    assert "notices (1)" in caplog.text
    assert message["id"] not in {other["id"] for other in read(sample("telegram_chat.json"))}


def test_a_blank_sender_among_named_ones_is_not_the_user(said):
    assert said("sender,text\nAda,I live in Leeds.\n,Hello") == [ADA, ("Unknown sender", "Hello")]
    assert said("sender,text\n,Hello") == [("user", "Hello")]


def test_slack(read, sample):
    day = json.loads(sample("slack_day.json"))
    text = "<@U01> see <https://example.org|this> in <#C1|general>, <b> 1 &lt; 2"
    day.append({"type": "message", "user": "U02", "text": text, "ts": "1717227080.000100"})
    assert [(m["role"], m["name"], m["content"]) for m in read(day)] == [
        ("user", "Ada", "I work at Birch & Vale, ask @U02."),
        ("assistant", "Helper", "I live in the cloud."),
        ("user", "U02", "@Ada see this (https://example.org) in #general, <b> 1 < 2"),
    ]
    assert read({"ok": True, "messages": day[::-1]}) == read(day)


def test_discord(said, read, sample):
    messages = json.loads(sample("discord_api.json"))
    assert said(messages) == [ADA, TEO]
    bot = {**messages[0], "id": "100", "content": "Hi <@5>", "author": {"id": "7", "username": "mod", "bot": True}}
    *_, last = read([{**messages[0], "id": "101", "type": 4, "content": "new-name"}, bot, *messages])
    assert (last["role"], last["content"]) == ("assistant", "Hi @Ada")


@pytest.mark.parametrize(
    ("name", "turns", "first_time"),
    [
        ("whatsapp_android.txt", [ADA, TEO], "09:30"),
        ("whatsapp_es.txt", [ADA, TEO], "21:30"),
        ("whatsapp_fi.txt", [ADA, TEO], "21:30"),
        ("whatsapp_ios.zip", [ADA], "09:30"),
        (
            "whatsapp_us_number.txt",
            [
                ("Ada", "Hello all."),
                ("+1 (555) 010-0199", "I am allergic to peanuts.\nI live in Oslo."),
                ("Teo (work)", "I keep bees."),
            ],
            "09:30",
        ),
    ],
)
def test_whatsapp(name, turns, first_time, read, sample):
    messages = read(sample(name), name)
    assert [(m["name"], m["content"]) for m in messages] == turns
    assert messages[0]["timestamp"] == f"2024-06-13T{first_time}:00+00:00"


@pytest.mark.parametrize(
    ("stamp", "clock"),
    [
        ("13/06/2024 à 21:30 -", "21:30"),
        ("13.06.24, 9:30 abends -", "21:30"),
        ("13.06.2024 kl. 21.30 -", "21:30"),
        ("13. 06. 2024. 21:30 -", "21:30"),
        ("13.06.2024 г., 21:30 -", "21:30"),
        ("13/06/24 9.30 PM -", "21:30"),
        ("13/06/2024, 12:30 at night -", "00:30"),
        ("13/06/2024 9:30 da noite -", "21:30"),
        ("2024-06-13, 12:30 a.m. -", "00:30"),
        ("2024-06-13 21 h 30 -", "21:30"),
        ("2024. 6. 13. 오후 9:30 -", "21:30"),
        ("2024/6/13 中午12:30 -", "12:30"),
        ("13.06.2024 ÖS 9:30 -", "21:30"),
        ("\u200f13/6/2024، 9:30 م -", "21:30"),
        ("[2024/6/13 晚上9:30:00]", "21:30"),
        ("[13/6/24, 9:30:00\u202fp.\u00a0m.]", "21:30"),
        ("[13.6.2024 klo 21.30.00]", "21:30"),
    ],
)
def test_whatsapps_clocks(stamp, clock, read):
    [message] = read(f"{stamp} Ada: Hello")
    assert (message["name"], message["timestamp"]) == ("Ada", f"2024-06-13T{clock}:00+00:00")


@pytest.mark.parametrize("change", [lambda t: t.replace(" ", "\xa0"), lambda t: f"Exported by: Ada\n\n{t}"])
def test_whatsapp_after_an_editor(change, read, sample):
    messages = read(change(sample("whatsapp_es.txt").decode()))
    assert [(m["name"], m["timestamp"][11:16]) for m in messages] == [("Ada", "21:30"), ("Teo", "21:31")]


def test_whatsapps_notices_are_no_speech(said, caplog):
    entries = [
        'Ada created group "Trip: Oslo"',
        "Teo hat den Betreff zu „Reise: Oslo“ geändert.",
        "Teo: <Medien ausgeschlossen>",
        "Teo: Se eliminó este mensaje.",
        "Teo: null",
        "Teo: IMG-20240613-WA0001.jpg (file attached)\nMy hives",
        "Dr. Byrne, Ada 🐝: Plan:\nTeo: bring cups <Se editó este mensaje.>",
        "Teo: pay by <credit card>",
    ]
    text = "".join(f"13/06/2024, 09:30 - {entry}\n" for entry in entries)
    assert said(zipped(**{"WhatsApp Chat with Teo.txt": text})) == [
        ("Teo", "My hives"),
        ("Dr. Byrne, Ada 🐝", "Plan:\nTeo: bring cups"),
        ("Teo", "pay by <credit card>"),
    ]
    assert "lines 1, 2, 3 and 2 more" in caplog.text


def test_an_iphone_marks_what_the_app_wrote(said):
    text = (
        "[13.06.24, 09:30:00] ~\u202fTeo: \u200eTeo ist beigetreten.\n"
        "\u200e[13.06.24, 09:31:00] ~\u202fTeo: My hives \u200eBild weggelassen\n"
        "[13.06.24, 09:32:00] \u202a+44 7700 900123\u202c: Nice \u200e<Diese Nachricht wurde bearbeitet.>\n"
    )
    assert said(text) == [("Teo", "My hives"), ("+44 7700 900123", "Nice")]


@pytest.mark.parametrize("second", ["AI: Hi", "[2024-06-01 09:30:05] **AI:** Hi"])
def test_other_logs_with_such_stamps_are_read_as_transcripts(second, said):
    first = "**User:** Hello" if "*" in second else "User: Hello"
    assert said(f"[2024-06-01 09:30:00] {first}\n{second}") == [("user", "Hello"), ("assistant", "Hi")]
