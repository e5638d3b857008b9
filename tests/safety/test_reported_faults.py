"""Faults that users of other memory systems report. Replies of LLMs are tested with their extractor."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from kgmem import Memory, ModelError
from kgmem.engine.embedders import MULTILINGUAL


def held(memory, user="ada", **filters):
    return {(f.subject, f.predicate, f.object) for f in memory.facts(user_id=user, **filters)}


def found(memory, query, user="ada", **options):
    return [hit.text for hit in memory.search(query, user_id=user, kinds=["episode"], **options)]


def test_a_second_fact_about_a_company_does_not_end_the_first(memory):
    memory.add(["Odile works at Brenmark.", "Odile runs Brenmark's book club."], user_id="ada")
    assert ("Odile", "works_at", "Brenmark") in held(memory)
    assert any("book club" in value for _, _, value in held(memory, subject="Odile"))


@pytest.mark.parametrize("order", [1, -1])
def test_stopping_ends_a_habit_in_either_order_of_arrival(memory, order):
    for at, text in [("2024-01-10", "I play squash"), ("2024-06-10", "I stopped playing squash")][::order]:
        memory.add(text, user_id="ada", at=at)
    assert (held(memory, as_of="2024-03-01"), held(memory)) == ({("user", "plays", "squash")}, set())


def test_a_new_favourite_makes_the_old_one_history(memory):
    memory.add("My favourite band is Velmora", user_id="ada", at="2024-01-01")
    memory.add("My favourite band is now Tinwick", user_id="ada", at="2024-05-01")
    versions = memory.history(user_id="ada", predicate="favorite")
    assert [(fact.object, fact.status) for fact in versions] == [("Velmora", "ended"), ("Tinwick", "current")]


@pytest.mark.parametrize(
    ("text", "at", "predicate", "start"),
    [
        ("I adopted a cat yesterday", "2023-03-10T12:00", "has_pet", date(2023, 3, 9)),
        ("I moved to Lyon yesterday", "2024-06-02T00:30+08:00", "lives_in", date(2024, 6, 1)),
    ],
)
def test_yesterday_is_the_speakers(any_memory, text, at, predicate, start):
    any_memory.add(text, user_id="ada", at=at)
    assert [fact.valid_from.date() for fact in any_memory.facts(user_id="ada", predicate=predicate)] == [start]


def test_a_month_in_a_query_is_a_date_and_a_locker_number_is_not(memory):
    for month, trip in enumerate(["ski", "canoe", "bike", "hiking"], 2):
        memory.add(f"We planned a {trip} trip.", user_id="ada", at=f"2024-0{month}-10", session_id=trip)
    memory.add(["Teo has locker 4417.", "Bex has locker 2024."], user_id="ada", at="2024-01-05")
    assert found(memory, "What did we plan in April?", as_of="2024-06-01")[0] == "We planned a bike trip."
    assert found(memory, "Who has locker 4417?")[0] == "Teo has locker 4417."


def test_names_that_are_alike_stay_apart(memory):
    memory.add("Teo rents Unit 214. Bex rents Unit 215. Roman visited Oman.", user_id="ada")
    entities = {name for _, name in memory.to_networkx(user_id="ada").nodes(data="name")}
    assert {"Teo", "Bex", "Unit 214", "Unit 215", "Roman", "Oman"} <= entities


def test_a_name_in_four_sessions_is_one_entity(memory):
    for n, text in enumerate(["I work at KVTR.", "Odile works at KVTR.", "Teo works at kvtr.", "Bex visited KVTR."]):
        memory.add(text, user_id="ada", session_id=str(n))
    graph = memory.to_networkx(user_id="ada")
    [station] = [node for node, name in graph.nodes(data="name") if name.lower() == "kvtr"]
    assert graph.in_degree(station) == 4


def test_the_assistants_echoes_add_no_confidence(memory):
    [fact] = memory.add("I keep bees", user_id="ada").facts
    memory.add(
        [{"role": "assistant", "content": f"{n}: you keep bees. I keep bees."} for n in range(20)], user_id="ada"
    )
    assert memory.facts(user_id="ada") == [fact]


def test_what_others_are_and_like_is_not_said_of_the_user(memory):
    memory.add(["My sister Wren is a vet", {"role": "assistant", "content": "I love jazz"}], user_id="ada")
    assert held(memory) == {("user", "sibling", "Wren"), ("Wren", "occupation", "vet")}


def test_two_users_who_write_at_once_see_only_their_own(any_memory):
    def chat(user, city):
        for n in range(5):
            any_memory.add(f"I live in {city}. Note {n}.", user_id=user)
        return held(any_memory, user), found(any_memory, "where do I live", user)

    with ThreadPoolExecutor(2) as pool:
        for city, (facts, texts) in zip(("Leeds", "Porto"), pool.map(chat, "ab", ("Leeds", "Porto")), strict=True):
            assert facts == {("user", "lives_in", city)}
            assert [city in text for text in texts] == [True] * 5


def test_eight_threads_that_say_one_thing_make_one_fact(any_memory):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: any_memory.add("I own a kayak", user_id="ada"), range(8)))
    [fact] = any_memory.history(user_id="ada")
    assert len(fact.sources) == 8
    assert sorted(message.position for message in any_memory.messages(user_id="ada")) == list(range(8))


def test_an_erased_message_is_in_no_summary(tmp_path):
    with Memory(tmp_path / "m.db") as memory:
        first, _ = memory.add(["Nuno takes Zorvalin", "Nuno rows"], user_id="ada").episodes
        memory.consolidate(user_id="ada")
        memory.erase(user_id="ada", message_id=first)
    with Memory(tmp_path / "m.db") as memory:
        assert "Zorvalin" not in str(memory.search("Nuno Zorvalin", user_id="ada"))
        assert found(memory, "Nuno") == ["Nuno rows"]
    assert b"zorvalin" not in (tmp_path / "m.db").read_bytes().lower()


def test_a_history_that_is_sent_again_does_not_bring_back_what_was_erased(any_memory):
    history = ["I live in Leeds.", {"role": "assistant", "content": "Noted."}, "I play chess."]
    any_memory.erase(user_id="ada", message_id=any_memory.add(history, user_id="ada").episodes[0])
    any_memory.add([*history, "Bye."], user_id="ada")
    assert [message.text for message in any_memory.messages(user_id="ada")] == ["Noted.", "I play chess.", "Bye."]


def test_a_first_hi_does_not_spoil_weeks_of_chinese(memory):
    memory.add("hi", user_id="late", at="2024-01-01")
    for user in ("late", "early"):
        for day, text in enumerate(["我周末去爬山了。", "小狗把沙发咬坏了。", "晚饭吃了面条。", "下周要交报告。"], 10):
            memory.add(text, user_id=user, at=f"2024-01-{day}", session_id=str(day))
    assert (
        found(memory, "宠物弄坏家具", "late", k=1)
        == found(memory, "宠物弄坏家具", "early", k=1)
        == ["小狗把沙发咬坏了。"]
    )


def test_erasing_one_user_leaves_another_with_the_same_words_whole(any_memory):
    for user in ("ada", "bo"):
        any_memory.add("I live in Leeds.", user_id=user, at="2024-01-01")
    any_memory.erase_user("ada")
    assert (held(any_memory), held(any_memory, "bo")) == (set(), {("user", "lives_in", "Leeds")})
    assert found(any_memory, "Leeds", "bo") == ["I live in Leeds."]


def test_punctuation_in_predicates_ids_and_queries_is_just_text(any_memory):
    triples = {("Odile", "co-founded", "C++ R&D'); DROP"), ("桌子", "由...制成", "木头")}
    for triple in triples:
        any_memory.remember(*triple, user_id="team-7f")
    assert held(any_memory, "team-7f") == triples
    assert any_memory.search("C++ AND (R&D/ops", user_id="team-7f")[0].fact.predicate == "co-founded"


def test_a_chinese_place_is_found_in_chinese(memory):
    memory.add(["林小舟住在苏州。", "今天下雨了。"], user_id="ada")
    assert found(memory, "苏州")[0] == "林小舟住在苏州。"
    assert ("林小舟", "lives_in", "苏州") in held(memory)


def test_parts_and_tool_calls_give_the_texts_facts(memory):
    parts = [{"type": "text", "text": "I live in Leeds."}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    call = {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function"}]}
    memory.add([{"role": "user", "content": parts}, call], user_id="ada")
    assert held(memory) == {("user", "lives_in", "Leeds")}


def test_another_embedder_is_an_error_that_names_the_command(tmp_path):
    with Memory(tmp_path / "m.db") as memory:
        memory.add("I live in Leeds.", user_id="ada")
    with Memory(tmp_path / "m.db", embedder=MULTILINGUAL) as memory, pytest.raises(ModelError, match="kgmem reembed"):
        memory.search("Leeds", user_id="ada")
