"""An erasure does what its dry run lists, and no more."""

from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from kgmem import ExtractionError, InputError, Memory
from tests.resolve.claims import day
from tests.safety.plain_models import PlainExtractor, calls_made, plain_memory

CITIES, GAMES, OTHER_WORDS = ["Leeds", "Porto", "Oslo"], ["chess", "squash"], ["Wren", "Rain"]
CLAUSES = [f"{who} {city}" for who in ("I live in", "I may live in", "I meant", "Wren lives in") for city in CITIES]
CLAUSES += [f"{who} {game}" for who in ("I play", "I quit", "I used to play", "She plays") for game in GAMES]
sentences = st.lists(st.sampled_from([*CLAUSES, *["Rain fell"] * 4]), min_size=1, max_size=2, unique=True)
messages = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["user"] * 4 + ["assistant"]),
        "content": st.lists(sentences.map(lambda own: " and ".join(own) + "."), min_size=1, max_size=3).map(" ".join),
    }
)


@pytest.fixture
def plain():
    with plain_memory() as memory:
        yield memory


def say(memory, *texts):
    for number, text in enumerate(texts):
        memory.add({"id": str(number), "content": text}, user_id="ada", at=day(number))


def texts(memory):
    return {message.id: message.text for message in memory.messages(user_id="ada")}


def history(memory):
    return [(fact.object, fact.end_reason or fact.status) for fact in memory.history(user_id="ada")]


def erase_fact(memory, value, state):
    fact = memory.history(user_id="ada")[history(memory).index((value, state))]
    return memory.erase(user_id="ada", fact_id=fact.id)


def without(text, spans):
    return "".join(letter for at, letter in enumerate(text) if not any(start <= at < end for start, end in spans))


def triples(facts):
    return {(fact.subject, fact.predicate, fact.object) for fact in facts}


@settings(
    max_examples=100, derandomize=True, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
@given(st.lists(messages, min_size=2, max_size=5), st.data())
def test_the_dry_run_is_the_erasure_and_facts_without_the_erased_words_survive(dialogue, data):
    extractor = PlainExtractor()
    with plain_memory(extractor=extractor) as memory:
        dated = [message | {"id": str(n), "timestamp": day(n)} for n, message in enumerate(dialogue)]
        memory.add(dated, user_id="ada")
        for conflict in memory.conflicts(user_id="ada")[: data.draw(st.integers(0, 1))]:
            memory.settle(conflict.id, keep=data.draw(st.sampled_from(["standing", "contested"])), user_id="ada")
        read = extractor.turns
        for _ in range(2):
            targets = [("matching", word, word) for word in CITIES + GAMES + OTHER_WORDS]
            targets += [("message_id", key, text) for key, text in texts(memory).items()]
            targets += [("fact_id", fact.id, fact.object) for fact in memory.history(user_id="ada")]
            check_erasure(memory, *targets[data.draw(st.integers(0, 99)) % len(targets)])
        assert extractor.turns == read


def check_erasure(memory, by, target, words):
    said, before = texts(memory), memory.history(user_id="ada")
    preview = memory.erase(user_id="ada", dry_run=True, **{by: target})
    assert (texts(memory), memory.history(user_id="ada")) == (said, before)
    assert memory.erase(user_id="ada", **{by: target}) == preview

    left, after = texts(memory), memory.history(user_id="ada")
    assert left == {k: without(text, preview.spans.get(k, ())) for k, text in said.items() if k not in preview.messages}
    assert {key for key in said if said[key] != left.get(key)} == {*preview.messages, *preview.redacted}
    spared = [fact for fact in before if fact not in preview.facts]
    assert triples(spared) <= triples(after) <= triples(before if by == "message_id" else spared)
    assert all(fact.object in left[key] for fact in after for key in fact.sources)
    health = memory.check(user_id="ada")
    assert (health.sound, health.pending) == (True, 0)
    if by == "message_id":
        # A fact whose own sentence went earlier still goes with the rest of its message.
        assert all(f.object in words or f.subject in words or not f.sources for f in preview.facts)
        return
    assert all(words in (fact.subject, fact.object) for fact in preview.facts)
    assert by == "fact_id" or words not in str([left, after])
    reached = {fact.predicate for fact in before if words in (fact.subject, fact.object)}
    uncited = [replace(fact, sources=(), end_sources=()) for fact in after]
    assert all(replace(f, sources=(), end_sources=()) in uncited for f in before if f.predicate not in reached)


@pytest.mark.parametrize(
    ("keep", "erased", "left"),
    [
        ("contested", "Porto", [("Leeds", "current")]),
        ("standing", "Leeds", [("Porto", "corrected")]),
    ],
)
def test_the_other_side_of_a_settled_conflict_does_not_come_back(plain, keep, erased, left):
    say(plain, "I live in Leeds.", "I may live in Porto.")
    plain.settle(plain.conflicts(user_id="ada")[0].id, keep=keep, user_id="ada")
    erase_fact(plain, erased, "current")
    assert (history(plain), plain.conflicts(user_id="ada")) == (left, [])
    assert erased not in str(texts(plain))


@pytest.mark.parametrize("by", ["fact", "text"])
@pytest.mark.parametrize("said", [["I live in Porto.", "I meant Oslo."], ["I live in Porto. I meant Oslo. Bye."]])
def test_a_corrected_value_stays_corrected(plain, said, by):
    say(plain, "I live in Leeds.", *said)
    erase_fact(plain, "Oslo", "current") if by == "fact" else plain.erase(user_id="ada", matching="Oslo")
    assert history(plain) == [("Leeds", "current"), ("Porto", "corrected")]


def test_erasing_the_message_undoes_its_correction(plain):
    say(plain, "I live in Porto.", "I meant Oslo.")
    plain.erase(user_id="ada", message_id="1")
    assert history(plain) == [("Porto", "current")]


def test_the_correction_of_an_erased_value_does_not_fall_on_the_one_before(plain):
    say(plain, "I live in Leeds.", "I live in Porto.", "I meant Oslo.")
    erase_fact(plain, "Porto", "corrected")
    assert history(plain) == [("Leeds", "superseded"), ("Oslo", "current")]


@pytest.mark.parametrize(("right", "left"), [("LEEDS", []), ("York", [("Leeds", "corrected")])])
def test_a_fact_goes_with_the_spelling_that_it_corrected(plain, right, left):
    [fact] = plain.remember("user", "lives_in", "Leeds", user_id="ada", at=day(0)).facts
    plain.correct(fact.id, right, user_id="ada")
    erase_fact(plain, right, "current")
    assert history(plain) == left


def test_used_to_goes_with_the_fact_that_it_ended(plain):
    say(plain, "I play squash.", "I used to play squash.")
    erase_fact(plain, "squash", "retracted")
    assert (history(plain), texts(plain)) == ([], {})


def test_claims_keep_their_order_when_their_sentences_go(plain):
    say(plain, "I live in Porto in Rain. I live in Oslo in Rain. I live in Leeds.")
    before = history(plain)
    plain.erase(user_id="ada", matching="Rain")
    assert history(plain) == before
    assert [fact.sources for fact in plain.history(user_id="ada") if fact.sources] == [("0",)]


def test_finishing_an_interrupted_erasure_reads_nothing_again(tmp_path):
    with plain_memory(tmp_path / "m.db") as memory, Memory(tmp_path / "m.db", embedder="another") as failing:
        say(memory, "Wren lives in Oslo. She plays chess.")
        with pytest.raises(ExtractionError):
            failing.erase(user_id="ada", matching="Oslo")
        memory.reextract(user_id="ada")
        health = memory.check(user_id="ada")
        assert (history(memory), health.sound, health.pending) == ([("chess", "current")], True, 0)


def test_a_message_that_was_never_read_stays_pending(plain):
    plain.add("Rain fell. I play chess.", user_id="ada", extract=False)
    plain.erase(user_id="ada", matching="Rain")
    assert (history(plain), plain.check(user_id="ada").pending) == ([], 1)
    assert [fact.object for fact in plain.reextract(user_id="ada").facts] == ["chess"]


@pytest.mark.parametrize(
    ("words", "taken", "spared"),
    [
        ("art", ["Modern ART!", "My partner's art.", "Art's fine.", "我喜欢art课。"], ["My partner.", "Arts."]),
        ("44", ["Flat 44.", "我44岁。"], ["In 1944.", "Flat 44b."]),
        ("caf", [], ["A café."]),
        ("C++", ["I write C++.", "C++17"], ["ObjC++."]),
        ("苏州", ["我住在蘇州市。", "去苏州2天。"], ["我住在杭州。"]),
        ("T恤", ["买了T恤。"], ["买了LOFT恤。"]),
        ("서울", ["서울에 살아요."], []),
    ],
)
def test_whole_words_are_not_matched_inside_longer_ones(plain, words, taken, spared):
    say(plain, *taken, *spared)
    assert len(plain.erase(user_id="ada", matching=words, dry_run=True).messages) >= len(taken) + words.isascii()
    plain.erase(user_id="ada", matching=words, whole_words=True)
    assert list(texts(plain).values()) == spared


def test_whole_words_hold_for_facts_tags_and_notes_and_need_a_text(plain):
    plain.add("I play darts and I play art.", user_id="ada", tags=["party", "art-club"])
    plain.add("Hello.", user_id="ada", tags=["party", "art-club"])
    plain.set_block("human", "Starts early. Likes art.", user_id="ada")
    plain.erase(user_id="ada", matching="art", whole_words=True)
    assert (history(plain), plain.blocks(user_id="ada")) == ([("darts", "current")], {"human": "Starts early."})
    assert [message.tags for message in plain.messages(user_id="ada")] == [("party",)]
    with pytest.raises(InputError, match="only to matching"):
        plain.erase(user_id="ada", message_id="1", whole_words=True)


def test_a_document_loses_sentences_and_keeps_its_shape(tmp_path):
    text = "# Staff\n\nAda leads. Quillon helps.\n\nBo rows. Ask Quillon.\n\n# Rooms\n\nTwo.\n"
    with plain_memory(tmp_path / "m.db") as memory:
        staff, _ = memory.add_document("Handbook", text, user_id="ada").passages
        named = memory.add_document("On Quillon", "A review.", user_id="ada").passages
        erased = memory.erase(user_id="ada", matching="quillon")
        assert (erased.messages, erased.redacted) == (named, (staff,))
        assert [text[start:end] for start, end in erased.spans[staff]] == [" Quillon helps.", " Ask Quillon."]
        assert [d.text for d in memory.documents(user_id="ada")] == [without(text, erased.spans[staff])]
        assert memory.check(user_id="ada").sound
    assert b"quillon" not in (tmp_path / "m.db").read_bytes().lower()


@pytest.mark.parametrize("by", ["fact_id", "matching"])
@pytest.mark.parametrize(("first", "second"), list(permutations(range(4), 2))[::2])
def test_the_versions_of_a_linked_property_that_are_left_stay_in_one_slot(tmp_path, by, first, second):
    names, left = ["due day", "cutoff", "ship date", "launch"], ["1 May", "2 June", "3 July", "4 April"]
    with plain_memory() as memory:
        ids = [
            memory.remember("Atlas", "property", value, qualifier=name, user_id="ada", at=day(n)).facts[0].id
            for n, (name, value) in enumerate(zip(names, left, strict=True))
        ]
        for own, into in ((1, 0), (2, 0), (3, 2)):
            memory.merge_facts(ids[own], ids[into], user_id="ada")
        for number, value in [(first, left[first]), (second, left[second])]:
            memory.erase(user_id="ada", **{by: ids[number] if by == "fact_id" else names[number]})
            left.remove(value)
            assert history(memory) == [*((value, "superseded") for value in left[:-1]), (left[-1], "current")]
            memory.export(tmp_path / f"{number}.jsonl")
            assert names[number] not in (tmp_path / f"{number}.jsonl").read_text(encoding="utf-8")


def test_wordings_that_were_split_stay_apart(plain):
    ids = [
        plain.remember("Atlas", "property", value, qualifier=name, user_id="ada", at=day(n)).facts[0].id
        for n, (name, value) in enumerate([("cutoff", "May"), ("launch", "June"), ("launch", "July")])
    ]
    plain.merge_facts(ids[1], ids[0], user_id="ada")
    plain.split_fact(ids[1], user_id="ada")
    plain.erase(user_id="ada", fact_id=ids[2])
    assert history(plain) == [("May", "current"), ("June", "current")]


def test_the_work_of_erasing_a_fact_follows_its_restatements():
    def work(times):
        with plain_memory() as memory:
            turns = [{"content": "I play chess."}, {"role": "assistant", "content": "Ah, chess."}] * times
            [fact] = memory.add(turns, user_id="ada").facts
            return calls_made(memory.erase, user_id="ada", fact_id=fact.id)

    assert work(200) < 4.5 * work(50)
