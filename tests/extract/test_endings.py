"""A message ends a fact that it names in other words, and no other."""

import pytest

from kgmem import ExtractionError, Memory, ModelError
from kgmem.extract import SpacyExtractor, rules
from kgmem.extract.reader import endings, tagger
from kgmem.interfaces.doctor import examine

CAR, LAPTOP, SOLD = "I own a Honda Civic.", "I have a ThinkPad.", "I sold the car."


def said(*texts):
    return [
        {"id": str(month), "content": text, "timestamp": f"2024-{month:02}-05", "session_id": str(month)}
        for month, text in enumerate(texts, 1)
    ]


def held(memory):
    return sorted(fact.object for fact in memory.facts(user_id="ada"))


def stored(memory, tmp_path):
    memory.export(tmp_path / "all.jsonl")
    return (tmp_path / "all.jsonl").read_text(encoding="utf-8")


@pytest.mark.parametrize("at_once", [True, False])
def test_an_ending_in_other_words_marks_the_old_message(any_memory, at_once):
    messages = said(CAR, LAPTOP, SOLD)
    for batch in [messages] if at_once else messages:
        any_memory.add(batch, user_id="ada")
    assert held(any_memory) == ["ThinkPad"]
    [car] = [fact for fact in any_memory.history(user_id="ada") if fact.status == "ended"]
    assert (car.object, car.end_sources) == ("Honda Civic", ("3",))
    lines = any_memory.context("Do I still have my Honda?", user_id="ada").text.splitlines()
    assert all("no longer true" in line for line in lines if "Honda" in line)
    assert any("Honda" in line for line in lines)


@pytest.mark.parametrize(
    "text",
    [
        "The car is at the garage until Friday.",
        "Should I sell the car?",
        "I sold the piano.",
        "My brother sold his car.",
    ],
)
def test_a_look_alike_ends_nothing(memory, text):
    memory.add(said(CAR, text), user_id="ada")
    assert "Honda Civic" in held(memory)


@pytest.mark.parametrize("text", ["from 2010 to 2014 I lived in Dubai, miss the food", "I used to live in Dubai."])
def test_a_past_home_leaves_the_present_one(text):
    with Memory(":memory:", extractor=Fixed(1.0)) as memory:
        memory.add(said("I live in Perth.", text), user_id="ada")
        assert held(memory) == ["Perth"]


@pytest.mark.parametrize(("when", "left"), [("in 2015", ["Honda Civic"]), ("last week", [])])
def test_a_change_from_before_a_fact_was_said_does_not_end_it(when, left):
    with Memory(":memory:", extractor=Fixed(1.0)) as memory:
        memory.add(said(CAR, f"I sold the car {when}."), user_id="ada")
        assert held(memory) == left


def test_it_does_not_end_what_is_said_later(memory):
    memory.add(said(SOLD, CAR), user_id="ada")
    assert held(memory) == ["Honda Civic"]


def test_one_speaker_does_not_end_anothers_fact(memory):
    messages = [message | {"name": name} for message, name in zip(said(CAR, SOLD), ("Bo", "Cy"), strict=True)]
    memory.add(messages, user_id="ada")
    assert held(memory) == ["Honda Civic"]


def test_with_two_cars_it_asks_which(memory):
    memory.add(said(CAR, "I own a Toyota Corolla.", SOLD), user_id="ada")
    assert held(memory) == ["Honda Civic", "Toyota Corolla"]
    assert sorted(conflict.standing.object for conflict in memory.conflicts(user_id="ada")) == held(memory)


class Fixed(SpacyExtractor):
    """Gives each fact that it is asked about one probability."""

    def __init__(self, chance):
        self.chance = chance

    def ends(self, episode, change, facts):
        return [self.chance] * len(facts)


@pytest.mark.parametrize(
    ("predicate", "chance", "stands", "is_asked"),
    [
        ("takes_medication", 0.95, False, False),
        ("takes_medication", 0.8, True, True),
        ("takes_medication", 0.5, True, False),
        ("allergic_to", 1.0, True, False),
    ],
)
def test_a_safety_fact_takes_more_to_end(predicate, chance, stands, is_asked):
    with Memory(":memory:", extractor=Fixed(chance)) as memory:
        memory.remember("user", predicate, "sertraline", user_id="ada", at="2024-01-01")
        memory.add("I have come off the antidepressants.", user_id="ada")
        assert ("sertraline" in held(memory), bool(memory.conflicts(user_id="ada"))) == (stands, is_asked)


@pytest.mark.parametrize("by", ["message_id", "fact_id", "matching"])
def test_erasure_takes_the_words_that_an_ending_borrowed(memory, tmp_path, by):
    memory.add(said(CAR, f"What a week. {SOLD} How do I descale a kettle?"), user_id="ada")
    [car] = memory.history(user_id="ada", predicate="owns")
    assert car.status == "ended"
    memory.erase(user_id="ada", **{by: {"message_id": "1", "fact_id": car.id, "matching": "Honda"}[by]})
    assert "Honda" not in stored(memory, tmp_path)
    assert "descale a kettle" in memory.messages(user_id="ada")[-1].text


def test_erasing_the_ending_brings_the_fact_back(memory):
    memory.add(said(CAR, SOLD), user_id="ada")
    memory.erase(user_id="ada", message_id="2")
    assert held(memory) == ["Honda Civic"]


def test_reading_again_keeps_the_ending(tmp_path):
    class Newer(SpacyExtractor):
        name = "newer"

    for extractor in (SpacyExtractor(), Newer()):
        with Memory(tmp_path / "memory.db", extractor=extractor) as memory:
            memory.add(said(CAR, LAPTOP, SOLD), user_id="ada")
            memory.reextract(user_id="ada")
            assert held(memory) == ["ThinkPad"]


def test_without_the_model_the_message_waits_and_the_doctor_says_why(memory, monkeypatch):
    def missing():
        raise ModelError("Cannot get the model.")

    with monkeypatch.context() as offline:
        offline.setattr(rules, "load_ending_model", missing)
        with pytest.raises(ExtractionError, match="Cannot get the model") as raised:
            memory.add(said(CAR, SOLD), user_id="ada")
        assert [finding.check for finding in examine(":memory:", None, repair=False) if not finding.ok] == [
            "reading changes"
        ]
    assert raised.value.pending == ("2",)
    memory.reextract(user_id="ada")
    assert held(memory) == []


def test_the_served_network_agrees_with_the_trained_one():
    import torch
    from safetensors.torch import load_file

    from benchmarks.reader.network import EndingNetwork

    network, model, fact = EndingNetwork(), endings.load_ending_model(), endings.Held("me", "owns", "Honda Civic")
    assert not network.load_state_dict(load_file(endings.SHIPPED), strict=False).missing_keys
    network.merge()
    for text in (SOLD, LAPTOP):
        tokens = model._bert.tokenizer.encode(str(fact), text)
        trained = network.odds(torch.tensor([tokens.ids]), torch.tensor([tokens.type_ids])).item()
        assert model.evidence(fact, text, {"owns": 0.5})[0] == pytest.approx(trained, abs=0.5)
    assert endings.SHIPPED.stat().st_size + tagger.SHIPPED.stat().st_size < 10_000_000
