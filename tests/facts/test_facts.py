"""Stating, correcting and settling facts, and users' rulings on how they fold."""

from datetime import timedelta
from decimal import Decimal

import pytest

from kgmem import InputError, Memory
from kgmem.model import Fact, Vector
from kgmem.time.instants import now


def objects(memory, **filters):
    return [fact.object for fact in memory.facts(user_id="ada", **filters)]


def test_known_at_tells_what_was_believed_from_what_was_true(any_memory):
    any_memory.remember("user", "lives_in", "Leeds", user_id="ada", at="2020-01-01")
    before = now()
    any_memory.remember("user", "lives_in", "Porto", user_id="ada", at="2022-01-01")
    assert objects(any_memory, as_of="2023-01-01") == ["Porto"]
    assert objects(any_memory, as_of="2023-01-01", known_at=before) == ["Leeds"]
    assert objects(any_memory, known_at="2023-01-01") == []


def test_a_retraction_ends_a_fact_and_keeps_its_history(memory):
    memory.remember("user", "plays", "squash", user_id="ada", at="2020-01-01")
    assert memory.retract("user", "plays", "chess", user_id="ada").superseded == ()
    [ended] = memory.retract("User", "plays", "Squash", user_id="ada", at="2021-01-01").superseded
    assert (objects(memory), memory.history(user_id="ada"), ended.end_reason) == ([], [ended], "retracted")


@pytest.mark.parametrize(
    "said", ["I have a cat named Pickle.", "I have a dog.", "I have a brother.", "我养了只猫叫咪咪。"]
)
def test_a_fact_is_retracted_by_the_object_that_it_shows(memory, said):
    [fact] = memory.add(said, user_id="ada").facts
    memory.retract(fact.subject, fact.predicate, fact.object, user_id="ada")
    assert objects(memory) == []


def test_remembering_a_known_pet_confirms_it(memory):
    memory.add("I have a cat named Pickle.", user_id="ada")
    memory.remember("user", "has_pet", "cat Pickle", user_id="ada")
    assert objects(memory) == ["cat Pickle"]


def test_the_caller_has_the_last_word_on_a_message_of_the_same_moment(memory):
    memory.add(["Hello.", "I live in Leeds. I play chess."], user_id="ada", at="2024-01-01")
    memory.remember("user", "lives_in", "Porto", user_id="ada", at="2024-01-01")
    memory.retract("user", "plays", "chess", user_id="ada", at="2024-01-01")
    assert objects(memory) == ["Porto"]


def test_one_moment_in_two_spellings_is_one_witness(memory):
    for value, at in (("tea", "2024-01-01T10:00Z"), ("Tea", "2024-01-01T12:00+02:00")):
        memory.remember("user", "likes", value, user_id="ada", at=at, confidence=0.7)
    assert [fact.confidence for fact in memory.facts(user_id="ada")] == [0.7]


def test_until_is_the_first_moment_at_which_it_does_not_hold(memory):
    memory.remember("user", "lives_in", "Oslo", user_id="ada", at="2020-01-01", until="2020-03-01")
    assert [objects(memory, as_of=day) for day in ("2020-02-29", "2020-03-01")] == [["Oslo"], []]


@pytest.mark.parametrize(("keep", "left"), [("standing", "Leeds"), ("contested", "Porto")])
def test_a_conflict_offers_a_question_and_can_be_settled(any_memory, keep, left):
    any_memory.remember("user", "lives_in", "Leeds", user_id="ada")
    any_memory.remember("user", "lives_in", "Porto", user_id="ada", confidence=0.4)
    [conflict] = any_memory.conflicts(user_id="ada")
    assert conflict.question == "Do you still live in Leeds, or is it Porto now?"
    any_memory.settle(conflict.id, user_id="ada", keep=keep)
    assert (objects(any_memory), any_memory.conflicts(user_id="ada")) == ([left], [])


@pytest.mark.parametrize(
    ("answer", "left"), [("I still live in Leeds.", "Leeds"), ("I live in Porto.", "Porto"), ("Porto", "Porto")]
)
def test_answering_the_question_in_dialogue_settles_it(memory, answer, left):
    memory.remember("user", "lives_in", "Leeds", user_id="ada")
    memory.remember("user", "lives_in", "Porto", user_id="ada", confidence=0.4)
    [conflict] = memory.conflicts(user_id="ada")
    memory.add([{"role": "assistant", "content": conflict.question}, answer], user_id="ada")
    assert (objects(memory), memory.conflicts(user_id="ada")) == ([left], [])


def test_correcting_one_version_leaves_the_others(memory):
    for year, city in enumerate(["Leeds", "Porto", "Leeds"], 2020):
        memory.remember("user", "lives_in", city, user_id="ada", at=f"{year}-01-01")
    wrong = memory.history(user_id="ada")[0]
    [right] = memory.correct(wrong.id, "York", user_id="ada").facts
    assert [objects(memory, as_of=f"{year}-06-01") for year in (2020, 2021, 2022)] == [["York"], ["Porto"], ["Leeds"]]
    assert wrong.id in right.supersedes


def test_a_registered_predicate_folds_alike_for_every_worker(store_url):
    with Memory(store_url) as one, Memory(store_url) as other:
        one.remember("user", "desk", "4B", user_id="ada", at="2020-01-01")
        other.remember("user", "desk", "7A", user_id="ada", at="2021-01-01")
        assert objects(one) == ["4B", "7A"]
        one.register_predicate("desk", cardinality="single")
        assert objects(other) == ["7A"]
        other.remember("user", "desk", "9C", user_id="ada", at="2022-01-01")
        assert objects(one) == ["9C"]


def test_merged_names_share_their_slots_until_split(any_memory):
    any_memory.remember("Bob", "lives_in", "Leeds", user_id="ada", at="2020-01-01")
    any_memory.remember("Robert", "lives_in", "Porto", user_id="ada", at="2021-01-01")
    before = now()
    any_memory.merge_entities("Bob", "Robert", user_id="ada")
    assert objects(any_memory, subject="bob") == objects(any_memory) == ["Porto"]
    assert objects(any_memory, known_at=before) == ["Leeds", "Porto"]
    any_memory.split_entity("Bob", user_id="ada")
    assert objects(any_memory, subject="Bob") == ["Leeds"]


def test_my_sister_gets_her_name_from_a_later_session(memory):
    memory.add("My sister lives in Oslo.", user_id="ada", session_id="a", at="2024-01-01")
    memory.add("My sister Wren is a vet.", user_id="ada", session_id="b", at="2024-02-01")
    assert objects(memory, subject="Wren") == ["Oslo", "vet"]


@pytest.mark.parametrize("at", ["2024-01-01", "2124-01-01"])
def test_a_correction_may_change_only_the_spelling_and_may_be_of_the_future(memory, at):
    memory.remember("user", "lives_in", "porto", user_id="ada", at=at)
    for right in ("Porto", "Braga", "Porto"):
        [fact] = memory.facts(user_id="ada", as_of=at)
        memory.correct(fact.id, right, user_id="ada")
        assert objects(memory, as_of=at) == [right]


def test_correcting_one_occurrence_spares_the_others(memory):
    for at, amount in (("2024-06-01T09:00", 5), ("2024-06-02T09:00", 5), ("2024-06-02T15:00", 6), ("2024-06-03", 5)):
        memory.remember("user", "spent", "coffee", user_id="ada", at=at, amount=amount, unit="USD")
    for day in ("MO", "TH"):
        memory.remember("user", "event", "yoga", user_id="ada", recurrence=f"FREQ=WEEKLY;BYDAY={day}")
    facts = memory.facts(user_id="ada")
    memory.correct(facts[1].id, "tea", user_id="ada")
    memory.correct(facts[4].id, "pilates", user_id="ada")
    assert objects(memory) == ["coffee", "tea", "coffee", "coffee", "pilates", "yoga"]
    assert memory.check(user_id="ada").sound


def stated(memory, predicate, object, **details):
    [fact] = memory.remember("user", predicate, object, user_id="ada", **{"at": "2024-03-01", **details}).facts
    return fact


def days(fact):
    return [at and at.date().isoformat() for at in (fact.valid_from, fact.valid_to)]


def test_a_reopened_fact_has_held_without_a_break(any_memory):
    memory = any_memory
    fact, other = (stated(memory, "allergic_to", name) for name in ("peanuts", "shellfish"))
    stated(memory, "allergic_to", "peanuts", at="2024-09-01")
    memory.end_fact(other.id, user_id="ada", at="2024-06-01")
    before = memory.history(user_id="ada")
    memory.end_fact(fact.id, user_id="ada", at="2024-06-01")
    assert (objects(memory, as_of="2024-05-31"), objects(memory)) == (["peanuts", "shellfish"], [])
    ended = now()
    assert [reopened.id for reopened in memory.reopen_fact(fact.id, user_id="ada").facts] == [fact.id]
    assert memory.history(user_id="ada") == before and objects(memory, known_at=ended) == []
    assert memory.check(user_id="ada").sound


def test_an_ending_that_was_undone_is_erased_with_its_fact(memory, tmp_path):
    fact = stated(memory, "allergic_to", "penicillin")
    memory.end_fact(fact.id, user_id="ada")
    memory.reopen_fact(fact.id, user_id="ada")
    memory.erase(fact_id=fact.id, user_id="ada")
    assert not any(b"penicillin" in file.read_bytes() for file in tmp_path.glob("memory.db*"))


def test_a_retraction_that_was_undone_can_be_made_again(memory):
    fact = stated(memory, "plays", "squash")
    for _ in range(2):
        assert memory.retract("user", "plays", "squash", user_id="ada", at="2024-06-01").superseded
        memory.reopen_fact(fact.id, user_id="ada")
        assert objects(memory) == ["squash"]


def test_one_of_two_recurring_events_ends_and_a_future_fact_is_called_off(memory):
    monday, _ = (stated(memory, "event", "yoga", recurrence=f"FREQ=WEEKLY;BYDAY={day}") for day in ("MO", "TH"))
    for ending in (monday, stated(memory, "event", "yoga", due="2124-02-01")):
        memory.end_fact(ending.id, user_id="ada")
    assert {reminder.due.weekday() for reminder in memory.upcoming("ada", 14)} == {3}
    job = stated(memory, "works_at", "Acme", at="2124-01-01")
    memory.end_fact(job.id, user_id="ada")
    assert objects(memory, as_of="2124-06-01") == ["yoga"]
    memory.reopen_fact(job.id, user_id="ada")
    assert objects(memory, as_of="2124-06-01") == ["yoga", "Acme"]


def test_an_amendment_that_cannot_be_true_is_refused(memory):
    leeds, porto = stated(memory, "lives_in", "Leeds"), stated(memory, "lives_in", "Porto", at="2024-06-01")
    lunch = stated(memory, "spent", "lunch")
    before = memory.history(user_id="ada")
    for call, fact, given, cause in (
        (memory.end_fact, porto, {"at": "2024-05-01"}, "began on 2024-06-01"),
        (memory.end_fact, leeds, {}, "does not hold"),
        (memory.end_fact, lunch, {}, "something that happened"),
        (memory.reopen_fact, leeds, {}, "Only what end_fact"),
        (memory.correct, leeds, {"at": "2024-07-01"}, "no later than it began"),
        (memory.correct, leeds, {"until": "2024-07-01"}, "Another value began"),
        (memory.correct, porto, {"at": "2020-01-01"}, "Another value began"),
        (memory.correct, porto, {"recurrence": "often"}, "RFC 5545"),
    ):
        with pytest.raises(InputError, match=cause):
            call(fact.id, user_id="ada", **given)
    assert memory.correct(porto.id, "Porto", user_id="ada").facts == (porto,)
    assert memory.history(user_id="ada") == before


@pytest.mark.parametrize(
    ("given", "pet"),
    [
        ({"object": "dog Pickle"}, ("dog Pickle", "dog")),
        ({"qualifier": "dog"}, ("dog Pickle", "dog")),
        ({"object": "Biscuit"}, ("Biscuit", "cat")),
    ],
)
def test_a_pets_kind_is_corrected_and_its_pin_follows(memory, given, pet):
    wrong = stated(memory, "has_pet", "cat Pickle")
    memory.pin(wrong.id, user_id="ada")
    memory.correct(wrong.id, user_id="ada", **given)
    [right] = memory.facts(user_id="ada")
    assert (right.object, right.qualifier) == pet
    assert [pin.fact for pin in memory.pins(user_id="ada")] == [right]


@pytest.mark.parametrize(
    ("city", "given", "leeds", "porto"),
    [
        ("Porto", {"at": "2024-05-01"}, ["2024-03-01", "2024-05-01"], ["2024-05-01", None]),
        ("Porto", {"at": "2024-07-01"}, ["2024-03-01", "2024-07-01"], ["2024-07-01", None]),
        ("Porto", {"until": "2024-08-01"}, ["2024-03-01", "2024-06-01"], ["2024-06-01", "2024-08-01"]),
        ("Leeds", {"at": "2020-01-01"}, ["2020-01-01", "2024-06-01"], ["2024-06-01", None]),
    ],
)
def test_dates_are_corrected(memory, city, given, leeds, porto):
    facts = {
        "Leeds": stated(memory, "lives_in", "Leeds"),
        "Porto": stated(memory, "lives_in", "Porto", at="2024-06-01"),
    }
    memory.correct(facts[city].id, user_id="ada", **given)
    held = [(fact.object, days(fact)) for fact in memory.history(user_id="ada") if fact.end_reason != "corrected"]
    assert held == [("Leeds", leeds), ("Porto", porto)] and memory.check(user_id="ada").sound


def test_a_corrected_start_leaves_room_for_a_change_that_is_added_later(memory):
    memory.correct(stated(memory, "lives_in", "Leeds").id, user_id="ada", at="2023-01-01")
    stated(memory, "lives_in", "Porto", at="2025-03-01")
    assert (objects(memory, as_of="2023-06-01"), objects(memory)) == (["Leeds"], ["Porto"])


def test_a_message_is_outdated_from_the_end_of_its_corrected_fact(memory):
    [leeds] = memory.add("I live in Leeds.", user_id="ada", at="2024-01-01").facts
    [leeds] = memory.correct(leeds.id, user_id="ada", at="2023-01-01").facts
    memory.end_fact(leeds.id, user_id="ada", at="2024-06-01")
    [mark] = memory.search("Leeds", user_id="ada", kinds=["episode"])[0].outdated
    assert "since 2024-06-01" in mark


def test_details_are_corrected_and_removed(memory):
    def corrected(fact, **given):
        [right] = memory.correct(fact.id, user_id="ada", **given).facts
        return right

    lunch = corrected(stated(memory, "spent", "lunch", amount=12, unit="USD"), amount="21.5", at="2024-02-28")
    assert (lunch.amount, lunch.unit, days(lunch)[0]) == (Decimal("21.5"), "USD", "2024-02-28")
    yoga = stated(memory, "event", "yoga", recurrence="FREQ=WEEKLY;BYDAY=TU", due="2024-03-05", until="2024-09-01")
    yoga = corrected(yoga, recurrence="FREQ=WEEKLY;BYDAY=TH", until="")
    assert (yoga.due, yoga.status) == (None, "current")
    dentist = corrected(stated(memory, "event", "dentist", due="2024-03-05"), due="2124-03-05")
    assert days(dentist) == ["2024-03-01", "2124-03-06"]
    tea = corrected(stated(memory, "likes", "tea"), predicate="dislikes")
    assert {fact.id for fact in memory.facts(user_id="ada")} == {lunch.id, yoga.id, dentist.id, tea.id}
    assert memory.check(user_id="ada").sound


def test_an_unnamed_relative_is_corrected_to_another_role(memory):
    [wrong] = memory.add("I have a brother.", user_id="ada").facts
    [right] = memory.correct(wrong.id, "sister", user_id="ada").facts
    assert (right.qualifier, right.object_key, objects(memory)) == ("sister", "user's sister", ["sister"])


def test_a_message_is_marked_when_its_pets_kind_is_corrected(memory):
    memory.add("I have a cat named Pickle.", user_id="ada")
    memory.correct(memory.facts(user_id="ada", predicate="has_pet")[0].id, user_id="ada", qualifier="dog")
    [mark] = memory.search("Pickle", user_id="ada", kinds=["episode"])[0].outdated
    assert mark.endswith("now: user has the pet dog Pickle")


def test_correcting_a_recent_version_spares_its_successor(memory):
    wrong = stated(memory, "lives_in", "Leeds", at=now() - timedelta(days=20))
    stated(memory, "lives_in", "Porto", at=now() - timedelta(days=10))
    memory.correct(wrong.id, "York", user_id="ada")
    assert (objects(memory, as_of=now() - timedelta(days=15)), objects(memory)) == (["York"], ["Porto"])


def test_a_person_is_renamed_and_renamed_back(memory):
    stated(memory, "sibling", "Wren", qualifier="sister")
    memory.remember("Wren", "lives_in", "Oslo", user_id="ada")
    for old, new in (("Wren", "Ren"), ("Ren", "Wren")):
        memory.merge_entities(old, new, user_id="ada")
        assert [(f.subject, f.object) for f in memory.facts(user_id="ada")] == [("user", new), (new, "Oslo")]


def test_a_hit_says_what_in_it_is_outdated_and_a_line_which_hit_it_is(memory):
    [fact] = memory.add("I live in Leeds.", user_id="ada", at="2024-03-01").facts
    memory.end_fact(fact.id, user_id="ada", at="2024-06-01")
    marks = [
        memory.search("Leeds", user_id="ada", kinds=["episode"], as_of=at)[0].outdated for at in ("2024-04-01", None)
    ]
    assert marks == [(), ("outdated, no longer true since 2024-06-01: user lives in Leeds",)]
    memory.set_block("human", "Prefers trains.", user_id="ada")
    context = memory.context("Leeds", user_id="ada")
    lines = dict(zip(context.line_hits, context.text.splitlines()[1:-1], strict=True))
    assert "Prefers trains." in lines.pop(None)
    assert lines and all(context.hits[place].text in line for place, line in lines.items())


def test_messages_are_listed_backwards_from_a_date_or_around_one(any_memory):
    def ids(**given):
        return "".join(message.id for message in any_memory.messages(user_id="ada", **given))

    said = [
        {"id": str(n), "content": "Hi.", "timestamp": f"2024-03-0{n}", "session_id": "ab"[n > 7]} for n in range(1, 10)
    ]
    any_memory.add(said, user_id="ada", extract=False)
    assert (ids(newest_first=True, limit=3), ids(newest_first=True, until="2024-03-04", offset=1)) == ("987", "321")
    assert [ids(around=key, limit=3) for key in "147"] == ["123", "345", "67"] and ids(around="9") == "89"
    for given, cause in (({"around": "x"}, "no message"), ({"around": "1", "newest_first": True}, "only limit")):
        with pytest.raises(InputError, match=cause):
            ids(**given)


def test_a_forbidden_kind_never_reaches_the_file(memory, tmp_path):
    memory.configure(user_id="ada", never_store=["health"])
    memory.add("I live in Leeds. I'm allergic to penicillin.", user_id="ada")
    memory.add("I have asthma.", user_id="ada", extract=False)
    memory.reextract(user_id="ada")
    assert objects(memory) == ["Leeds"]
    assert [message.text for message in memory.messages(user_id="ada")] == ["I live in Leeds."]
    assert not any(word in (tmp_path / "memory.db").read_bytes() for word in (b"penicillin", b"asthma"))
    with pytest.raises(InputError, match="never_store"):
        memory.remember("user", "has_condition", "asthma", user_id="ada")


def test_damage_to_what_is_derived_is_found_and_repaired(any_memory):
    [fact] = any_memory.add("I live in Leeds.", user_id="ada").facts
    with any_memory._engine.write("ada") as transaction:
        transaction.delete(Fact, [fact.id])
        transaction.delete(Vector, fact.sources)
    health = any_memory.check(user_id="ada")
    assert (health.wrong_facts, health.missing_vectors, health.sound) == (1, 1, False)
    assert any_memory.check(user_id="ada", repair=True).sound
    assert any_memory.facts(user_id="ada") == [fact]


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda m: m.remember("user", "likes", " ", user_id="ada"), "object is empty"),
        (lambda m: m.remember("user", "age", 34, user_id="ada"), "must be a string"),
        (lambda m: m.remember("user", "likes", "tea", user_id="ada", confidence=2), "at most 1"),
        (lambda m: m.remember("user", "likes", "tea", user_id="ada", until="2001-01-01"), "earlier at"),
        (lambda m: m.remember("user", "spent", "tea", user_id="ada", amount="$4"), "must be a number"),
        (lambda m: m.remember("user", "event", "tea", user_id="ada", recurrence="weekly"), "RFC 5545"),
        (lambda m: m.remember("user", "event", "x", user_id="ada", recurrence="FREQ=MONTHLY;BYDAY=10MO"), "RFC 5545"),
        (lambda m: m.remember("user", "event", "x", user_id="ada", recurrence="FREQ=DAILY;BYMONTH=13"), "no day"),
        (lambda m: m.facts(user_id="ada", as_of=1700000000), "ISO 8601"),
        (lambda m: m.configure(user_id="ada", timezone="Mars/Olympus"), "IANA"),
        (lambda m: m.configure(user_id="ada", never_store=["helth"]), "health"),
        (lambda m: m.settle("nope", user_id="ada", keep="standing"), "conflicts"),
        (lambda m: m.register_predicate("desk", cardinality="one"), "'single'"),
    ],
)
def test_bad_arguments_name_their_fix_and_write_nothing(memory, call, says):
    with pytest.raises(InputError, match=says):
        call(memory)
    assert memory.users() == []
