"""What the product is for, from dialogue to answer through the public calls."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.lifecycle.dialogue import USER, context, found_nodes, nodes, say, weekly


def held(memory, as_of, user_id=USER):
    return {(f.predicate, f.object) for f in memory.facts(user_id=user_id, as_of=as_of)}


@pytest.mark.parametrize(
    ("stated", "cured"),
    [
        ("我对花生过敏", "我最近花生脱敏治疗成功了"),
        ("I'm allergic to peanuts", "My peanut desensitization treatment recently succeeded"),
    ],
)
def test_an_allergy_holds_until_it_is_cured(memory, stated, cured):
    say(memory, ("2024-01-01T10:00", stated), ("2024-04-09T10:00", cured))
    assert memory.facts(user_id=USER, predicate="allergic_to", as_of="2024-02-19")
    assert not memory.facts(user_id=USER, predicate="allergic_to", as_of="2024-04-10")


def test_a_dislike_gives_way_to_a_new_habit(memory):
    say(memory, ("2024-01-01", "I hate coffee"), ("2024-06-01", "these days I drink coffee now and then"))
    assert ("dislikes", "coffee") in held(memory, "2024-03-01")
    assert ("dislikes", "coffee") not in held(memory, "2024-06-02")


def test_two_users_tastes_are_never_confused(memory):
    say(memory, ("2024-01-01", "I like lattes"), user_id="ada")
    say(memory, ("2024-01-01", "I hate lattes"), user_id="bo")
    assert held(memory, "2024-01-02", "ada") == {("likes", "lattes")}
    assert held(memory, "2024-01-02", "bo") == {("dislikes", "lattes")}
    assert "user dislikes lattes" in memory.context("suggest a drink", user_id="bo", as_of="2024-01-02").text
    assert "dislikes" not in context(memory, "suggest a drink", "2024-01-02")


def test_a_possible_move_changes_nothing(memory):
    say(memory, ("2024-01-01", "I live in Leeds"), ("2024-06-01", "I might move to Porto"))
    assert [f.object for f in memory.facts(user_id=USER, predicate="lives_in", as_of="2024-07-01")] == ["Leeds"]
    assert "- [2024-01-01] user lives in Leeds" in context(memory, "Where do I live?", "2024-07-01")


def test_an_allergy_outlasts_three_years_and_5000_messages(memory):
    start = datetime(2021, 1, 1, 9, tzinfo=UTC)
    say(memory, (start, "I'm allergic to peanuts"))
    talk = ["The snack machine is broken.", "What a week.", "Crisps are on offer.", "The bus was late."]
    chatter = [{"content": talk[n % 4], "timestamp": start + timedelta(hours=5.2 * n + 1)} for n in range(5000)]
    memory.add(chatter, user_id=USER, extract=False)
    memory.consolidate(user_id=USER, as_of="2024-01-01")
    assert context(memory, "suggest a snack", "2024-01-01").splitlines()[1].endswith("allergic to peanuts")


@pytest.mark.parametrize(
    ("stated", "request_", "word"),
    [
        ("I'm afraid of heights", "recommend a sight to visit", "heights"),
        ("I'm terrified of deep water", "Where should we go on holiday?", "deep water"),
        ("I'm scared of clowns", "Any good films for tonight?", "clowns"),
        ("我恐高", "推荐一个景点", "恐高"),
        ("我很怕狗", "周末去哪儿玩比较好？", "狗"),
    ],
)
def test_a_fear_comes_with_a_request_years_later(memory, stated, request_, word):
    say(memory, ("2021-01-01", stated))
    assert word in context(memory, request_, "2024-01-01")


@pytest.mark.parametrize(
    ("plan", "everyday", "direct", "place"),
    [
        (
            "I'm going to Paris next week",
            ["What should I do next week?", "recommend a city to visit", "What are my plans for next week?"],
            "have I been to Paris?",
            "Paris",
        ),
        (
            "I'm taking a trip to Rome next month",
            ["Do I have any trips coming up?", "What did I have for lunch?"],
            "What do you know about my trip to Rome?",
            "Rome",
        ),
        ("明天我要去上海", ["明天天气怎么样"], "上海我去过没有", "上海"),
        ("我下周要去巴黎", ["下周有什么安排？", "推荐一个旅游的地方", "今天天气不错"], "我去过巴黎吗？", "巴黎"),
    ],
)
def test_an_old_plan_is_found_only_by_a_direct_question(memory, plan, everyday, direct, place):
    say(memory, ("2021-03-03T10:00", plan))
    memory.consolidate(user_id=USER, as_of="2024-03-03")
    assert [query for query in everyday if place in context(memory, query, "2024-03-03")] == []
    assert place in context(memory, direct, "2024-03-03")
    assert place in memory.search(direct, user_id=USER, as_of="2024-03-03")[0].text


BOOKINGS = [
    "Book a table at Nopi for tonight.",
    "I booked a restaurant for this evening.",
    "Can you reserve a table for two at Luigi's?",
    "I booked a table at a Thai restaurant.",
    "Please book a restaurant for tonight.",
]


@pytest.mark.parametrize(
    ("texts", "query", "wording"),
    [
        (BOOKINGS, "When do I eat out?", "eats out at a restaurant on Friday evenings"),
        (["帮我订一家餐厅，今晚七点"] * 5, "我一般什么时候去餐厅？", "每周五晚上去餐厅吃饭"),
    ],
)
def test_five_friday_evenings_make_one_pattern(memory, texts, query, wording):
    ids = say(memory, *zip(weekly("2024-03-01", 5), texts, strict=True))
    (pattern,) = nodes(memory, "pattern", "2024-04-01")
    assert wording in pattern.text
    assert pattern.sources == ids
    assert pattern.id in [hit.id for hit in found_nodes(memory, query, "2024-04-01")]
    assert wording in context(memory, query, "2024-04-01")


def test_five_scattered_days_make_none(memory):
    days = [f"2024-03-{day:02}T19:00" for day in (1, 5, 13, 18, 30)]
    say(memory, *zip(days, BOOKINGS, strict=True))
    assert nodes(memory, "pattern", "2024-04-01") == []


def test_a_weekly_meeting_is_due_next_wednesday(memory):
    say(memory, ("2024-03-07T10:00", "请记住我每周三下午3点有团队例会"))
    (reminder,) = memory.upcoming(USER, as_of="2024-03-07T10:05")
    assert reminder.due == datetime(2024, 3, 13, 15, tzinfo=UTC)
    assert "团队例会" in reminder.text
    assert reminder.fact.recurrence.startswith("FREQ=WEEKLY;BYDAY=WE")


def test_a_taste_for_quiet_and_a_loud_weekend_both_hold(memory):
    say(memory, ("2024-01-01", "I like it quiet"), ("2024-06-05", "I want to go to a loud festival this weekend"))
    objects = " ".join(object_ for _, object_ in held(memory, "2024-06-06"))
    assert "quiet" in objects
    assert "festival" in objects


def test_a_past_appointment_comes_when_it_is_needed_though_no_word_names_it(memory):
    say(memory, ("2024-03-01", "I have knee surgery next Tuesday."), ("2024-03-02", "The printer jammed."))
    assert "knee surgery" in context(memory, "When was my leg operation?", "2025-03-01")
