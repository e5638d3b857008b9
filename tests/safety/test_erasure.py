"""Erasure leaves no trace, and takes nothing else."""

import json
from pathlib import Path

import pytest

from kgmem import ExtractionError, InputError, Memory
from kgmem.interfaces import demo
from kgmem.jsonable import jsonable

DIALOGUE = [
    {"id": "1", "content": "I live in Leeds. I play chess."},
    {"id": "2", "content": "Big news. I live in Zorvalia now. The food is great."},
    {"id": "3", "role": "assistant", "content": "Congratulations! Zorvalia is lovely in spring."},
]


def everything(memory, store_url, tmp_path):
    """All that a store holds, as lower-case bytes, and what a reader is shown."""
    memory.export(tmp_path / "dump.jsonl")
    shown = [memory.search("Zorvalia", user_id="ada", k=50), memory.context("Zorvalia", user_id="ada")]
    file = b"" if "://" in store_url else b"".join(p.read_bytes() for p in Path(store_url).parent.glob("memory.db*"))
    return ((tmp_path / "dump.jsonl").read_bytes() + json.dumps(jsonable(shown)).encode() + file).lower()


def fill(memory):
    for day, message in enumerate(DIALOGUE, 1):
        memory.add(message, user_id="ada", at=f"2024-01-0{day}")
    memory.consolidate(user_id="ada")
    [fact] = memory.facts(user_id="ada", predicate="lives_in")
    memory.feedback("is Zorvalia home?", user_id="ada", useful=[fact.id])
    return fact


def texts(memory):
    return [message.text for message in memory.messages(user_id="ada")]


@pytest.mark.parametrize("by", ["fact_id", "matching"])
def test_the_words_go_from_everywhere_and_the_old_version_holds_again(store_url, tmp_path, by):
    with Memory(store_url) as memory, Memory(store_url) as worker:
        fact = fill(memory)
        memory.set_block("human", "Likes short answers. Lives in Zorvalia.", user_id="ada")
        assert b"zorvalia" in everything(worker, store_url, tmp_path)
        erased = memory.erase(user_id="ada", **{by: fact.id if by == "fact_id" else "ZORVAL"})
        assert (erased.redacted, erased.facts) == (("2", "3"), (fact,))
        assert b"zorvalia" not in everything(worker, store_url, tmp_path)
        assert texts(worker) == [DIALOGUE[0]["content"], "Big news. The food is great.", "Congratulations!"]
        assert [fact.object for fact in worker.facts(user_id="ada")] == ["Leeds", "chess"]
        assert worker.blocks(user_id="ada") == {"human": "Likes short answers."}
        health = worker.check(user_id="ada")
        assert (health.sound, health.pending) == (True, 0)


def test_no_entity_keeps_an_erased_name(neo4j_url, neo4j_graph):
    with Memory(neo4j_url) as memory:
        memory.erase(user_id="ada", fact_id=fill(memory).id)
    assert "zorvalia" not in str(neo4j_graph.run("MATCH (n) RETURN properties(n)")).lower()


def test_a_dry_run_reports_the_same_and_changes_nothing(any_memory, store_url, tmp_path):
    fill(any_memory)
    before = everything(any_memory, store_url, tmp_path)
    preview = any_memory.erase(user_id="ada", message_id="2", dry_run=True)
    assert any_memory.erase_user("ada", dry_run=True).messages == ("1", "2", "3")
    assert everything(any_memory, store_url, tmp_path) == before
    assert any_memory.erase(user_id="ada", message_id="2") == preview
    assert preview.messages == ("2",)


def test_an_erased_user_is_gone_from_the_file_and_from_other_workers(store_url, tmp_path):
    with Memory(store_url) as memory, Memory(store_url) as worker:
        fill(memory)
        assert worker.search("Zorvalia", user_id="ada")
        memory.erase_user("ada")
        assert memory.users() == []
        memory.add("A fresh start.", user_id="ada")
        assert b"zorvalia" not in everything(worker, store_url, tmp_path)


def test_a_claim_that_was_read_with_an_erased_message_goes_with_the_words_that_it_took(memory):
    question = {"id": "q", "role": "assistant", "content": "Are you allergic to penicillin?"}
    memory.add([question, "Yes. I live in Leeds."], user_id="ada")
    assert len(memory.facts(user_id="ada")) == 2
    memory.erase(user_id="ada", message_id="q")
    assert [fact.object for fact in memory.history(user_id="ada")] == ["Leeds"]


def test_one_fact_of_the_demo_goes_alone_and_no_other_cites_its_sentence(memory):
    memory.add([message for message in demo.dialogue() if message["session_id"] < "2026-03"], user_id="ada")
    before = memory.history(user_id="ada")
    [oslo] = memory.facts(user_id="ada", subject="Wren", predicate="lives_in")
    preview = memory.erase(user_id="ada", fact_id=oslo.id, dry_run=True)
    assert (preview.facts, preview.spans) == ((oslo,), {"demo-9": ((0, len("My sister Wren lives in Oslo. ")),)})
    assert memory.erase(user_id="ada", fact_id=oslo.id) == preview
    after = memory.history(user_id="ada")
    assert [fact.id for fact in after] == [fact.id for fact in before if fact != oslo]
    assert {fact.object for fact in after if fact.sources == ("demo-9",)} == {"Tomas", "Fjordlight"}
    assert [fact.object for fact in after if not fact.sources] == ["Wren"]


@pytest.mark.parametrize(
    ("said", "words", "left"),
    [
        ("I live in Leeds and I'm allergic to penicillin.", "allergic", ["Leeds"]),
        ("I live in Leeds and I'm allergic to penicillin.", "I live in Leeds", ["penicillin"]),
        ("我住在苏州，我对青霉素过敏。", "过敏", ["苏州"]),
        ("I spent twenty dollars on lunch.", "twenty", []),
        ("I moved to Porto last week.", "last week", []),
    ],
)
def test_a_fact_of_a_cut_sentence_goes_only_if_it_has_the_text_in_some_form(memory, said, words, left):
    assert memory.add(said, user_id="ada").facts
    memory.erase(user_id="ada", matching=words)
    assert [fact.object for fact in memory.history(user_id="ada")] == left


def test_another_fact_from_the_same_sentence_stays(memory):
    memory.add("I live in Leeds and I'm allergic to penicillin.", user_id="ada")
    memory.erase(user_id="ada", fact_id=memory.facts(user_id="ada", predicate="allergic_to")[0].id)
    assert ([fact.object for fact in memory.facts(user_id="ada")], texts(memory)) == (["Leeds"], [])
    assert "Leeds" in memory.context("where do I live?", user_id="ada").text


def test_the_retraction_of_an_erased_fact_goes_with_it(memory):
    memory.add("I play squash.", user_id="ada", at="2024-01-01")
    memory.add("I stopped playing squash. It rained today.", user_id="ada", at="2024-06-01")
    memory.erase(user_id="ada", fact_id=memory.history(user_id="ada")[0].id)
    assert texts(memory) == ["It rained today."]


def test_no_other_reading_of_a_cut_sentence_keeps_its_words(memory, tmp_path):
    [fact] = memory.add("I own a 2015 Honda Civic.", user_id="ada", at="2024-01-01").facts
    memory.add("I sold the Honda.", user_id="ada", at="2024-06-01")
    memory.erase(user_id="ada", fact_id=fact.id)
    assert b"honda" not in (tmp_path / "memory.db").read_bytes().lower()


def test_two_facts_of_one_message_can_be_erased_in_turn(memory):
    memory.add("I live in Leeds. I play chess. It rained today.", user_id="ada")
    for predicate in ("lives_in", "plays"):
        memory.erase(user_id="ada", fact_id=memory.facts(user_id="ada", predicate=predicate)[0].id)
    assert (texts(memory), memory.history(user_id="ada")) == (["It rained today."], [])


def test_text_is_erased_from_names_tags_and_across_sentences(memory, tmp_path):
    memory.add({"content": "Hello.", "name": "Quillon"}, user_id="ada")
    memory.add("Good day.", user_id="ada", tags=["about-quillon", "kept"])
    memory.add("我的朋友住在苏州。天气很好。", user_id="ada")
    memory.add("The code is 44. 17 comes next. Bye.", user_id="ada")
    for words in ("quillon", "苏州", "44. 17"):
        memory.erase(user_id="ada", matching=words)
        assert words.encode() not in (tmp_path / "memory.db").read_bytes().lower()
    assert [(m.text, m.tags) for m in memory.messages(user_id="ada")] == [("Good day.", ("kept",)), ("天气很好。", ())]


@pytest.mark.parametrize(("size", "at"), [(3, "2024-01-01T10:05"), (2, None), (3, None)])
def test_no_part_of_a_history_brings_an_erased_message_back(memory, size, at):
    history = ["I take Zorvalin.", {"role": "assistant", "content": "Noted."}, "Thanks."]
    memory.erase(user_id="ada", message_id=memory.add(history, user_id="ada", at="2024-01-01T10:00").episodes[0])
    memory.add("An aside.", user_id="ada")
    assert memory.add(history[:size], user_id="ada", at=at).episodes == ()


@pytest.mark.parametrize(
    ("said", "echo"),
    [
        ("I have a cat named Zibble.", "Zibble is a cute name! Anything else?"),
        ("I have type 2 diabetes.", "Diabetes needs care. Anything else?"),
        ("我有2型糖尿病。", "糖尿病需要注意饮食。Anything else?"),
        ("我养了只猫叫咪咪。", "咪咪真可爱！Anything else?"),
    ],
)
def test_an_echo_of_part_of_a_fact_goes_too(memory, said, echo):
    [fact] = memory.add([said, {"role": "assistant", "content": echo}], user_id="ada").facts
    memory.erase(user_id="ada", fact_id=fact.id)
    assert texts(memory) == ["Anything else?"]


def test_only_what_the_erased_fact_replaced_holds_again(memory):
    memory.add("I'm allergic to peanuts. I work at Acme.", user_id="ada", at="2023-01-01")
    memory.add("I'm no longer allergic to peanuts and I left Acme and I work at Brenmark.", user_id="ada")
    memory.erase(user_id="ada", fact_id=memory.facts(user_id="ada", predicate="works_at")[0].id)
    assert [fact.object for fact in memory.facts(user_id="ada")] == ["Acme"]


def test_text_is_erased_in_either_chinese_script(memory):
    memory.add(["我住在蘇州。", "苏州很美。", "天气很好。"], user_id="ada")
    memory.erase(user_id="ada", matching="苏州")
    assert (texts(memory), memory.history(user_id="ada")) == (["天气很好。"], [])


def test_text_is_erased_from_keys_numbers_and_amounts(memory, tmp_path):
    memory.save_checkpoint("refill", {"Zorvalin": True}, user_id="ada")
    memory.save_checkpoint("call", {"phones": [5550177]}, user_id="ada")
    memory.remember("user", "spent", "rent", user_id="ada", amount="9871.25", unit="EUR")
    for words, notes in (("zorvalin", ("checkpoint: refill",)), ("5550177", ("checkpoint: call",)), ("9871.25", ())):
        assert memory.erase(user_id="ada", matching=words, dry_run=True).notes == notes
        memory.erase(user_id="ada", matching=words)
        assert words.encode() not in (tmp_path / "memory.db").read_bytes().lower()


def test_kgmems_own_words_in_a_note_are_not_matched(memory):
    [fact] = memory.remember("user", "likes", "tea", user_id="ada").facts
    memory.pin(fact.id, user_id="ada")
    memory.set_block("persona", "Be brief.", user_id="ada")
    memory.save_checkpoint("move", user_id="ada", outcome="failed", at="2024-12-01")
    memory.feedback("a drink", user_id="ada", useful=[fact.id], at="2024-12-01")
    for words in ("son", "fail", "2024", fact.id[3:6]):
        assert memory.erase(user_id="ada", matching=words).notes == ()
    assert len(memory.erase_user("ada", dry_run=True).notes) == 4


def test_another_process_drops_its_copy_at_any_call(store_url):
    with Memory(store_url) as memory, Memory(store_url) as worker:
        fill(memory)
        assert worker.search("Zorvalia", user_id="ada")
        memory.erase(user_id="ada", matching="Zorvalia")
        worker.facts(user_id="ada")
        assert len(worker._engine._working_sets.of("ada")) == 0


def test_a_history_of_one_message_stays_erased_but_it_can_be_said_again(memory):
    memory.erase(user_id="ada", message_id=memory.add(["I take Zorvalin."], user_id="ada").episodes[0])
    assert memory.add(["I take Zorvalin."], user_id="ada").episodes == ()
    assert len(memory.add("I take Zorvalin.", user_id="ada").episodes) == 1


def test_a_model_that_fails_after_an_erasure_does_not_pass_for_a_failed_erasure(memory, tmp_path):
    memory.add({"id": "1", "content": "I take Zorvalin. It rained."}, user_id="ada")
    with Memory(tmp_path / "memory.db", embedder="another") as other, pytest.raises(ExtractionError) as raised:
        other.erase(user_id="ada", matching="Zorvalin")
    assert ("The erasure is complete" in str(raised.value), raised.value.pending) == (True, ("1",))
    assert texts(memory) == ["It rained."]


def test_an_alias_goes_with_its_name(memory, tmp_path):
    memory.remember("Bob", "likes", "tea", user_id="ada")
    memory.merge_entities("Bob", "Quillon", user_id="ada")
    memory.erase(user_id="ada", matching="Quillon")
    assert [fact.subject for fact in memory.facts(user_id="ada")] == ["Bob"]
    assert b"quillon" not in (tmp_path / "memory.db").read_bytes().lower()


def test_a_redacted_message_that_is_sent_again_stays_redacted(memory):
    fill(memory)
    memory.erase(user_id="ada", matching="Zorvalia")
    assert memory.add(DIALOGUE, user_id="ada").episodes == ()


@pytest.mark.parametrize(
    ("target", "says"),
    [
        ({}, "exactly one"),
        ({"message_id": "1", "matching": "x"}, "exactly one"),
        ({"matching": " "}, "empty"),
        ({"message_id": "9"}, "no message"),
        ({"fact_id": "9"}, "no fact"),
    ],
)
def test_an_unclear_target_erases_nothing(memory, target, says):
    memory.add(DIALOGUE[0], user_id="ada")
    with pytest.raises(InputError, match=says):
        memory.erase(user_id="ada", **target)
    assert len(texts(memory)) == 1
