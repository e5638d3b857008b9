from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.lang.english.times import find_times

NOW = datetime(2024, 6, 12, 10, 30, tzinfo=UTC)  # A Wednesday.


def only(text, now=NOW, **options):
    (mention,) = find_times(text, now, **options)
    return mention


def written(moment):
    return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


@pytest.mark.parametrize(
    ("text", "start", "end", "precision", "relation"),
    [
        ("yesterday", "2024-06-11", "2024-06-12", "day", "at"),
        ("last night", "2024-06-11", "2024-06-12", "day", "at"),
        ("this morning", "2024-06-12", "2024-06-13", "day", "at"),
        ("the day before yesterday", "2024-06-10", "2024-06-11", "day", "at"),
        ("on Friday", "2024-06-07", "2024-06-08", "day", "at"),
        ("last Wednesday", "2024-06-05", "2024-06-06", "day", "at"),
        ("Tuesday last week", "2024-06-04", "2024-06-05", "day", "at"),
        ("last weekend", "2024-06-08", "2024-06-10", "day", "at"),
        ("last week", "2024-06-03", "2024-06-10", "week", "at"),
        ("the week before last", "2024-05-27", "2024-06-03", "week", "at"),
        ("two Fridays ago", "2024-05-31", "2024-06-01", "day", "at"),
        ("two Mondays ago", "2024-06-03", "2024-06-04", "day", "at"),
        ("on May ninth", "2024-05-09", "2024-05-10", "day", "at"),
        ("the twenty-first of March", "2024-03-21", "2024-03-22", "day", "at"),
        ("all of 2019", "2019-01-01", "2020-01-01", "year", "at"),
        ("2016 to 2020", "2016-01-01", "2021-01-01", "year", "during"),
        ("in April", "2024-04-01", "2024-05-01", "month", "at"),
        ("in may", "2024-05-01", "2024-06-01", "month", "at"),
        ("back in October", "2023-10-01", "2023-11-01", "month", "at"),
        ("last June", "2023-06-01", "2023-07-01", "month", "at"),
        ("in March last year", "2023-03-01", "2023-04-01", "month", "at"),
        ("May 2021", "2021-05-01", "2021-06-01", "month", "at"),
        ("on 3 May, 2023", "2023-05-03", "2023-05-04", "day", "at"),
        ("on February 29th", "2024-02-29", "2024-03-01", "day", "at"),
        ("2022-11-05", "2022-11-05", "2022-11-06", "day", "at"),
        ("25/12/2020", "2020-12-25", "2020-12-26", "day", "at"),
        ("last summer", "2023-06-01", "2023-09-01", "month", "at"),
        ("last Christmas", "2023-12-25", "2023-12-26", "day", "at"),
        ("for the whole of 2012", "2012-01-01", "2013-01-01", "year", "at"),
        ("since 2019", "2019-01-01", "2020-01-01", "year", "since"),
        ("three years ago", "2021-01-01", "2022-01-01", "year", "at"),
        ("a year and a half ago", "2022-12-01", "2023-01-01", "month", "at"),
        ("a couple of weeks ago", "2024-05-27", "2024-06-03", "week", "at"),
        ("for six months", "2023-12-12", "2024-06-12 10:30", "day", "for"),
        ("in the past 3 days", "2024-06-09", "2024-06-12 10:30", "day", "during"),
        ("from 2015 to 2018", "2015-01-01", "2019-01-01", "year", "during"),
        ("between March and May 2020", "2020-03-01", "2020-06-01", "month", "during"),
        ("yesterday at 4:15pm", "2024-06-11 16:15", "2024-06-11 16:15", "exact", "at"),
    ],
)
def test_the_past(text, start, end, precision, relation):
    mention = only(f"so {text} then")
    assert (written(mention.start), written(mention.end)) == (start, end)
    assert (mention.precision, mention.relation, mention.span) == (precision, relation, (3, 3 + len(text)))


@pytest.mark.parametrize(
    ("text", "start", "relation", "rule"),
    [
        ("by Friday", "2024-06-14", "until", None),
        ("next Wednesday", "2024-06-19", "at", None),
        ("this weekend", "2024-06-15", "at", None),
        ("in April", "2025-04-01", "at", None),
        ("in three days", "2024-06-15", "at", None),
        ("on the 3rd", "2024-07-03", "at", None),
        ("by the end of the month", "2024-06-30", "until", None),
        ("tomorrow at 3", "2024-06-13 15:00", "at", None),
        ("at 9am on Monday", "2024-06-17 09:00", "at", None),
        ("at 8 am", "2024-06-13 08:00", "at", None),
        ("tonight at 8", "2024-06-12 20:00", "at", None),
        ("every Wednesday at 3pm", "2024-06-12 15:00", "at", "FREQ=WEEKLY;BYDAY=WE;BYHOUR=15;BYMINUTE=0"),
        ("on Mondays and Thursdays", "2024-06-13", "at", "FREQ=WEEKLY;BYDAY=MO,TH"),
        ("every other Thursday", "2024-06-13", "at", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TH"),
        ("every morning", "2024-06-12", "at", "FREQ=DAILY"),
        ("the first Monday of every month", "2024-07-01", "at", "FREQ=MONTHLY;BYDAY=1MO"),
    ],
)
def test_the_future(text, start, relation, rule):
    mention = only(text, tense="future")
    assert (written(mention.start), mention.relation, mention.recurrence) == (start, relation, rule)
    assert mention.span == (0, len(text))


@pytest.mark.parametrize(
    "text",
    [
        "Who has locker 4417?",
        "Who has locker 2019?",
        "this may help, and 3 may be enough",
        "April is my aunt",
        "we march on",
        "a goal of 2000 steps",
        "my daily walk",
        "I sat in the sun",
        "on 2023-02-31",
        "I started at 18",
    ],
)
def test_what_is_no_time(text):
    assert find_times(text, NOW) == []


def test_the_week_starts_on_the_day_given():
    assert written(only("this week", week_start=6).start) == "2024-06-09"


def test_days_follow_the_wall_clock_and_hours_do_not():
    now = datetime(2024, 3, 31, 4, tzinfo=ZoneInfo("Europe/Lisbon"))  # Clocks went forward at one.
    assert only("yesterday at 9am", now).start.isoformat() == "2024-03-30T09:00:00+00:00"
    assert only("4 hours ago", now).start.isoformat() == "2024-03-30T23:00:00+00:00"


PIECES = "in on at for by since from to and the of last next this every 0 00 13 29 31 99 999 2019 9999-12-31"
PIECES += " 0000-00-00 0/0/00 31st 0th Feb may Friday week month years decades ago pm 24:00 noon half a İ ſ - ,"


@settings(max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=9), st.sampled_from(["past", "future"]))
def test_any_text_gives_ordered_periods(pieces, tense):
    text = " ".join(pieces)
    mentions = find_times(text, NOW, tense=tense)
    assert all(m.start <= m.end and 0 <= m.span[0] < m.span[1] <= len(text) for m in mentions)


def test_hours_that_pass_midnight_end_on_the_next_day():
    [shift] = find_times("I work from 10pm to 2am", NOW)
    assert (shift.start.hour, shift.end - shift.start) == (22, timedelta(hours=4))
