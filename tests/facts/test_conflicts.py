"""The questions of conflicts, and their answers in a conversation."""

import pytest

from kgmem import Memory
from kgmem.extract import Statement


def contest(memory, subject, predicate, firm, hedged, qualifier=None):
    options = {"user_id": "ada", "qualifier": qualifier}
    memory.remember(subject, predicate, firm, at="2024-01-01", **options)
    memory.remember(subject, predicate, hedged, at="2024-02-01", confidence=0.4, **options)
    [conflict] = memory.conflicts(user_id="ada")
    return conflict.question


def answer(memory, question, text, **options):
    memory.add([{"role": "assistant", "content": f"One thing. {question}"}, text], user_id="ada", **options)


def objects(memory):
    return [fact.object for fact in memory.facts(user_id="ada")]


@pytest.mark.parametrize(
    ("conflict", "question", "text", "holds"),
    [
        (
            ("user", "favorite", "五月天", "苏打绿", "乐队"),
            "你最喜欢的乐队是五月天，还是苏打绿？",
            "还是五月天",
            "五月天",
        ),
        (("user's husband", "lives_in", "杭州", "上海"), "你的丈夫住在杭州，还是上海？", "现在是上海了。", "上海"),
        (("林晚晴", "works_at", "Acme", "Brenmark"), "林晚晴就职于Acme，还是Brenmark？", "Brenmark", "Brenmark"),
        (
            ("user", "favorite", "Velmora", "Tinwick", "band"),
            "Is your favourite band still Velmora, or is it Tinwick now?",
            "No, it's Tinwick now!",
            "Tinwick",
        ),
        (("user", "age", "30", "31"), "Are you still aged 30, or is it 31 now?", "Still 30.", "30"),
    ],
)
def test_a_short_answer_settles_the_question(memory, conflict, question, text, holds):
    assert contest(memory, *conflict) == question
    answer(memory, question, text)
    assert (objects(memory), memory.conflicts(user_id="ada")) == ([holds], [])


@pytest.mark.parametrize("text", ["Yes", "Why 31?", "31?", "Not 31.", "Maybe 31", "30 or 31", "131"])
def test_what_takes_no_side_leaves_the_question_open(memory, text):
    answer(memory, contest(memory, "user", "age", "30", "31"), text)
    assert len(memory.conflicts(user_id="ada")) == 1


class Doubter:
    name = "doubter"

    def extract(self, turns, catalogue):
        doubt = Statement(subject="user", predicate="has_condition", object="asthma", stance="ended", confidence=0.4)
        return [[doubt] if turn.episode.text == "Hmm." else [] for turn in turns]


@pytest.mark.parametrize(("text", "left"), [("Yes, I do.", ["asthma"]), ("No, not anymore", []), ("不是了", [])])
def test_yes_or_no_settles_a_doubt_with_any_extractor(text, left):
    with Memory(":memory:", extractor=Doubter()) as memory:
        memory.remember("user", "has_condition", "asthma", user_id="ada", at="2024-01-01")
        memory.add("Hmm.", user_id="ada")
        answer(memory, memory.conflicts(user_id="ada")[0].question, text)
        assert (objects(memory), memory.conflicts(user_id="ada")) == (left, [])


def test_an_answer_is_read_later_and_outlasts_another_reading(memory, tmp_path):
    answer(memory, contest(memory, "user", "age", "30", "31"), "31. I play chess.", extract=False)
    memory.reextract(user_id="ada")
    assert sorted(objects(memory)) == ["31", "chess"]
    with Memory(tmp_path / "memory.db", extractor=Doubter()) as other:
        other.reextract(user_id="ada")
    assert objects(memory) == ["31"]
