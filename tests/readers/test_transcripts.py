import pytest

from kgmem import InputError


@pytest.mark.parametrize(
    "text",
    [
        "User: I keep bees.\nAssistant: How many?",
        "My chat\n=======\n\nHuman:I keep bees.\n\n  AI :  How many?\n\n",
        "**User:** I keep bees.\n\n**Assistant**: How many?",
        "You said:\nI keep bees.\nChatGPT said:\nHow many?",
        "System: Be kind.\n用户：I keep bees.\n助手：How many?",
        "\x1b[32mUser\x1b[0m: I keep bees.\nBot: How many?",
    ],
)
def test_labels_of_roles(text, said):
    assert said(text) == [("user", "I keep bees."), ("assistant", "How many?")]


@pytest.mark.parametrize(
    "text",
    [
        "[2024-06-22 21:30] Ada Byrne: See you at 10:15",
        "2024-06-22T21:30:00Z Ada Byrne: See you at 10:15",
        "Ada Byrne (June 22, 2024 9:30 PM): See you at 10:15",
        "6/22/24, 9:29\u202fPM - Chat encrypted.\n6/22/24, 9:30\u202fPM - Ada Byrne: See you at 10:15",
        "\u200e[22.06.24, 21:30:00] Ada Byrne: See you at 10:15",
        "--- Saturday, 22 June 2024 ---\n[21:30] Ada Byrne: See you at 10:15",
        "Date: 2024-06-22 21:30\nAda Byrne: See you at 10:15",
        "2024年6月22日 下午9:30 Ada Byrne：See you at 10:15",
    ],
)
def test_times(text, read):
    [message] = read(text)
    assert (message["role"], message["name"], message["content"]) == ("user", "Ada Byrne", "See you at 10:15")
    assert message["timestamp"] == "2024-06-22T21:30:00+00:00"


def test_a_message_runs_on_over_lines_that_only_look_like_labels(said, caplog):
    answer = "Try this.\n\nIngredients: eggs\n09:00 Breakfast: toast\nhttps://example.org/a"
    assert said(f"User: Ideas?\nAssistant: {answer}") == [("user", "Ideas?"), ("assistant", answer)]
    assert "lines 4, 5" in caplog.text
    assert said("Teo: Hello\nPS: bring cups\nMy shopping list: eggs\nBex: Hi") == [
        ("Teo", "Hello\nPS: bring cups\nMy shopping list: eggs"),
        ("Bex", "Hi"),
    ]


def test_names_in_lower_case(said):
    assert [who for who, _ in said("ada byrne: hi\nteo: hey\nada byrne: bye")] == ["ada byrne", "teo", "ada byrne"]


def test_the_caller_says_who_is_who(said):
    text = "Teo: Hello\nClaude: Hi\nRecipe: eggs\nBex: Hey"
    with pytest.raises(InputError, match=r"line 2: .*'Claude'.*--assistant"):
        said(text)
    assert said(text, me="Teo", assistants="Claude", speakers="Bex") == [
        ("user", "Hello"),
        ("assistant", "Hi\nRecipe: eggs"),
        ("Bex", "Hey"),
    ]
    assert said(text, speakers=["Teo", "Claude", "Bex"])[1] == ("Claude", "Hi\nRecipe: eggs")


def test_prose_is_one_message_only_when_asked(said):
    with pytest.raises(InputError, match="--format text"):
        said("I keep bees.\nThey are well.")
    assert said("I keep bees.\nThey are well.\n", format="text") == [("user", "I keep bees.\nThey are well.")]


def test_ids_are_stable_and_tell_repeats_apart(read):
    def ids(text, **options):
        return [message["id"] for message in read(text, **options)]

    chat = "User: ok\nAI: More?\nUser: ok\n"
    assert len(set(ids(chat))) == 3
    assert ids(chat + "AI: Bye")[:3] == ids(chat.replace("\n", "\r\n"))
    assert set(ids("AI: Tea?\nUser: ok")).isdisjoint(ids(chat))
    assert set(ids(chat, session_id="other")).isdisjoint(ids(chat))
    assert set(ids(chat, at="2024-06-01")).isdisjoint(ids(chat, at="2024-06-02"))
    assert len(set(ids("[2024-06-01 09:30] Teo: ok\n" * 2))) == 2
    assert len(set(ids("id,session,role,text\n1,a,user,ok\n1,b,user,ok\n1,c,user,no"))) == 3
