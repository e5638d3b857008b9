import random
from dataclasses import replace

from benchmarks.training.simulator import simulate
from kgmem import Memory
from kgmem.retrieve.index import Index

ADA = {"user_id": "ada"}


def _index(memory):
    with memory._engine.working_set("ada") as working_set:
        return working_set.view(Index)


def test_a_caught_up_index_ranks_exactly_as_a_fresh_one(store_url):
    talk = simulate(1, "letters")
    messages = talk.messages[:60]
    random.Random(0).shuffle(messages)
    with Memory(store_url) as memory:
        memory.add(messages[:10], **ADA)
        postings = _index(memory).postings
        for start in range(10, 60, 10):
            memory.add(messages[start : start + 10], **ADA)
            memory.remember("user", "lives_in", f"Town {start}", at=f"2022-01-{start // 10:02}", **ADA)
            memory.search("catch up", **ADA)
        assert _index(memory).postings is postings
        queries = [*(question.text for question in talk.questions[:8]), "Where did I live before?"]
        caught_up = [memory.search(query, as_of=talk.questions[0].as_of, k=20, **ADA) for query in queries]
    with Memory(store_url) as memory:
        assert [memory.search(query, as_of=talk.questions[0].as_of, k=20, **ADA) for query in queries] == caught_up


def test_both_stores_rank_alike(neo4j_url, memory):
    talk = simulate(2, "assistant")
    talk = replace(talk, messages=talk.messages[:30])
    with Memory(neo4j_url) as other:
        found = []
        for store in (memory, other):
            talk.add_to(store)
            found.append([store.search(q.text, user_id=talk.user_id, as_of=q.as_of) for q in talk.questions[:5]])
    assert found[0] == found[1]
    assert all(len(hits) == 10 for hits in found[0])


def test_semantic_nodes_are_found_and_move_no_other_hit(memory):
    for day, amount in ((3, "4.50"), (4, "3.25"), (5, "4.00")):
        memory.add(f"I spent ${amount} on coffee.", at=f"2024-06-0{day}T09:00", session_id=day, **ADA)
    asked = {"query": "How much did I spend on coffee?", "as_of": "2024-06-06", **ADA}
    before = memory.search(**asked)
    memory.consolidate(as_of="2024-06-06", **ADA)
    assert memory.search(kinds=["episode", "fact"], **asked) == before
    assert any("11.75" in hit.text for hit in memory.search(kinds=["semantic"], **asked))
    memory.add("I spent $2.00 on coffee.", at="2024-06-05T15:00", **ADA)
    assert not any("11.75" in hit.text for hit in memory.search(kinds=["semantic"], **asked))


def test_search_follows_a_change_of_embedder(memory):
    memory.add("hi", extract=False, **ADA)
    assert memory.search("hi", **ADA)
    memory.add(["楼下新开了一家面馆。", "我的牙疼了好几天。"], extract=False, **ADA)
    assert memory.search("toothache", **ADA)[0].text == "我的牙疼了好几天。"


def test_users_are_apart(memory):
    memory.add("My boat leaks.", user_id="ada", extract=False)
    memory.add("My boat is new.", user_id="bo", extract=False)
    assert [hit.text for hit in memory.search("boat", user_id="bo")] == ["My boat is new."]
