"""Extraction that is put off, fails, or is done again by a better extractor."""

import pytest

from kgmem import ExtractionError, Memory
from kgmem.extract.rules import SpacyExtractor
from kgmem.model import Statement
from kgmem.time.instants import now


class Faulty(SpacyExtractor):
    def extract(self, turns, catalogue):
        if any("kayak" in turn.episode.text for turn in turns):
            raise RuntimeError("cannot read: I own a kayak")
        return super().extract(turns, catalogue)


class Mistaken:
    def __init__(self, name):
        self.name = name

    def extract(self, turns, catalogue):
        return [[Statement(subject="user", predicate="owns", object="Leeds")] for _ in turns]


def triples(memory, **filters):
    return {(fact.predicate, fact.object) for fact in memory.facts(user_id="ada", **filters)}


def test_deferred_messages_are_searchable_at_once_and_extracted_later(any_memory):
    added = any_memory.add("I live in Leeds.", user_id="ada", extract=False)
    assert (added.pending, triples(any_memory)) == (added.episodes, set())
    assert [hit.id for hit in any_memory.search("Leeds", user_id="ada")] == list(added.episodes)
    assert [fact.object for fact in any_memory.reextract(user_id="ada").facts] == ["Leeds"]
    assert any_memory.reextract(user_id="ada").episodes == ()


def test_a_failure_is_reported_and_costs_only_its_own_message(store_url):
    with Memory(store_url, extractor=Faulty()) as memory:
        with pytest.raises(ExtractionError, match="kgmem reextract") as raised:
            memory.add(["I live in Leeds.", {"content": "I own a kayak.", "id": "bad"}], user_id="ada")
        assert (raised.value.pending, triples(memory)) == (("bad",), {("lives_in", "Leeds")})
        assert "kayak" not in str(raised.value)
    with Memory(store_url) as memory:
        assert memory.reextract(user_id="ada").episodes == ("bad",)
        assert ("owns", "kayak") in triples(memory)


def test_a_better_extractor_withdraws_old_claims_with_a_date(store_url):
    with Memory(store_url, extractor=Mistaken("old-1")) as memory:
        memory.add("I live in Leeds.", user_id="ada")
    before = now()
    with Memory(store_url) as memory:
        memory.reextract(user_id="ada")
        assert triples(memory) == {("lives_in", "Leeds")}
        assert triples(memory, known_at=before) == {("owns", "Leeds")}
        assert memory.check(user_id="ada").sound


def test_a_run_without_the_llm_keeps_what_the_llm_found(tmp_path):
    with Memory(tmp_path / "m.db", extractor=Mistaken("llm-1:some-model")) as memory:
        memory.add("I live in Leeds.", user_id="ada")
    with Memory(tmp_path / "m.db") as memory:
        memory.reextract(user_id="ada")
        assert triples(memory) == {("lives_in", "Leeds"), ("owns", "Leeds")}
