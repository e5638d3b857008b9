from datetime import UTC, datetime

import pytest

from kgmem.extract.english import read_turns
from kgmem.extract.protocol import Turn
from kgmem.model import Episode

MONDAY = datetime(2025, 7, 14, 10, tzinfo=UTC)


def stated(text):
    episode = Episode(id="1", session_id="1", position=0, role="user", text=text, said_at=MONDAY, recorded_at=MONDAY)
    return [s for s in read_turns([Turn(episode=episode, now=MONDAY)])[0] if s.stance != "ended"]


@pytest.mark.parametrize(
    "text",
    [
        "I want to make a real impact on the culture",
        "I'm planning to broaden my outlook",
        "Yesterday I watched a great film",
        "I'm going to flop on the couch for a while, and then we can talk",
        "I want to sharpen the opening paragraph a little. Can you help with that?",
        "Last week I finally found my footing, and it has been lovely since.",
        "I loved wandering around",
        "I was so nervous",
        "I need to go grab my coat",
        "I just got back from squash",
        "I'm learning a new skill",
        "I am an AI assistant",
        "you are a language model",
        "The delay is due to rain today",
        "Your essay is due tomorrow",
    ],
)
def test_words_that_say_nothing_alone_give_no_fact(text):
    assert stated(text) == []


@pytest.mark.parametrize(
    ("text", "predicate", "words"),
    [
        ("I plan to redo the kitchen", "plans", "redo the kitchen"),
        ("I hope to breed alpacas. It has been on my mind a lot.", "goal", "breed alpacas"),
        ("I upholster antique chairs", "upholsters", "antique chairs"),
        ("Yesterday I watched a film about otters", "did", "watched a film about otters"),
        ("I'm putting together a quiz for the pub next week", "plans", "put together a quiz for the pub"),
        ("I like fishing in rivers, canals and lakes", "likes", "fishing in rivers"),
        ("i like to help people.", "likes", "to help people"),
    ],
)
def test_definite_words_give_one_fact(text, predicate, words):
    assert [(s.predicate, s.object) for s in stated(text)] == [(predicate, words)]


@pytest.mark.parametrize(
    ("text", "event"),
    [
        ("My rent is due on the 1st of every month", ("rent due", "2025-08-01", "FREQ=MONTHLY;BYMONTHDAY=1")),
        ("The report is due next Friday", ("report due", "2025-07-18", None)),
    ],
)
def test_what_falls_due_is_a_dated_event(text, event):
    assert [(s.predicate, s.object, f"{s.due:%F}", s.recurrence) for s in stated(text)] == [("event", *event)]
