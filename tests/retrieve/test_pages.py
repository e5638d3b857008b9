"""Pages change how quickly a memory loads, and nothing else."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.training.simulator import simulate
from kgmem import Memory, StoreError
from kgmem.embed.quantised import Quantised
from kgmem.engine import pages, paging
from kgmem.lang.words import keywords
from kgmem.model import Vector
from kgmem.retrieve import horizon, subgraph
from kgmem.retrieve.dense import Dense
from kgmem.retrieve.sittings import Sittings
from tests.safety.plain_models import PlainEmbedder, plain_memory

ADA = {"user_id": "ada"}
ASKED = {"as_of": "2025-01-01", **ADA}


@pytest.fixture(autouse=True)
def _small_pages(monkeypatch):
    monkeypatch.setattr(paging, "_FEWEST_MESSAGES", 8)
    monkeypatch.setattr(paging, "_MOST_MESSAGES", 12)


def fill(memory, count=40):
    for first in range(0, count, 10):
        said = [
            {"id": f"m{n}", "content": f"I play game{n}. Word{n} again.", "timestamp": f"2024-03-{n % 28 + 1:02}"}
            for n in range(first, first + 10)
        ]
        memory.add(said, tags=[f"tag{first}"], session_id=f"s{first % 20}", **ADA)


def paged(memory):
    with memory._engine.working_set("ada") as working_set:
        return set(working_set.episodes.numbers)


def answers(memory):
    return [
        memory.search("word13 game2 passage", k=60, **ASKED),
        memory.search("game", tags=["tag10"], **ASKED),
        memory.search("game", session_id="s0", **ADA, as_of="2024-03-09"),
        memory.context("What do I play?", **ASKED),
    ]


def answers_from_the_log(url, monkeypatch):
    with monkeypatch.context() as patched, plain_memory(url) as memory:
        patched.setattr(pages, "load", lambda reader: ([], [], 0))
        return answers(memory)


CHANGES = {
    "nothing": lambda m: None,
    "an addition": lambda m: m.add("I quit game2.", at="2024-03-03T01:00", session_id="s0", **ADA),
    "a remembered fact": lambda m: m.remember("user", "plays", "game2", at="2023-01-01", **ADA),
    "an erased message": lambda m: m.erase(message_id="m13", **ADA),
    "an erased sentence": lambda m: m.erase(matching="word13", **ADA),
    "an erased tag": lambda m: m.erase(matching="tag10", **ADA),
    "a new version of a document": lambda m: m.add_document("Notes", "Another passage.", at="2024-04-01", **ADA),
    "a removed document": lambda m: m.remove_document("Notes", **ADA),
    "extraction": lambda m: m.reextract(**ADA),
    "embedding": lambda m: m.reembed(embedder=PlainEmbedder(), **ADA),
    "a repair": lambda m: m.check(repair=True, **ADA),
}


@pytest.mark.parametrize("change", CHANGES)
def test_pages_give_the_answers_of_the_log(store_url, change, monkeypatch):
    with plain_memory(store_url) as writer, plain_memory(store_url) as running:
        writer.add_document("Notes", "A passage.", at="2024-02-01", **ADA)
        writer.add("I play chess.", at="2024-02-02", extract=False, **ADA)
        fill(writer)
        answers(running)
        assert {"m2", "m13"} < paged(running)
        for step in (CHANGES[change], lambda memory: memory.consolidate(**ASKED)):
            step(writer)
            with plain_memory(store_url) as fresh:
                assert answers(running) == answers(fresh) == answers_from_the_log(store_url, monkeypatch)
        with plain_memory(store_url) as fresh:
            assert {"m2", "m14"} < paged(fresh)
            assert fresh.check(**ADA).sound


def test_real_vectors_of_long_messages_are_quoted_and_ranked_alike(tmp_path, monkeypatch):
    talk, url = simulate(3, "letters"), tmp_path / "memory.db"
    long = {**talk.messages[0], "id": "long", "content": " ".join(m["content"] for m in talk.messages[30:60])}
    with Memory(url) as memory:
        memory.add([long, *talk.messages[:30]], extract=False, **ADA)
    found = []
    for load in (pages.load, lambda reader: ([], [], 0)):
        monkeypatch.setattr(pages, "load", load)
        with Memory(url) as memory:
            found.append([memory.context(q.text, as_of=q.as_of, **ADA) for q in talk.questions[:6]])
            assert bool(paged(memory)) == (len(found) == 1)
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("an erased message", b"ord13"),
        ("an erased sentence", b"ord13"),
        ("an erased tag", b"tag10"),
        ("a new version of a document", b"Zorvalin"),
        ("a removed document", b"orvalin"),
    ],
)
def test_what_is_erased_leaves_no_trace_in_a_page(tmp_path, change, words):
    path = tmp_path / "memory.db"
    with plain_memory(path) as memory:
        memory.add_document("Notes", "Take Zorvalin.", **ADA)
        fill(memory)
        assert path.read_bytes().count(words) > 1
        CHANGES[change](memory)
    assert words not in path.read_bytes()


def test_an_export_has_no_pages(tmp_path):
    with plain_memory() as memory:
        fill(memory)
        assert paged(memory)
        memory.export(tmp_path / "export.jsonl")
    assert "page:" not in (tmp_path / "export.jsonl").read_text()


def test_pages_of_another_recipe_are_not_used_and_are_made_again(tmp_path, monkeypatch):
    with plain_memory(tmp_path / "memory.db") as memory:
        fill(memory)
        before = answers(memory)
    monkeypatch.setattr(pages, "recipe", lambda: "later")
    with plain_memory(tmp_path / "memory.db") as memory:
        assert (paged(memory), answers(memory)) == (set(), before)
        memory.consolidate(**ASKED)
    with plain_memory(tmp_path / "memory.db") as memory:
        assert len(paged(memory)) == 40


def test_a_backlog_is_packed_by_consolidate_and_a_little_by_each_add(tmp_path, monkeypatch):
    path = tmp_path / "memory.db"
    with monkeypatch.context() as patched, plain_memory(path) as memory:
        patched.setattr(paging, "_FEWEST_MESSAGES", 10_000)
        fill(memory)
        memory.consolidate(**ASKED)
    shutil.copy(path, tmp_path / "copy.db")
    with plain_memory(path) as memory:
        memory.consolidate(**ASKED)
        assert len(paged(memory)) == 40
    monkeypatch.setattr(paging, "_FEWEST_MESSAGES", 4)
    with plain_memory(tmp_path / "copy.db") as memory:
        memory.add("One more.", at="2024-04-01", **ADA)
        assert len(paged(memory)) == 12
        assert answers(memory) == answers_from_the_log(tmp_path / "copy.db", monkeypatch)


def test_an_add_succeeds_though_its_page_cannot_be_written(monkeypatch, caplog):
    def refuse(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(pages, "packed", refuse)
    with plain_memory() as memory:
        fill(memory)
        assert (len(memory.messages(**ADA)), paged(memory)) == (40, set())
    assert "The disk is full." in caplog.text


def test_a_load_that_sees_part_of_a_commit_loses_no_message(monkeypatch):
    with plain_memory() as memory:
        fill(memory)
        with memory._engine.read("ada") as reader:
            whole, cuts = type(reader).entries, iter([1])
            monkeypatch.setattr(type(reader), "entries", lambda *given: whole(*given)[next(cuts, 0) :])
            loaded, loose, _ = pages.load(reader)
        assert {key for page in loaded for key in page.ids} | set(loose) == paged(memory) > {"m0"}


def test_a_document_that_came_and_went_between_two_searches():
    with plain_memory() as memory:
        fill(memory, 10)
        answers(memory)
        memory.add_document("Notes", "A passage.", at="2024-02-01", **ADA)
        memory.facts(**ADA)
        memory.add_document("Notes", "A newer passage.", at="2024-02-02", **ADA)
        assert "A newer passage." in memory.search("passage", **ASKED)[0].text


def test_a_change_to_keywords_comes_with_a_new_format():
    found = keywords("The children's ledgerEntry went running, 3 times: l'allergie 过敏 アレ")
    then = "child ledgerentri go run 3 time l'allergi 过敏 ledger entri l allergi 过 敏 アレ"
    assert (pages._FORMAT, " ".join(found)) == (1, then)


def test_a_damaged_page_is_named_and_repaired(tmp_path):
    path = tmp_path / "memory.db"
    with plain_memory(path) as memory:
        fill(memory)
        before = answers(memory)
    with closing(sqlite3.connect(path)) as connection, connection:
        for cell, content in connection.execute("SELECT cell, content FROM cells").fetchall():
            if b"records.npy" in content:
                connection.execute(
                    "UPDATE cells SET content = ? WHERE cell = ?", (content.replace(b"play", b"plot"), cell)
                )
    with plain_memory(path) as memory:
        with pytest.raises(StoreError, match="doctor --repair"):
            answers(memory)
        assert not memory.check(**ADA).sound
        memory.check(repair=True, **ADA)
        assert answers(memory) == before


def test_a_memory_too_large_to_weigh_whole_still_finds_its_match(monkeypatch):
    monkeypatch.setattr(horizon, "_SAMPLE", 40)
    monkeypatch.setattr(subgraph, "_LONGLIST", 60)
    with plain_memory() as memory:
        fill(memory, 300)
        for filters in ({}, {"tags": ["tag130"]}):
            assert "m137" in [hit.id for hit in memory.search("word137", kinds=["episode"], k=3, **filters, **ASKED)]


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12), st.booleans()), min_size=1, max_size=20))
def test_sittings_do_not_depend_on_the_order_of_arrival(turns):
    sessions, said = np.array([turn[0] for turn in turns]), np.array([turn[1] * 3 * 3600.0 for turn in turns])
    whole, stepwise, start = Sittings(), Sittings(), 0
    whole.extend(len(turns), sessions, np.arange(len(turns)))
    whole.link(0, said)
    for end in (n for n in range(1, len(turns) + 1) if turns[n - 1][2] or n == len(turns)):
        stepwise.extend(end - start, sessions[start:end], np.arange(start, end))
        stepwise.link(start, said[:end])
        start = end
    for name in ("previous", "next", "opening", "place"):
        assert getattr(whole, name).data.tolist() == getattr(stepwise, name).data.tolist()
    for row, before in enumerate(whole.previous.data):
        near = [r for r in range(len(turns)) if sessions[r] == sessions[row] and said[row] - said[r] <= 6 * 3600]
        earlier = [(said[r], r) for r in near if (said[r], r) < (said[row], row)]
        assert before == max(earlier, default=(0, row))[1]


def test_cosines_of_quantised_vectors_are_near_the_true_ones():
    rows = np.random.default_rng(0).normal(size=(3000, 384)).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    dense = Dense(384, 0)
    for part in np.split(rows, [5, 2500]):
        vectors = [Vector(id="", rows=1, data=row.astype("<f2").tobytes()) for row in part]
        dense.extend(Quantised.of(vectors), np.zeros(len(part), dtype=np.intp))
    assert np.abs(dense.similarities(rows[7])[0] - rows @ rows[7]).max() < 0.003
    assert np.abs(dense.vectors(np.array([2999, 1, 2500]), np.array([])) - rows[[2999, 1, 2500]]).max() < 0.001
