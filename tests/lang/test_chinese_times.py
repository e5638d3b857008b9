from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.lang.chinese.script import number, simplified
from kgmem.lang.chinese.times import find_times

# A Wednesday, four days before the clocks go forward.
NOW = datetime(2025, 3, 26, 10, tzinfo=ZoneInfo("Europe/Lisbon"))


def only(text, **options):
    (mention,) = find_times(text, NOW, **options)
    return mention


@pytest.mark.parametrize(
    ("text", "start", "end", "precision"),
    [
        ("昨晚", "2025-03-25", "2025-03-26", "day"),
        ("大后天", "2025-03-29", "2025-03-30", "day"),
        ("上周五", "2025-03-21", "2025-03-22", "day"),
        ("上個禮拜天", "2025-03-23", "2025-03-24", "day"),
        ("下周末", "2025-04-05", "2025-04-07", "day"),
        ("上周", "2025-03-17", "2025-03-24", "week"),
        ("1月中旬", "2025-01-11", "2025-01-21", "day"),
        ("上个月底", "2025-02-21", "2025-03-01", "day"),
        ("2025年3月", "2025-03-01", "2025-04-01", "month"),
        ("２０２４年６月１日", "2024-06-01", "2024-06-02", "day"),
        ("2024-06-01", "2024-06-01", "2024-06-02", "day"),
        ("二〇一九年", "2019-01-01", "2020-01-01", "year"),
        ("九月份", "2024-09-01", "2024-10-01", "month"),
        ("去年年底", "2024-12-01", "2025-01-01", "month"),
        ("去年夏天", "2024-06-01", "2024-09-01", "month"),
        ("2024年第三季度", "2024-07-01", "2024-10-01", "month"),
        ("国庆期间", "2024-10-01", "2024-10-08", "day"),
        ("去年春节", "2024-02-09", "2024-02-17", "day"),
        ("中秋节", "2024-09-17", "2024-09-18", "day"),
        ("十年前", "2015-01-01", "2016-01-01", "year"),
        ("一年半前", "2023-09-01", "2023-10-01", "month"),
        ("两周后", "2025-04-07", "2025-04-14", "week"),
        ("2015到2018年", "2015-01-01", "2019-01-01", "year"),
        ("3月1日到5日", "2025-03-01", "2025-03-06", "day"),
    ],
)
def test_periods(text, start, end, precision):
    mention = only(text)
    assert mention.span == (0, len(text))
    assert (str(mention.start.date()), str(mention.end.date()), mention.precision) == (start, end, precision)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("今晚8点半", "2025-03-26T20:30:00+00:00"),
        ("明早七点一刻", "2025-03-27T07:15:00+00:00"),
        ("明天3点", "2025-03-27T15:00:00+00:00"),
        ("中午1点", "2025-03-26T13:00:00+00:00"),
        ("晚上12点", "2025-03-27T00:00:00+00:00"),
        ("两个半小时后", "2025-03-26T12:30:00+00:00"),
        ("下周一14:05", "2025-03-31T14:05:00+01:00"),
        ("一百小时后", "2025-03-30T15:00:00+01:00"),
    ],
)
def test_times_of_day_follow_daylight_saving(text, moment):
    mention = only(text)
    assert (mention.start.isoformat(), mention.precision) == (moment, "exact")


@pytest.mark.parametrize(
    ("text", "words", "relation"),
    [
        ("我从2018年起就住这儿", "从2018年起", "since"),
        ("周五之前交", "周五之前", "until"),
        ("住了三年了", "三年", "for"),
        ("住了快俩月了", "俩月", "for"),
        ("好了大半年了", "大半年", "for"),
        ("待了整整十年", "十年", "for"),
        ("最近两周的开销", "最近两周", "during"),
    ],
)
def test_relations(text, words, relation):
    mention = only(text)
    assert (text[slice(*mention.span)], mention.relation) == (words, relation)


@pytest.mark.parametrize(
    ("text", "rule", "first"),
    [
        ("每周三下午3点", "FREQ=WEEKLY;BYDAY=WE;BYHOUR=15;BYMINUTE=0", "2025-03-26 15:00"),
        ("每天早上8点", "FREQ=DAILY;BYHOUR=8;BYMINUTE=0", "2025-03-27 08:00"),
        ("每周一到周五", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", "2025-03-26 00:00"),
        ("每周二、四", "FREQ=WEEKLY;BYDAY=TU,TH", "2025-03-27 00:00"),
        ("每周三次", "FREQ=WEEKLY", "2025-03-26 00:00"),
        ("每两周", "FREQ=WEEKLY;INTERVAL=2", "2025-03-26 00:00"),
        ("每个月5号", "FREQ=MONTHLY;BYMONTHDAY=5", "2025-04-05 00:00"),
        ("每年3月12号", "FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=12", "2026-03-12 00:00"),
    ],
)
def test_recurrences(text, rule, first):
    mention = only(text)
    assert (mention.recurrence, f"{mention.start:%Y-%m-%d %H:%M}") == (rule, first)


def test_tense_and_week_start_decide_which_day_is_meant():
    assert only("周五").start.day == 21
    assert only("周五", tense="future").start.day == 28
    assert only("这周日").start.day == 30
    assert only("这周日", week_start=6).start.day == 23


@pytest.mark.parametrize(
    "text",
    [
        "4417号柜是谁的",
        "3号线",
        "有一点累",
        "提两点建议",
        "我喜欢秋天",
        "2月30日",
        "每年2月31号",
        "99999年前",
        "三年级",
        "当上月嫂",
        "迷上周深",
    ],
)
def test_what_is_no_time(text):
    assert find_times(text, NOW) == []


@settings(max_examples=300, deadline=None)
@given(st.text("0123912一二两十百万半年月日号周天点分:.-每隔到从前后上下去今末底晚个了国庆春节", max_size=14))
def test_any_text_gives_ordered_spans(text):
    edges = [edge for mention in find_times(text, NOW, tense="future") for edge in mention.span]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)


@pytest.mark.parametrize(
    ("numeral", "value"),
    [("十五", "15"), ("一百零五", "105"), ("两千五", "2500"), ("1.5万", "15000"), ("1万2", "12000"), ("1,200", "1200")],
)
def test_numerals(numeral, value):
    assert number(numeral) == Decimal(value)


def test_simplifying_keeps_every_character_in_its_place():
    assert simplified("對花生過敏，１２點") == "对花生过敏，12点"
