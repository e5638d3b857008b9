"""A table as people really save it gives the clean table's messages, or an error that names the cause."""

import io
import os

import pytest

from kgmem import InputError
from kgmem.exchange.readers import read_dialogue, source

CLEAN = """\
timestamp,role,content
2024-06-01 09:30,user,I drink a café au lait at 3 €
2024-06-22 18:05,assistant,"Good; a ""fine"" start.
Enjoy!"
"""
CHINESE = "时间,发言人,内容\n2024年6月1日 下午3:05,林小舟,我住在苏州，对花生过敏。\n2024年6月2日,助手,好的。\n"
HEADER, FIRST, SECOND = CLEAN.split("\n", 2)


def test_the_clean_table(read, caplog):
    assert [(m["timestamp"], m["role"], m["content"]) for m in read(CLEAN, "chat.csv")] == [
        ("2024-06-01T09:30:00+00:00", "user", "I drink a café au lait at 3 €"),
        ("2024-06-22T18:05:00+00:00", "assistant", 'Good; a "fine" start.\nEnjoy!'),
    ]
    assert not caplog.text


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")),
        *(CLEAN.replace(",", delimiter) for delimiter in (";", "\t", "|", ", ")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Chat export,,\nMessage\n\n" + CLEAN + ",,\n\n",
        f"```csv\n{CLEAN}```\n",
        f"{HEADER}\n{FIRST}\n\ufeff{HEADER}\n{SECOND}",
        f"{HEADER}\n{SECOND}{FIRST}",
        CLEAN.replace(HEADER, "Sent At , SENDER,Message Text"),
        CLEAN.replace("timestamp", "Date,Time").replace("1 09", "1,09").replace("2 18", "2,18"),
        CLEAN.replace("user", "Human").replace("assistant", " AI "),
        CLEAN.replace("2024-06-01", "01/06/2024").replace("2024-06-22", "22/06/2024"),
        CLEAN.replace("2024-06-01", "6/1/24").replace("2024-06-22 18:05", "6/22/24 6:05 PM"),
    ],
    ids=lambda saved: "",
)
@pytest.mark.parametrize("name", ["chat.csv", "chat"])
def test_other_ways_to_save_it(saved, name, read):
    assert read(saved, name) == read(CLEAN, "clean.csv")


def test_gbk_is_read_and_said_to_be(read, caplog):
    first, second = read(CHINESE.encode("gbk"))
    assert (first["name"], first["timestamp"]) == ("林小舟", "2024-06-01T15:05:00+00:00")
    assert (first["content"], second["role"]) == ("我住在苏州，对花生过敏。", "assistant")
    assert "gb18030" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("我住在台北，對花生過敏。", "big5"),
        ("私は東京に住んでいます。", "shift_jis"),
        ("私は東京に住んでいます。", "euc_jp"),
        ("저는 서울에 살고 있습니다", "euc_kr"),
    ],
)
def test_other_east_asian_encodings_are_read(text, encoding, said):
    assert said(f"role,content\nuser,{text}\n".encode(encoding)) == [("user", text)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Я живу в Москве", "cp1251"), ("Mieszkałem w Łodzi", "cp1250"), ("I’m at the café", "mac_roman")],
)
def test_another_code_page_is_never_misread_in_silence_and_can_be_named(text, encoding, said, caplog):
    saved = f"role,content\nuser,{text}\n".encode(encoding)
    said(saved)
    assert "use --encoding" in caplog.text
    assert said(saved, encoding=encoding) == [("user", text)]


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        *((unix, "11:30:00+02:00") for unix in ("1717234200", "1717234200000", "1717234200.0")),
        ("2024-06-01T09:30:00Z", "09:30:00+00:00"),
        ("2024/6/1 9:30", "09:30:00+02:00"),
        ("01.06.2024 09.30", "09:30:00+02:00"),
        ("20240601", "00:00:00+02:00"),
        ("45444.5", "12:00:00+02:00"),
        ("1-Jun-24", "00:00:00+02:00"),
        ("June 1st, 2024 at 9:30 pm", "21:30:00+02:00"),
        ("Sat, 01 Jun 2024 09:30:00 PDT", "09:30:00-07:00"),
        ("Sat Jun 01 2024 09:30:00 GMT+0800 (China Standard Time)", "09:30:00+08:00"),
        ("2024年6月1日 星期六 晚上9点30分", "21:30:00+02:00"),
        ("２０２４－０６－０１", "00:00:00+02:00"),
    ],
)
def test_spellings_of_a_time(written, moment, read):
    [message] = read(f"time;role;text\n{written};user;Hello", timezone="Europe/Paris")
    assert message["timestamp"] == f"2024-06-01T{moment}"


def test_day_and_month_are_not_guessed(read):
    table = "date,role,text\n01/02/2024,user,Hello"
    with pytest.raises(InputError, match=r"line 2: the time \('01/02/2024'\).*--day-first"):
        read(table)
    assert read(table, day_first=True)[0]["timestamp"].startswith("2024-02-01")
    assert read(table, day_first=False)[0]["timestamp"].startswith("2024-01-02")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("user,Zorvalin\nassistant,Oh", "No header row.*--field"),
        ("text,message\nZorvalin,x", "both 'text' and 'message'"),
        ("role,content\nuser,Yes, Zorvalin", "line 2 does not have the header's 2 cells"),
        ("role,content\nuser,I take\nZorvalin", "line 3 does not have"),
        ('role,content\nuser,Hi\nuser,"Zorvalin\nuser,Bye', "line 3 has a stray or unclosed quote"),
        ("role,content\nassistant,Hi\n,Zorvalin", "line 3 has no role"),
        ("date,text\n13/01/2024,a\n01/13/2024,Zorvalin", "line 3.*does not have the day first"),
        ("date,text\n2024-02-30,Zorvalin", "line 2.*'2024-02-30'.*valid date"),
        ("date,text\nJune 2024,Zorvalin", "whole, valid date"),
        ("time,text\n09:30,Zorvalin", "whole, valid date"),
        ("time,text\n1.71723E+09,Zorvalin", "rounded by a spreadsheet"),
        ("time,text\n2024-06-01 09:30 CST,Zorvalin", "ambiguous"),
        (b"%PDF-1.7", "PDF"),
        (bytes(range(128)), "not a text file"),
        ("<!DOCTYPE html><p>Zorvalin", "web page"),
        (" \n", "empty"),
    ],
    ids=range(16),
)
def test_errors_name_the_place_and_quote_no_message(content, complaint, read):
    with pytest.raises(InputError, match=complaint) as caught:
        read(content, "chat.csv")
    assert "Zorvalin" not in str(caught.value)


def test_what_is_passed_over_or_filled_in_is_noted(read, caplog):
    messages = read("My chat\ndate,role,text\n2024-06-01,user,Hello\n2024-06-01,user,\n,user,Zorvalin")
    assert [m["timestamp"][:10] for m in messages] == ["2024-06-01"] * 2
    assert [f"line {n}" in note for n, note in zip((1, 4, 5), caplog.messages, strict=True)] == [True] * 3
    assert "Zorvalin" not in caplog.text


def test_tsv_needs_no_quoting(said):
    assert said('role\tcontent\nuser\t"Dune" is my favourite') == [("user", '"Dune" is my favourite')]


def test_a_huge_file_is_refused_unread(save):
    path = save("")
    os.truncate(path, 20 * source.FILE_BYTES)
    with pytest.raises(InputError, match="500 MB"):
        read_dialogue(path)


def test_a_missing_file_a_folder_and_bad_options(tmp_path):
    for file, options, complaint in [
        (tmp_path / "nothing.csv", {}, "No such file"),
        (tmp_path, {}, "folder"),
        (io.BytesIO("a\nb\ncafé au lait".encode("cp1252")), {"encoding": "utf-8"}, "Line 3 is not valid UTF-8"),
        (io.BytesIO(b"a"), {"encoding": "klingon"}, "no known encoding"),
        (io.BytesIO(b"a"), {"format": "xml"}, "format must be"),
        (io.BytesIO(b"a"), {"fields": {"colour": "c"}}, "cannot set 'colour'"),
        (io.BytesIO(CLEAN.encode()), {"fields": {"name": "who"}}, "no column"),
    ]:
        with pytest.raises(InputError, match=complaint):
            read_dialogue(file, **options)
