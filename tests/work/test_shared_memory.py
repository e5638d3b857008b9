"""Several memories read together, filters, and standing rules in a context."""

from itertools import combinations

import pytest

from kgmem import InputError, Memory
from tests.prompt.test_needs import bury

MEMORIES = {"ada": "Lisbon", "bob": "Tromso", "team": "Kyoto", "other-team": "Quito"}


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("office") / "memory.db") as memory:
        for user_id, town in MEMORIES.items():
            memory.add(f"The offsite is in {town}.", user_id=user_id, at="2024-01-01", extract=False)
            memory.remember("user", "lives_in", town, user_id=user_id, at="2024-01-01")
            memory.remember("team", "rule", f"bill travel to {town}", user_id=user_id, at="2024-01-01")
            memory.set_block("human", f"Fond of {town}", user_id=user_id)
            memory.add_document("Offsite", f"Hotels in {town}.", user_id=user_id, at="2024-01-01")
        for name, allergen in (("Ada", "sesame"), ("Bob", "latex")):
            memory.add({"name": name, "content": f"I'm allergic to {allergen}."}, user_id="team", at="2024-02-01")
        yield memory


@pytest.mark.parametrize("named", [ids for size in (1, 2, 3) for ids in combinations(MEMORIES, size)], ids="+".join)
def test_a_read_shows_each_memory_that_it_names_and_no_other(office, named):
    options = {"user_id": named[0], "shared": named[1:]}
    context, hits = office.context("Where is the offsite?", **options), office.search("offsite", k=50, **options)
    facts = office.facts(**options)
    for text in (context.text, repr(hits), repr(facts), office.render([*hits, *facts], **options)):
        assert {key for key, town in MEMORIES.items() if town in text} == set(named)
    if len(named) > 1:
        for line in context.text.splitlines()[1:-1]:
            assert all(f"; memory {key}]" in line for key, town in MEMORIES.items() if town in line)
        assert all(
            each.user_id == key
            for each in [*hits, *facts, *context.hits]
            for key, town in MEMORIES.items()
            if town in repr(each)
        )
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_hit_is_not_rendered_from_a_memory_that_is_not_named(office):
    hits = office.search("offsite", user_id="ada", shared=["team"], k=50)
    with pytest.raises(InputError, match="Name that in shared"):
        office.render(hits, user_id="ada")


@pytest.mark.parametrize(("user_id", "shared"), [("ada", ["team"]), ("team", [])])
@pytest.mark.parametrize(("asker", "allergen"), [("Ada", "sesame"), ("Bob", "latex")])
def test_my_is_the_askers(office, user_id, shared, asker, allergen):
    options = {"user_id": user_id, "shared": shared, "asker": asker}
    assert allergen in office.context("thanks!", **options).text.splitlines()[1]
    assert allergen in office.search("What am I allergic to?", kinds=["fact"], **options)[0].text
    assert [fact.object for fact in office.facts(subject="user", predicate="allergic_to", **options)] == [allergen]


def test_a_rule_is_in_a_context_a_year_on(memory):
    bury(memory)
    memory.add("Always use pnpm.", user_id="ada", at="2024-01-03")
    for query in ("add zod to the api package", "thanks"):
        assert "pnpm" in memory.context(query, user_id="ada", as_of="2025-02-01", max_tokens=300).text


def test_of_more_rules_than_fit_the_most_relevant_come(memory):
    things = "invoices tickets slides lunches laptops badges parking contracts flights plants hiring migrations"
    for day, thing in enumerate(things.split(), 1):
        memory.remember(f"desk {day}", "rule", f"get {thing} approved first", user_id="ada", at=f"2024-01-{day:02}")
    for thing in ("invoices", "migrations"):
        text = memory.context(f"Sort out the {thing}", user_id="ada", max_tokens=100).text
        assert thing in text.splitlines()[1]


def test_nothing_derived_carries_text_from_outside_a_filter(any_memory):
    def say(tag, at, *texts):
        any_memory.add(list(texts), user_id="ada", session_id="one", tags=[tag], at=at)

    say("work", "2024-03-01T09:00", "I live in Leeds.", "The billing migration is blocked on the schema review.")
    say("private", "2024-03-01T10:00", "I'm allergic to sesame.", "I moved to Porto.", "I spent $80 on therapy.")
    say("work", "2024-03-01T11:00", "I spent $12 on a taxi.", "Schema review is done, so billing can migrate.")
    any_memory.set_block("human", "Is in therapy", user_id="ada")
    assert any(node.kind == "session" for node in any_memory.consolidate(user_id="ada", as_of="2024-03-05").written)
    options = {"user_id": "ada", "tags": ["work"], "as_of": "2024-03-05"}
    shown = repr(any_memory.facts(**options))
    for query in ("Summarise the conversation", "Where do I live?", "How much did I spend in March?", "Any allergies?"):
        shown += repr(any_memory.context(query, **options)) + repr(any_memory.search(query, k=50, **options))
    assert not [word for word in ("sesame", "Porto", "therapy", "$92") if word in shown]
    assert "$12" in shown
    assert "outdated" in any_memory.context("Where do I live?", **options).text


def test_an_allergy_stays_in_the_core_when_its_owner_also_speaks_by_name(memory):
    memory.remember("user", "allergic_to", "peanuts", user_id="ada")
    memory.add({"name": "Ada", "content": "Good morning"}, user_id="ada", extract=False)
    assert "peanuts" in memory.context("thanks", user_id="ada", asker="Ada").text


def test_an_asker_who_never_spoke_in_a_teams_memory_has_their_core(memory):
    memory.remember("Ada", "allergic_to", "sesame", user_id="shop")
    assert "sesame" in memory.context("thanks", user_id="shop", asker="Ada").text


def test_an_askers_own_memory_may_be_among_the_shared(memory):
    memory.remember("user", "lives_in", "Porto", user_id="ada")
    options = {"user_id": "shop", "shared": ["ada"], "asker": "Ada"}
    assert "Porto" in memory.context("thanks", **options).text
    assert [fact.object for fact in memory.facts(subject="user", **options)] == ["Porto"]


def test_a_fact_does_not_bring_details_from_outside_a_filter(any_memory):
    for tag, day, due in (("work", 1, ""), ("private", 2, " by June 20")):
        any_memory.add(f"I need to call the bank{due}", user_id="ada", tags=[tag], at=f"2024-06-0{day}")
    for tags, count in ((["work"], 0), (["private"], 1), (["work", "private"], 1)):
        options = {"user_id": "ada", "tags": tags, "as_of": "2024-06-03"}
        assert len(any_memory.facts(**options)) == len(any_memory.search("bank", kinds=["fact"], **options)) == count
        assert ("06-20" in any_memory.context("What is due at the bank?", **options).text) == bool(count)
