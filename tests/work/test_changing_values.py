"""Properties and instructions: a later one ends the one that it replaces, in whatever words, and no other."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings

from kgmem import InputError
from kgmem.facts import folding
from kgmem.facts.linking import link_entry, may_be_one
from kgmem.model import Statement
from tests.resolve.claims import LINKS, work_logs


def told(memory, *messages):
    """Every version after the messages, which are said a month apart."""
    for month, text in enumerate(messages, 1):
        memory.add(text, user_id="ada", at=f"2024-{month:02}-05")
    return memory.history(user_id="ada")


def standing(facts, *predicates):
    return [fact.object for fact in facts if fact.status == "current" and fact.predicate in predicates]


@pytest.mark.parametrize(
    ("first", "second", "old", "new"),
    [
        ("The launch deadline is March 14", "launch slipped to April 11", "March 14", "April 11"),
        ("My boss is Raj", "My new boss is Fiona", "Raj", "Fiona"),
        ("Priya owns billing", "Joao owns billing now", "Priya", "Joao"),
        ("I'm on the Basic plan", "upgraded to Pro", "Basic", "Pro"),
        ("Always reply in French", "From now on reply in English", "French", "English"),
    ],
)
def test_a_later_value_supersedes_the_earlier(memory, first, second, old, new):
    facts = told(memory, first, second)
    [before], [after] = ([fact for fact in facts if word in f"{fact.subject} {fact.object}"] for word in (old, new))
    assert (before.status, after.status, after.supersedes) == ("ended", "current", (before.id,))


def test_a_new_dose_under_a_clipped_name_leaves_one_medication(memory):
    facts = told(memory, "levothyroxine 50mcg", "theyve upped my levo to 75")
    assert standing(facts, "takes_medication") == ["levothyroxine"]
    assert standing(facts, "property") == ["75"]


def test_an_id_is_kept_exactly(memory):
    assert standing(told(memory, "my order number is B-77310"), "property") == ["B-77310"]


def test_an_instruction_leaves_an_unrelated_one_standing(memory):
    facts = told(memory, "Always reply in French", "Never use emojis", "From now on reply in English")
    left = " ".join(standing(facts, "style", "rule"))
    assert ("emojis" in left, "English" in left, "French" in left) == (True, True, False)


def test_a_stated_property_meets_its_other_wording(any_memory):
    any_memory.remember("audit", "property", "9 May", qualifier="deadline", user_id="ada", at="2024-01-01")
    any_memory.remember("audit", "property", "Mirela", qualifier="owner", user_id="ada", at="2024-01-02")
    added = any_memory.remember("audit", "property", "30 June", qualifier="due date", user_id="ada", at="2024-02-01")
    assert [fact.object for fact in added.superseded] == ["9 May"]
    assert standing(any_memory.facts(user_id="ada"), "property") == ["Mirela", "30 June"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("Unit 214", "rent"), ("Unit 215", "rent")),
        (("user", "room 12 code"), ("user", "room 14 code")),
    ],
)
def test_things_that_are_only_alike_are_never_put_to_the_model(one, other):
    old, new = (Statement(subject=s, predicate="property", qualifier=name, object="1") for s, name in (one, other))
    assert not may_be_one(old, new)


def stated(memory, name, *values):
    """The versions of properties that are stated a month apart, each as a subject and a value."""
    for month, (subject, value) in enumerate(values, 1):
        memory.remember(subject, "property", value, qualifier=name, user_id="ada", at=f"2024-{month:02}-05")
    return memory.history(user_id="ada")


def test_a_new_amount_of_one_thing_replaces_the_last(memory):
    facts = stated(memory, None, ("ramipril", "5mg"), ("sertraline", "50mg"), ("rami", "10"))
    assert standing(facts, "property") == ["50mg", "10"]


def test_two_people_keep_their_own_values(memory):
    assert standing(stated(memory, "desk", ("Priya", "4B"), ("Joao", "9C")), "property") == ["4B", "9C"]


def test_numbered_things_do_not_meet_through_a_third(memory):
    facts = stated(memory, "rent", ("Unit 214", "900"), ("the unit", "950"), ("Unit 215", "1200"))
    assert [(f.subject, f.object) for f in facts if f.status == "current"][-1] == ("Unit 215", "1200")
    assert "950" in standing(facts, "property")


def test_a_split_also_parts_the_names_that_its_link_merged(memory):
    old, new = stated(memory, "dose", ("levothyroxine", "50"), ("levo", "75"))
    assert new.supersedes == (old.id,)
    memory.split_fact(new.id, user_id="ada")
    assert [fact.subject for fact in memory.facts(user_id="ada")] == ["levothyroxine", "levo"]


def test_a_user_can_merge_two_wordings_and_undo_that_for_good(any_memory):
    def state(name, value, at):
        return any_memory.remember("shed", "property", value, qualifier=name, user_id="ada", at=at).facts[0]

    def values(**options):
        return standing(any_memory.facts(user_id="ada", **options), "property")

    old, new = state("colour", "green", "2024-01-01"), state("padlock code", "4471", "2024-02-01")
    before = any_memory.configure(user_id="ada").moment(None)
    any_memory.merge_facts(new.id, old.id, user_id="ada")
    assert (values(), values(known_at=before)) == (["4471"], ["green", "4471"])
    any_memory.split_fact(old.id, user_id="ada")
    state("padlock code", "9020", "2024-03-01")
    assert values() == ["green", "9020"]
    with pytest.raises(InputError, match="not merged"):
        any_memory.split_fact(new.id, user_id="ada")
    assert any_memory.check(user_id="ada").sound


def test_a_link_goes_with_the_words_that_it_holds(memory, tmp_path):
    old = memory.remember("shed", "property", "green", qualifier="zorvalin", user_id="ada", at="2024-01-01").facts[0]
    new = memory.remember("barn", "property", "red", qualifier="paint", user_id="ada", at="2024-02-01").facts[0]
    memory.merge_facts(new.id, old.id, user_id="ada")
    memory.erase(user_id="ada", fact_id=old.id)
    assert [(fact.subject, fact.qualifier) for fact in memory.facts(user_id="ada")] == [("barn", "paint")]
    assert not any(b"zorvalin" in path.read_bytes() for path in tmp_path.glob("memory.db*"))


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(work_logs)
def test_claims_and_links_that_come_one_by_one_fold_as_the_whole_log_does(memory, claims):
    user_id = str(len(memory.users()))
    for number, claim in enumerate(claims):
        with memory._engine.write(user_id) as transaction:
            links = [link_entry(link, [claim.id], claim.said_at) for link in LINKS[number : number + 1]]
            folding.append(transaction, [claim], links)
    assert not memory.check(user_id=user_id).wrong_facts
