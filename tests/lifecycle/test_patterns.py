"""The finder alone, on messages without facts."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from kgmem.catalogue import Catalogue
from kgmem.engine.settings import Settings
from kgmem.lang import language_of
from kgmem.lifecycle.nodes import UserState
from kgmem.lifecycle.patterns import patterns
from kgmem.model import Episode
from tests.lifecycle.dialogue import weekly

END = datetime(2025, 1, 1, tzinfo=UTC)


def found(rows):
    times = [datetime.fromisoformat(str(at)).replace(tzinfo=UTC) for at, _ in rows]
    episodes = {
        str(n): Episode(id=str(n), session_id="s", position=n, role="user", text=text, said_at=at, recorded_at=at)
        for n, (at, (_, text)) in enumerate(zip(times, rows, strict=True))
    }
    say = language_of(rows[0][1]).wording
    state = UserState(episodes=episodes, facts={}, catalogue=Catalogue(), settings=Settings(), moment=END, say=say)
    return [node.text for node in patterns(state)]


def each(times, text):
    return [(at, text) for at in times]


def small_talk(seed, days=200):
    chance = random.Random(seed)
    things = [a + b for a in ("bol", "cam", "dor", "fen", "gil", "hap", "jun", "kor") for b in ("ik", "ot", "um", "ax")]
    things += ["coffee", "gym", "taxi", "restaurant", "film", "swim"]
    times = (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=chance.uniform(0, 24 * days)) for _ in range(days))
    return [(at, f"I tried the {chance.choice(things)}.") for at in times]


@pytest.mark.parametrize(
    ("rows", "wording"),
    [
        (each(weekly("2024-03-05", 5, "07:00"), "Just back from a swim."), "goes swimming on Tuesday mornings"),
        (each(weekly("2024-03-03", 5, "15:00"), "I called my mum."), '"called my mum" on Sunday afternoons'),
        (each(weekly("2024-03-03", 5, "20:00"), "我给妈妈打电话了"), "每周日晚上提到“给妈妈打电话”"),
        (
            list(zip(weekly("2024-03-01", 5), (f"Lent Zed{n} the ladder." for n in "abcde"), strict=True)),
            '"Lent … ladder"',
        ),
        (each(weekly("2024-03-02", 5, "09:00"), "Last night we ate out."), "on Friday evenings"),
        (
            each(weekly("2024-03-05", 4) + weekly("2024-03-07", 4), "Off to the gym."),
            "on Tuesday and Thursday evenings",
        ),
        (each([f"2024-{month:02}-01T10:00" for month in range(2, 7)], "Paid the rent."), "on day 1 of the month"),
        (
            each(
                [f"2024-03-{day:02}T10:00" for day in (4, 12, 20, 28)] + ["2024-04-01"],
                "Book a table for Friday evening.",
            ),
            "on Friday evenings",
        ),
    ],
)
def test_finds_one_pattern(rows, wording):
    (text,) = found(rows)
    assert wording in text


def test_two_habits_that_share_a_word_are_two_patterns():
    rows = each(weekly("2024-03-04", 5), "I booked a yoga class.") + each(
        weekly("2024-03-08", 5), "I booked a restaurant."
    )
    assert sorted(text.partition(" (")[0] for text in found(rows)) == [
        "Pattern: user usually does yoga or pilates on Monday evenings",
        "Pattern: user usually eats out at a restaurant on Friday evenings",
    ]


def test_a_habit_stands_out_from_months_of_small_talk():
    (text,) = found(small_talk(0) + each(weekly("2024-03-02", 6, "08:00"), "I went for a run."))
    assert "goes running on Saturday mornings (6 of 6 times" in text


def test_random_histories_seldom_give_a_pattern():
    assert sum(bool(found(small_talk(seed))) for seed in range(40)) <= 2


@pytest.mark.parametrize(
    "rows",
    [
        each(weekly("2024-03-01", 3), "I booked a restaurant."),
        each(weekly("2024-03-01", 5), "I didn't go to the gym."),
        each([f"2024-03-01T{hour}:00" for hour in range(17, 23)], "I booked a restaurant."),
        # Someone who only ever writes on Fridays does everything on Fridays.
        each(weekly("2024-03-01", 5), "I booked a restaurant.")
        + [(at, f"Zq{n}.") for n, at in enumerate(weekly("2024-05-03", 30))],
    ],
)
def test_finds_none(rows):
    assert found(rows) == []
