"""Each conflict rule, on the smallest log that shows it."""

from decimal import Decimal

import pytest

from kgmem.resolve.names import Alias
from tests.resolve.claims import claim, day, facts_of, holding


def test_a_b_a_is_three_versions_in_a_chain():
    first, second, third = facts_of([claim(n, "lives_in", city) for n, city in enumerate(["Leeds", "Porto", "Leeds"])])
    assert (first.valid_to, second.valid_to, third.valid_to) == (day(1), day(2), None)
    assert (second.supersedes, third.supersedes) == ((first.id,), (second.id,))
    assert (first.end_reason, first.end_sources) == ("superseded", ("m1",))


def test_the_time_spoken_of_decides_before_the_time_said():
    log = [claim(0, "lives_in", "Leeds"), claim(5, "lives_in", "Oslo", start=day(-400), end=day(-100))]
    assert [holding(log, n) for n in (-200, -50, 9)] == [["Oslo"], [], ["Leeds"]]


def test_place_in_the_session_breaks_a_tie():
    assert holding([claim(0, "lives_in", "Porto"), claim(0, "lives_in", "Leeds", position=1)], 1) == ["Leeds"]


def test_a_future_value_starts_then_unless_it_is_called_off():
    log = [claim(0, "works_at", "Acme"), claim(1, "works_at", "Brenmark", start=day(30))]
    assert [holding(log, n) for n in (10, 31)] == [["Acme"], ["Brenmark"]]
    assert facts_of(log)[1].status_at(day(10)) == "future"
    assert holding([*log, claim(9, "works_at", "Brenmark", stance="ended")], 31) == ["Acme"]


def test_qualifiers_make_slots_and_spellings_do_not():
    log = [
        claim(0, "favorite", "teal", qualifier="colour"),
        claim(1, "favorite", "Velmora", qualifier="band"),
        claim(2, "favorite", "red", qualifier="color"),
    ]
    assert holding(log, 3) == ["Velmora", "red"]


def test_values_stated_to_coexist_do():
    assert holding([claim(0, "works_at", "Acme"), claim(1, "works_at", "Bar", coexists=True)], 2) == ["Acme", "Bar"]


def test_opposites_share_a_slot_and_plurals_a_value():
    [liked, disliked] = facts_of([claim(0, "likes", "lattes"), claim(1, "dislikes", "a latte")])
    assert disliked.supersedes == (liked.id,)


def test_used_to_ends_its_own_value_and_leaves_others_alone():
    assert holding([claim(0, "plays", "squash"), claim(5, "plays", "squash", stance="past")], 6) == []
    log = [claim(0, "lives_in", "Porto"), claim(5, "lives_in", "Leeds", stance="past")]
    assert holding(log, 6) == ["Porto"]
    assert [(f.valid_from, f.valid_to) for f in facts_of(log) if f.object == "Leeds"] == [(None, day(0))]


def test_a_correction_means_that_the_first_value_never_held():
    log = [claim(0, "age", "33"), claim(5, "age", "43"), claim(7, "age", "34", corrects=True)]
    assert [holding(log, n) for n in (2, 6, 8)] == [["33"], ["34"], ["34"]]
    wrong, right = (next(fact for fact in facts_of(log) if fact.object == value) for value in ("43", "34"))
    assert (wrong.valid_from, wrong.end_reason) == (wrong.valid_to, "corrected")
    assert wrong.id in right.supersedes


def test_a_later_since_overrules_what_was_said_of_its_span():
    log = [claim(0, "lives_in", "Leeds"), claim(9, "lives_in", "Ghent", start=day(-900), ongoing=True)]
    assert [holding(log, n) for n in (-500, 5, 10)] == [["Ghent"]] * 3


@pytest.mark.parametrize(("moved", "home"), [(-7, "Porto"), (-900, "Leeds")])
def test_a_recent_change_is_news_and_an_old_one_is_history(moved, home):
    assert holding([claim(0, "lives_in", "Leeds"), claim(1, "lives_in", "Porto", start=day(moved))], 2) == [home]


def test_what_holds_resumes_after_a_spell_recalled_later():
    log = [
        claim(0, "lives_in", "Ghent", start=day(-900), ongoing=True),
        claim(1, "lives_in", "Krakow", start=day(-500), end=day(-400)),
    ]
    assert [holding(log, n) for n in (-600, -450, 2)] == [["Ghent"], ["Krakow"], ["Ghent"]]


def test_this_year_is_not_the_first_of_january():
    log = [claim(70, "lives_in", "Leeds"), claim(220, "lives_in", "Porto", start=day(0), precision="year")]
    assert [holding(log, n) for n in (71, 221)] == [["Leeds"], ["Porto"]]


def test_another_message_raises_confidence():
    assert facts_of([claim(0, "owns", "kayak"), claim(1, "owns", "kayak")])[0].confidence == pytest.approx(0.99)


def test_a_hedge_is_contested_until_a_firm_claim_settles_it():
    log = [claim(0, "lives_in", "Leeds"), claim(1, "lives_in", "Porto", confidence=0.4)]
    assert holding(log, 2) == ["Leeds"]
    assert [(f.status_at(day(2)), f.valid_to) for f in facts_of(log)] == [("current", None), ("contested", None)]
    assert facts_of([*log, claim(3, "lives_in", "Leeds")])[1].end_reason == "settled"


@pytest.mark.parametrize(
    ("value", "fields", "left"),
    [
        ("pine nut", {}, []),
        ("nuts", {}, ["pine nuts"]),
        ("", {}, ["pine nuts"]),
        ("pine nuts", {"confidence": 0.5}, ["pine nuts"]),
    ],
)
def test_a_safety_fact_ends_only_on_a_firm_statement_that_names_it(value, fields, left):
    log = [
        claim(0, "allergic_to", "pine nuts", confidence=0.5),
        claim(1, "allergic_to", value, stance="ended", **fields),
    ]
    assert holding(log, 2) == left


@pytest.mark.parametrize(
    ("predicate", "stated", "retracted", "ends"),
    [
        ("owns", "2015 Honda Civic", "the Honda", True),
        ("likes", "jazz", "smooth jazz", False),
        ("works_at", "Acme", "", True),
        ("owns", "kayak", "", False),
        ("lives_in", "New York", "York", False),
        ("lives_in", "downtown Austin", "Austin", True),
        ("plays", "钢琴", "琴", True),
        ("likes", "茶叶蛋", "茶", False),
        ("todo", "buy groceries", "buy groceries for the week", True),
        ("todo", "review the code changes", "refactor the legacy code", False),
        ("todo", "clean out unit 214", "clean out unit 215", False),
    ],
)
def test_a_retraction_may_name_its_object_loosely(predicate, stated, retracted, ends):
    log = [claim(0, predicate, stated), claim(1, predicate, retracted, stance="ended")]
    assert holding(log, 2) == ([] if ends else [stated])


def test_a_retraction_of_something_stated_ends_only_that():
    log = [claim(0, "plays", "tennis"), claim(1, "plays", "table tennis"), claim(2, "plays", "tennis", stance="ended")]
    assert holding(log, 3) == ["table tennis"]


@pytest.mark.parametrize("pair", [("$5", "€5"), ("-5", "5"), ("O-", "O"), ("news", "new"), ("C++", "C#")])
def test_values_that_differ_in_a_sign_or_a_letter_are_two(pair):
    assert holding([claim(0, "noted", value) for value in pair], 1) == sorted(pair)


def test_each_occurrence_of_an_event_is_a_fact():
    def coffee(said, **fields):
        return claim(said, "spent", "coffee", amount=Decimal("4.50"), unit="USD", **fields)

    assert len(facts_of([coffee(0), coffee(1)])) == 2
    assert len(facts_of([coffee(0), coffee(1, start=day(0), precision="day")])) == 1
    assert len(facts_of([coffee(0), coffee(0, position=1, coexists=True)])) == 2


def test_a_plan_expires_when_its_day_has_passed():
    log = [claim(0, "plans", "go to Paris", due=day(7), due_precision="day")]
    assert [holding(log, n) for n in (7.5, 8)] == [["go to Paris"], []]


def test_my_sister_is_wren_only_while_that_is_certain():
    wren, maeve = (claim(n, "sibling", name, qualifier="sister") for n, name in ((1, "Wren"), (5, "Maeve")))
    early, late = (claim(n, "plays", game, subject="user's sister") for n, game in ((2, "chess"), (6, "go")))
    players = {f.object: f.subject for f in facts_of([wren, maeve, early, late]) if f.predicate == "plays"}
    assert players == {"chess": "Wren", "go": "user's sister"}


def test_an_unnamed_wife_does_not_replace_the_named_one():
    log = [
        claim(0, "spouse", "Ana", qualifier="wife"),
        claim(1, "spouse", "wife", qualifier="wife", referent="user's wife"),
    ]
    assert holding(log, 2) == ["Ana"]


def test_only_a_ruling_merges_names_that_are_alike():
    log = [claim(n, "visited", place) for n, place in enumerate(["Unit 214", "Unit 215", "Oman", "Roman", "OMAN"])]
    assert len(facts_of(log)) == 4
    assert len(facts_of(log, [Alias("unit 215", "Unit 214")])) == 3
    assert len(facts_of(log, [Alias("unit 215", "Unit 214"), Alias("Unit 215", None)])) == 4
