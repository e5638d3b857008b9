"""What users of memory systems report going wrong, and what this one is for."""

from datetime import date

import pytest


def held(memory, user_id="ada", **options):
    return {(fact.subject, fact.predicate, fact.object) for fact in memory.facts(user_id=user_id, **options)}


def say(memory, *dated):
    for at, text in dated:
        memory.add(text, user_id="ada", at=at)


def test_another_verb_does_not_end_a_job(memory):
    memory.add(["Odile works at Brenmark", "Odile runs Brenmark's book club"], user_id="ada")
    assert held(memory) == {("Odile", "works_at", "Brenmark"), ("Odile", "runs", "Brenmark's book club")}


@pytest.mark.parametrize("order", [1, -1])
def test_stopping_ends_a_fact_in_either_order(memory, order):
    say(memory, *[("2024-01-10", "I play squash"), ("2024-06-10", "I stopped playing squash")][::order])
    assert (held(memory, as_of="2024-03-01"), held(memory)) == ({("user", "plays", "squash")}, set())


def test_a_new_favourite_makes_the_old_one_history(memory):
    say(memory, ("2024-01-10", "My favourite band is Velmora"), ("2024-06-10", "My favourite band is now Tinwick"))
    versions = memory.history(user_id="ada", predicate="favorite")
    assert [(fact.object, fact.status) for fact in versions] == [("Velmora", "ended"), ("Tinwick", "current")]


@pytest.mark.parametrize(
    ("at", "text", "start"),
    [
        ("2023-03-10", "I adopted a cat yesterday", date(2023, 3, 9)),
        ("2024-06-02T00:30+08:00", "I moved to Lyon yesterday", date(2024, 6, 1)),
    ],
)
def test_yesterday_is_the_speakers(memory, at, text, start):
    [fact] = memory.add(text, user_id="ada", at=at).facts
    assert fact.valid_from.date() == start


def test_unusual_names_are_subjects(memory):
    memory.add("Teo rents Unit 214. Bex rents Unit 215. Roman visited Oman. Nuno takes Zorvalin.", user_id="ada")
    assert held(memory) == {
        ("Teo", "rents", "Unit 214"),
        ("Bex", "rents", "Unit 215"),
        ("Roman", "visited", "Oman"),
        ("Nuno", "takes_medication", "Zorvalin"),
    }


def test_the_assistants_echo_adds_nothing(memory):
    [first] = memory.add("I keep bees", user_id="ada").facts
    memory.add([{"role": "assistant", "content": f"I keep bees, as you said ({n})."} for n in range(20)], user_id="ada")
    [fact] = memory.facts(user_id="ada")
    assert (fact.predicate, fact.object, fact.confidence) == (first.predicate, "bees", first.confidence)


def test_neither_a_sister_nor_the_assistant_is_the_user(memory):
    memory.add(["My sister Wren is a vet", {"role": "assistant", "content": "I love jazz"}], user_id="ada")
    assert held(memory) == {("user", "sibling", "Wren"), ("Wren", "occupation", "vet")}


def test_desensitisation_ends_an_allergy(memory):
    say(
        memory,
        ("2024-01-01", "I'm allergic to peanuts"),
        ("2024-04-09", "My peanut desensitisation treatment recently succeeded"),
    )
    assert held(memory, as_of="2024-02-19") == {("user", "allergic_to", "peanuts")}
    assert held(memory, as_of="2024-04-10", predicate="allergic_to") == set()


def test_taking_a_thing_again_undoes_a_dislike(memory):
    say(memory, ("2024-01-01", "I hate coffee"), ("2024-06-01", "these days I drink coffee now and then"))
    assert held(memory, as_of="2024-02-01") == {("user", "dislikes", "coffee")}
    assert held(memory, predicate="dislikes") == set()


def test_likes_and_dislikes_are_not_confused(memory):
    memory.add("I like lattes", user_id="ada")
    memory.add("I hate lattes", user_id="bo")
    assert (held(memory), held(memory, "bo")) == ({("user", "likes", "lattes")}, {("user", "dislikes", "lattes")})


def test_a_possible_move_is_no_move(memory):
    say(memory, ("2024-01-01", "I live in Leeds"), ("2024-06-01", "I might move to Porto"))
    assert held(memory, predicate="lives_in") == {("user", "lives_in", "Leeds")}


def test_a_trip_is_a_plan_until_its_date(memory):
    say(memory, ("2021-03-03", "I'm going to Paris next week"))
    assert (held(memory, as_of="2021-03-05"), held(memory)) == ({("user", "plans", "go to Paris")}, set())


def test_each_booking_is_an_event_of_its_own(memory):
    say(memory, *[(f"2024-03-{day:02}T19:00", "I booked a table at Nopi") for day in (1, 8, 15)])
    assert [fact.object for fact in memory.history(user_id="ada")] == ["booked a table at Nopi"] * 3


def test_a_one_off_wish_leaves_a_taste_alone(memory):
    say(memory, ("2024-01-01", "I like it quiet"), ("2024-06-12", "I want to go to a loud festival this weekend"))
    assert held(memory, as_of="2024-06-13") == {("user", "likes", "quiet"), ("user", "plans", "go to a loud festival")}
