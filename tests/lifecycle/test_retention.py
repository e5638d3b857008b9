from datetime import UTC, datetime, timedelta
from math import exp

import pytest

from kgmem import InputError
from kgmem.lifecycle.retention import Decay, stability
from kgmem.lifecycle.tiers import record_by_id
from tests.lifecycle.dialogue import USER, context, say

START = datetime(2020, 1, 1, tzinfo=UTC)


def day(number):
    return START + timedelta(days=number)


def state(memory, predicate, object_, on=0, user_id=USER):
    return memory.remember("user", predicate, object_, user_id=user_id, at=day(on)).facts[0].id


def read(memory, measure, key, on, user_id=USER):
    with memory._engine.working_set(user_id) as records:
        return getattr(Decay(records, day(on)), measure)(record_by_id(records, key))


def archived(memory, on, **options):
    return [hit.id for hit in memory.archive(user_id=USER, as_of=day(on), **options)]


def test_retention_decays_exponentially(memory):
    kayak = state(memory, "owns", "kayak")
    assert read(memory, "retention", kayak, 500) == pytest.approx(exp(-500 / stability(0.6)))


def test_spaced_repetition_outlasts_cramming(memory):
    for on in (0, 200, 400):
        spaced = state(memory, "owns", "kayak", on)
    for on in (398, 399, 400):
        crammed = state(memory, "owns", "canoe", on)
    assert read(memory, "retention", spaced, 1400) > 3 * read(memory, "retention", crammed, 1400)


def test_later_repetition_and_feedback_do_not_reach_back(memory):
    kayak = state(memory, "owns", "kayak")
    before = read(memory, "retention", kayak, 100)
    state(memory, "owns", "kayak", 200)
    memory.feedback("boats", user_id=USER, useless=[kayak], at=day(300))
    assert read(memory, "retention", kayak, 100) == before


def test_negative_feedback_halves_stability(memory):
    kayak = state(memory, "owns", "kayak")
    memory.feedback("boats", user_id=USER, useless=[kayak], at=day(10))
    assert read(memory, "retention", kayak, 100) == pytest.approx(exp(-200 / stability(0.6)))


@pytest.mark.parametrize(
    ("text", "stressed"),
    [
        ("Remember this: the gate code is 7741.", True),
        ("The gate code is 7741, don't forget.", True),
        ("请记住大门密码是7741", True),
        ("Do you remember the gate?", False),
        ("I remember that gate well.", False),
        ("I'll never forget that gate.", False),
    ],
)
def test_a_cue_makes_a_message_important(memory, text, stressed):
    (key,) = memory.add(text, user_id=USER, at=START, extract=False).episodes
    assert read(memory, "tier", key, 1000) == ("warm" if stressed else "cold")


def test_the_cold_tier_is_kept_and_warms_again(any_memory):
    (lift,) = say(any_memory, (START, "The lift was stuck on floor nine."))
    kayak = state(any_memory, "owns", "kayak")
    assert archived(any_memory, 10) == []
    assert set(archived(any_memory, 1000)) == {lift, kayak}
    assert archived(any_memory, 1000, query="stuck lift", limit=1) == [lift]
    assert "floor nine" not in context(any_memory, "Explain quicksort", day(1000))
    assert "floor nine" in context(any_memory, "the lift", day(1000))
    assert "floor nine" in context(any_memory, "Where was the lift stuck?", day(1000))
    any_memory.feedback("lift", user_id=USER, useful=[lift], at=day(1000))
    state(any_memory, "owns", "kayak", 1000)
    assert archived(any_memory, 1001) == []


def test_a_plan_goes_cold_with_its_message_when_its_date_has_passed(memory):
    (message,) = say(memory, (START, "I'm going to Paris next week."))
    (plan,) = memory.facts(user_id=USER, as_of=day(1))
    assert archived(memory, 6) == []
    assert set(archived(memory, 20)) == {message, plan.id}
    memory.feedback("trips", user_id=USER, useful=[message], at=day(21))
    assert (message in archived(memory, 20), message in archived(memory, 22)) == (True, False)


def test_a_query_finds_ended_facts_in_the_archive(memory):
    leeds = state(memory, "lives_in", "Leeds")
    state(memory, "lives_in", "Porto", 10)
    assert archived(memory, 11, query="Leeds") == archived(memory, 11, query="Where do I live?") == [leeds]


def test_reading_strengthens_nothing(memory):
    kayak = state(memory, "owns", "kayak")
    head = memory._engine.store.heads([USER])
    context(memory, "Do I own a kayak?", day(900))
    memory.profile(user_id=USER), memory.upcoming(USER), memory.pinned(user_id=USER)
    assert archived(memory, 901) == [kayak]
    assert memory._engine.store.heads([USER]) == head


def test_safety_facts_never_fade_whatever_the_policy_or_feedback(memory):
    allergy = state(memory, "allergic_to", "sesame")
    memory.set_policy("health", user_id=USER, importance=0, fades=True)
    memory.feedback("food", user_id=USER, useless=[allergy], at=day(1))
    assert read(memory, "retention", allergy, 30_000) == 1
    assert read(memory, "tier", allergy, 30_000) == "hot"


def test_a_users_policy_overrules_the_stores(any_memory):
    mine, theirs = state(any_memory, "owns", "kayak"), state(any_memory, "owns", "kayak", user_id="bo")
    any_memory.set_policy("possession", importance=0)
    any_memory.set_policy("owns", user_id=USER, fades=False)
    assert (read(any_memory, "tier", mine, 60), read(any_memory, "tier", theirs, 60, "bo")) == ("warm", "cold")
    any_memory.set_policy("owns", user_id=USER)
    assert read(any_memory, "tier", mine, 60) == "cold"
    any_memory.set_policy("possession")
    assert read(any_memory, "tier", mine, 60) == "warm"


def test_a_pin_survives_a_new_id_and_ends_with_its_fact(any_memory):
    any_memory.pin(state(any_memory, "owns", "kayak", 10), user_id=USER)
    earlier = state(any_memory, "owns", "kayak", 0)
    assert any_memory.pinned(user_id=USER) == [earlier]
    assert "kayak" in context(any_memory, "Explain quicksort", day(5000))
    any_memory.retract("user", "owns", "kayak", user_id=USER, at=day(6000))
    assert context(any_memory, "Explain quicksort", day(6001)) == ""
    any_memory.unpin(earlier, user_id=USER)
    assert any_memory.pinned(user_id=USER) == []
    assert context(any_memory, "Explain quicksort", day(5000)) == ""


def test_erasure_takes_a_pin_with_it(memory):
    (key,) = say(memory, (START, "The gate code is 7741."))
    memory.pin(key, user_id=USER)
    assert "7741" in context(memory, "hello", day(900))
    memory.erase(user_id=USER, message_id=key)
    assert memory.pinned(user_id=USER) == []
    with pytest.raises(InputError, match="no fact, message or node"):
        memory.pin(key, user_id=USER)


def test_blocks_are_edited_and_removed(any_memory):
    any_memory.set_block("persona", "Speak like a librarian.", user_id=USER)
    any_memory.set_block("human", "Night owl.", user_id=USER)
    any_memory.set_block("human", "Early riser.", user_id=USER)
    assert any_memory.blocks(user_id=USER) == {"human": "Early riser.", "persona": "Speak like a librarian."}
    assert "human note: Early riser." in context(any_memory, "hello", None)
    any_memory.set_block("human", "", user_id=USER)
    assert "riser" not in context(any_memory, "hello", None)


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.set_policy("likes", importance=2),
        lambda m: m.set_policy("likes", importance=float("nan")),
        lambda m: m.set_policy("likes", fades="no"),
        lambda m: m.configure(user_id=USER, fading="no"),
        lambda m: m.set_block("", "text", user_id=USER),
        lambda m: m.archive(user_id=USER, limit=-1),
        lambda m: m.pin("nothing", user_id=USER),
        lambda m: m.upcoming(USER, "a week"),
        lambda m: m.upcoming(USER, timedelta(days=-1)),
        lambda m: m.save_checkpoint("task", {1, 2}, user_id=USER),
        lambda m: m.save_checkpoint("task", user_id=USER, outcome="done"),
        lambda m: m.consolidate(user_id=USER, as_of="soon"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(memory, call):
    with pytest.raises(InputError):
        call(memory)
    assert memory.users() == []
