"""What the batches cannot say: amounts, due dates, sources, and speakers with names."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.extract.chinese import read_turns
from kgmem.extract.protocol import Turn
from kgmem.model import Episode

# A Monday.
NOW = datetime(2025, 3, 24, 10, tzinfo=UTC)


def read(*texts, name=None):
    """The statements of the last text. One that starts with "A:" is the assistant's."""
    *earlier, last = (
        Episode(
            id=f"m{position}",
            session_id="s",
            position=position,
            role="assistant" if text.startswith("A:") else "user",
            name=None if text.startswith("A:") else name,
            text=text.removeprefix("A:"),
            said_at=NOW,
            recorded_at=NOW,
        )
        for position, text in enumerate(texts)
    )
    return read_turns([Turn(episode=last, earlier=tuple(earlier), now=NOW)])[0]


def held(*texts, **options):
    return [statement for statement in read(*texts, **options) if statement.stance == "holds"]


@pytest.mark.parametrize(
    ("text", "predicate", "thing", "amount", "unit"),
    [
        ("今天午饭花了35块", "spent", "午饭", "35", "CNY"),
        ("买了杯拿铁，28块5", "spent", "拿铁", "28.5", "CNY"),
        ("花了两千五买了个书架", "spent", "书架", "2500", "CNY"),
        ("昨天打车花了12美元", "spent", "打车", "12", "USD"),
        ("今天走了12000步", "did", "走了12000步", "12000", "steps"),
        ("每个月咖啡预算300块", "goal", "咖啡预算", "300", "CNY"),
        ("每天要走八千步", "goal", "走八千步", "8000", "steps"),
    ],
)
def test_amounts(text, predicate, thing, amount, unit):
    found = [(s.object, s.amount, s.unit) for s in held(text) if s.predicate == predicate]
    assert found == [(thing, Decimal(amount), unit)]


@pytest.mark.parametrize(
    ("text", "predicate", "thing", "due", "recurrence"),
    [
        (
            "请记住我每周三下午3点有团队例会",
            "event",
            "团队例会",
            "03-26 15:00",
            "FREQ=WEEKLY;BYDAY=WE;BYHOUR=15;BYMINUTE=0",
        ),
        ("记住，我每天早上8点吃药", "event", "吃药", "03-25 08:00", "FREQ=DAILY;BYHOUR=8;BYMINUTE=0"),
        ("明天下午两点有个面试", "event", "面试", "03-25 14:00", None),
        ("提醒我周五之前交房租", "todo", "交房租", "03-28 00:00", None),
        ("我下周要去巴黎", "plans", "去巴黎", "03-31 00:00", None),
    ],
)
def test_what_is_ahead_has_a_due_date_and_no_start(text, predicate, thing, due, recurrence):
    (statement,) = read(text)
    assert (statement.predicate, statement.object, statement.start) == (predicate, thing, None)
    assert (f"{statement.due:%m-%d %H:%M}", statement.recurrence) == (due, recurrence)


def test_a_span_is_the_clause_that_says_it():
    text = "天气真好，我對花生過敏，想吃點零食"
    (statement,) = held(text)
    assert (text[slice(*statement.span)], statement.object) == ("我對花生過敏", "花生")


def test_context_holds_only_the_messages_that_were_needed():
    assert [s.context for s in read("你好", "A:你住在哪里？", "绍兴")] == [("m1",)]
    assert [s.context for s in read("你好", "A:你住在哪里？", "我住在绍兴")] == [()]
    assert {s.context for s in read("我姐叫安宁", "A:好的。", "她住在西安")} == {("m0",)}


def test_an_ending_takes_its_object_from_the_message_that_stated_it():
    ended = [(s.predicate, s.object, s.context) for s in read("我养了只兔子叫雪球", "A:真好。", "雪球没挺过去，走了")]
    assert ("has_pet", "兔子 雪球", ("m0",)) in ended


@pytest.mark.parametrize(
    ("text", "predicate", "thing"),
    [
        ("布洛芬伤胃就停了", "takes_medication", "布洛芬"),
        ("肾结石上周做手术取出来了", "has_condition", "肾结石"),
        ("钢琴早就扔下了", "plays", "钢琴"),
    ],
)
def test_a_thing_of_a_known_kind_ends_with_no_earlier_turn(text, predicate, thing):
    assert ("ended", predicate, thing) in [(s.stance, s.predicate, s.object) for s in read(text)]


def test_an_errand_with_no_date_is_a_todo_with_none():
    assert [(s.predicate, s.object, s.due) for s in read("我要交房租")] == [("todo", "交房租", None)]


def test_a_named_speaker_is_the_subject():
    triples = [(s.subject, s.predicate, s.object) for s in read("我妈住在洛阳", name="小舟")]
    assert triples == [("小舟", "parent", "妈"), ("小舟's mother", "lives_in", "洛阳")]


def test_a_hedge_lowers_confidence_and_a_mooted_move_is_a_plan():
    assert [(s.predicate, s.hedged) for s in read("我可能对芒果过敏")] == [("allergic_to", True)]
    assert [(s.predicate, s.hedged) for s in read("我可能会搬去深圳")] == [("plans", True)]


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("你住在南京，还是成都？", "成都", ("lives_in", "成都", "holds")),
        ("你的过敏原是花生，现在还是这样吗？", "是的", ("allergic_to", "花生", "holds")),
        ("你的过敏原是花生，现在还是这样吗？", "不是了", ("allergic_to", "花生", "ended")),
    ],
)
def test_an_answer_settles_a_conflict(question, answer, expected):
    assert [(s.predicate, s.object, s.stance, s.hedged) for s in read(f"A:{question}", answer)] == [(*expected, False)]


@pytest.mark.parametrize(
    ("text", "said_at", "predicate", "since"),
    [
        ("我昨天领养了一只猫", "2023-03-10T09:00+00:00", "has_pet", "2023-03-09T00:00:00+00:00"),
        ("我昨天搬到了里昂", "2024-06-02T00:30+08:00", "lives_in", "2024-06-01T00:00:00+08:00"),
    ],
)
def test_yesterday_is_the_speakers(shared_memory, text, said_at, predicate, since):
    shared_memory.add(text, user_id=predicate, at=said_at)
    (fact,) = shared_memory.facts(user_id=predicate)
    assert (fact.predicate, fact.valid_from.isoformat(), fact.precision) == (predicate, since, "day")


def test_order_of_arrival_does_not_matter(shared_memory):
    shared_memory.add("我不打壁球了", user_id="late", at="2024-06-01")
    shared_memory.add("我打壁球", user_id="late", at="2024-01-01")
    assert [fact.object for fact in shared_memory.facts(user_id="late", as_of="2024-03-01")] == ["壁球"]
    assert shared_memory.facts(user_id="late") == []


def test_a_new_goal_takes_the_place_of_one_with_another_number(shared_memory):
    shared_memory.add("我的目标是每天走8000步", user_id="goal", at="2024-01-01")
    shared_memory.add("目标改成每天走10000步", user_id="goal", at="2024-02-01")
    assert [fact.amount for fact in shared_memory.facts(user_id="goal")] == [10000]


def test_a_chinese_fact_is_found_in_chinese(shared_memory):
    shared_memory.add(["林小舟住在苏州。", "我喜欢钓鱼。"], user_id="search")
    (hit,) = shared_memory.search("苏州", user_id="search", kinds=["fact"], k=1)
    assert hit.text.startswith("林小舟住在苏州")


_PIECES = [
    *"我她的了不在有是叫把对和，。？：“”《》 ◷□¤\n",
    *(
        "我妈",
        "小王",
        "猫",
        "喜欢",
        "过敏",
        "搬到",
        "北京",
        "昨天",
        "每周",
        "三年",
        "35块",
        "Tom",
        "花了",
        "之后",
        "😀",
    ),
]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=10).map("".join), st.sampled_from(["A:你多大了？", "我住在南京"]))
def test_any_text_is_read_with_spans_inside_it(text, before):
    assert all(0 <= s.span[0] < s.span[1] <= len(text) for s in read(before, text))
