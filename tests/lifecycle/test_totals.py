import re
from decimal import Decimal

import pytest

from kgmem import Memory
from kgmem.extract import Statement
from kgmem.time.instants import period_start
from tests.lifecycle.dialogue import USER, context, found_nodes, nodes, say, spend

SATURDAY = "2024-06-08"


def first_sum(memory, query, as_of=SATURDAY):
    return next(line for line in context(memory, query, as_of).splitlines() if "Total" in line or "合计" in line)


@pytest.fixture
def spender(memory):
    spend(memory, "2024-05-30T09:00", "coffee", "3.00")
    spend(memory, "2024-06-02T09:00", "espresso", "0.10")
    spend(memory, "2024-06-03T09:00", "latte", "4.20")
    spend(memory, "2024-06-04T09:00", "coffee", "4.20")
    spend(memory, "2024-06-04T13:00", "burrito", "11.60", qualifier="lunch")
    spend(memory, "2024-06-05T18:00", "groceries", "40")
    spend(memory, "2024-06-06T18:00", "taxi", "17.25")
    spend(memory, "2024-06-07T18:00", "Lego set", "59.99")
    return memory


def test_a_question_gets_the_sum_of_its_range_and_category(spender):
    expected = {
        "How much did I spend on coffee this week?": "$8.40 (2 recorded)",
        "How much did I spend on coffee last week?": "$3.10",
        "How much have I spent on coffee?": "$11.50",
        "What did food cost me this week?": "$60.00 (4 recorded)",
        "What's my total for transport in June?": "$17.25",
        "How much did I spend on Lego?": "$59.99",
        "How much did I spend on lattes?": "$4.20",
        "How much did I spend on Tuesday?": "$15.80",
        "My spending since June 6?": "$77.24",
        "How much did I spend between June 2 and June 4?": "$20.10",
        "这周咖啡一共花了多少钱？": "$8.40",
    }
    assert {q: total for q, total in expected.items() if total not in first_sum(spender, q)} == {}


def test_a_sum_names_the_purchases_that_it_could_not_place(spender):
    assert first_sum(spender, "Food spending this week?").endswith("no known category: Lego set $59.99")


def test_the_week_starts_where_the_user_says(spender):
    spender.configure(user_id=USER, week_start="sunday")
    assert "2024-06-02 to 2024-06-08: $8.50" in first_sum(spender, "coffee spending this week")


def test_a_sum_knows_nothing_after_as_of(spender):
    assert "$4.20 (1 recorded)" in first_sum(spender, "coffee spending this week", "2024-06-03")


def test_nothing_spent_is_said_and_other_questions_get_no_sum(spender):
    assert "No spending on hotels is recorded" in context(spender, "What did I spend on hotels?", SATURDAY)
    for query in ("How much does a flight to Tokyo cost?", "How many cups of coffee are healthy?"):
        assert "recorded" not in context(spender, query, SATURDAY)


def test_currencies_units_and_activities_are_never_added_together(memory):
    spend(memory, "2024-06-03", "coffee", 4)
    spend(memory, "2024-06-04", "coffee", 3, "EUR")
    for at, what, amount, unit in [
        (3, "ran", 5, "km"),
        (4, "ran", 7, "km"),
        (5, "ran", 2, "miles"),
        (6, "cycled", 30, "km"),
    ]:
        memory.remember("user", "did", what, user_id=USER, at=f"2024-06-0{at}", amount=amount, unit=unit)
    money = context(memory, "How much did I spend on coffee this week?", SATURDAY)
    assert "$4 (1 recorded)" in money
    assert "3 EUR (1 recorded)" in money
    distance = context(memory, "How far did I run this week?", SATURDAY)
    assert "12 km (2 recorded)" in distance
    assert "2 miles (1 recorded)" in distance
    assert not any("30 km" in line for line in distance.splitlines() if "Total" in line)


def test_a_purchase_mentioned_twice_counts_once(memory):
    say(
        memory,
        ("2024-06-03T09:00", "I spent $4.50 on a latte."),
        ("2024-06-03T15:00", "I paid $4.50 for coffee this morning."),
        ("2024-06-04T09:00", "I spent $4.50 on a latte."),
        ("2024-06-05T09:00", "Yesterday I spent $4.50 on a latte."),
    )
    assert "$9.00 (2 recorded)" in first_sum(memory, "How much did I spend on coffee this week?")


def counted(tmp_path, predicate, unit, *said):
    """A memory whose extractor reads each message's number as an amount of that day, or of that week."""

    class Numbers:
        name = "numbers"

        def extract(self, turns, catalogue):
            return [[self.read(turn.episode.text, turn.now)] for turn in turns]

        def read(self, text, now):
            amount = Decimal(re.search("[0-9][0-9,]*", text).group().replace(",", ""))
            what = next((word for word in ("coffee", "latte", "taxi") if word in text), "walked")
            week = {"start": period_start(now, "week"), "precision": "week"} if "week" in text else {}
            return Statement(subject="user", predicate=predicate, object=what, amount=amount, unit=unit, **week)

    memory = Memory(tmp_path / "counted.db", extractor=Numbers())
    say(memory, *((f"2024-06-05T{10 + n}:00", text) for n, text in enumerate(said)))
    return memory


@pytest.mark.parametrize(
    ("said", "steps"),
    [
        (["6,000 steps so far.", "I walked 10,500 steps today."], 10500),
        (["I'm at 2,000 steps.", "5,000 so far.", "Hit 9,000 steps!"], 9000),
        (["3,000 steps this morning.", "4,000 steps this evening.", "7,500 steps in total."], 7500),
        (["3,000 steps this morning.", "I got 8,000 steps today."], 8000),
        (["到现在走了6000步。", "今天一共走了12000步。"], 12000),
        (["3,000 steps this morning.", "4,000 steps this evening."], 7000),
        (["2,000 steps so far.", "Another 3,000 steps."], 5000),
        (["2,000 steps so far.", "5,000 steps after dinner."], 7000),
        (["2,000 steps to the shop. Nice day so far.", "3,000 steps in the park."], 5000),
    ],
)
def test_a_count_and_its_parts_are_not_both_summed(tmp_path, said, steps):
    with counted(tmp_path, "did", "steps", *said) as memory:
        assert f": {steps} steps" in first_sum(memory, "How many steps did I walk this week?")


def test_a_count_stands_until_it_is_overtaken_and_a_weeks_count_hides_no_day(tmp_path):
    with counted(tmp_path, "did", "steps", "6,000 so far.", "9,000 today.", "30,000 so far this week.") as memory:
        assert ": 6000 steps" in first_sum(memory, "How many steps did I walk today?", "2024-06-05T10:30")
        assert ": 9000 steps" in first_sum(memory, "How many steps did I walk today?", "2024-06-05")
        assert ": 30000 steps" in first_sum(memory, "How many steps did I walk this week?")


def test_a_tally_of_spending_includes_only_its_own_kind(tmp_path):
    said = ["$4 latte.", "$7 taxi.", "$13 on coffee in total today.", "That taxi was $20 in total."]
    with counted(tmp_path, "spent", "USD", *said) as memory:
        assert ": $40 (3 recorded)" in first_sum(memory, "How much did I spend this week?")


def test_two_things_at_one_price_count_twice(memory):
    say(memory, ("2024-06-03T09:00", "I spent $2 on the bus."), ("2024-06-03T18:00", "I spent $2 on the tram."))
    assert "$4 (2 recorded)" in first_sum(memory, "How much did I spend this week?")


def test_a_months_lump_sum_is_in_no_single_week(memory):
    say(memory, ("2024-06-05", "I spent $300 on groceries last month."))
    spend(memory, "2024-05-01T12:00", "groceries", 20)
    assert "$20 " in first_sum(memory, "What did I spend on groceries on May 1?")
    assert "$320 " in first_sum(memory, "What did I spend on groceries in May?")


def test_a_price_that_made_no_fact_is_quoted_beside_the_sum(spender):
    spender.add("That $6.15 coffee was a mistake.", user_id=USER, at="2024-06-05", extract=False)
    text = context(spender, "How much did I spend on coffee this week?", SATURDAY)
    assert "in no total, as no purchase was read from it] user said: That $6.15 coffee" in text


def set_goal(memory, what, amount, unit, rule, at="2024-05-27"):
    memory.remember("user", "goal", what, user_id=USER, at=at, amount=amount, unit=unit, recurrence=rule)


def test_progress_against_a_budget(spender):
    set_goal(spender, "coffee budget", 5, "USD", "FREQ=WEEKLY")
    set_goal(spender, "yacht budget", 900, "USD", "FREQ=WEEKLY")
    text = context(spender, "Am I within my budgets?", SATURDAY)
    assert "2024-06-03 to 2024-06-09: $8.40 of $5 a week, over budget by $3.40" in text
    assert "of $900" not in text
    stored = [node.text for node in nodes(spender, "progress", SATURDAY)]
    assert [text.partition(": ")[2] for text in stored] == [
        "$3.10 of $5 a week, within budget with $1.90 left",
        "$8.40 of $5 a week, over budget by $3.40",
    ]
    assert "recorded" not in context(spender, "What is the rate limit of the API?", SATURDAY)


def test_each_week_is_held_to_the_budget_that_it_had(spender):
    set_goal(spender, "coffee budget", 2, "USD", "FREQ=WEEKLY")
    set_goal(spender, "coffee budget", 10, "USD", "FREQ=WEEKLY", at="2024-06-05")
    text = context(spender, "Did I keep my coffee budget in the last two weeks?", SATURDAY)
    assert "$3.10 of $2 a week, over budget" in text
    assert "$8.40 of $10 a week, within budget" in text


def test_progress_against_a_daily_goal(memory):
    set_goal(memory, "steps", 8000, "steps", "FREQ=DAILY")
    for at, steps in [("2024-06-03", 9000), ("2024-06-04", 6000)]:
        memory.remember("user", "did", "walked", user_id=USER, at=at, amount=steps, unit="steps")
    text = context(memory, "Am I meeting my step goal?", SATURDAY)
    assert "met in 1 of 2 days recorded, averaging 7500 steps (500 steps short)" in text
    assert "15000 steps" in first_sum(memory, "How many steps did I take this week?")


def test_a_stored_total_is_hidden_once_its_period_gains_a_purchase(spender):
    def totals():
        return " ".join(hit.text for hit in found_nodes(spender, "total spending", "2024-06-09"))

    spender.consolidate(user_id=USER, as_of=SATURDAY)
    assert "$137.24" in totals()
    spend(spender, "2024-06-09T09:00", "tea", 1)
    assert "$137.24" not in totals()
    assert "$3.10" in totals()
    spender.consolidate(user_id=USER, as_of="2024-06-09")
    assert "$138.24" in totals()


def test_a_total_made_as_of_an_earlier_time_ends_at_the_next_purchase(spender):
    spender.consolidate(user_id=USER, as_of="2024-06-04")
    assert any("$20.00" in hit.text for hit in found_nodes(spender, "total spending", "2024-06-04"))
    assert not any("$20.00" in hit.text for hit in found_nodes(spender, "total spending", SATURDAY))
