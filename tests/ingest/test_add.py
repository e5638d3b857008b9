"""What `add` stores, skips and refuses."""

from datetime import UTC, date, datetime

import pytest

from kgmem import InputError, Memory, ModelError, limits
from kgmem.engine.embedders import ENGLISH, MULTILINGUAL


def texts(memory, user="ada"):
    return [message.text for message in memory.messages(user_id=user)]


def turns(*contents):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(contents)]


def test_add_reports_what_it_stored_and_what_that_ended(any_memory):
    any_memory.add("I live in Leeds.", user_id="ada", at="2023-01-05")
    added = any_memory.add({"content": "I live in Porto now.", "id": "m2"}, user_id="ada", at="2024-03-01")
    assert added.episodes == ("m2",)
    assert [(fact.object, fact.sources) for fact in added.facts] == [("Porto", ("m2",))]
    assert [(fact.object, fact.status) for fact in added.superseded] == [("Leeds", "ended")]
    assert [fact.object for fact in any_memory.facts(user_id="ada", as_of=date(2023, 6, 1))] == ["Leeds"]


def test_a_growing_history_is_stored_once(any_memory):
    history = turns("I keep bees.", "Nice!", "ok", "Anything else?", "ok")
    for size in (2, 4, 5, 5):
        added = any_memory.add(history[:size], user_id="ada")
    assert texts(any_memory) == [message["content"] for message in history]
    assert (added.episodes, added.skipped) == ((), 5)


def test_a_history_whose_start_was_trimmed_is_stored_once(memory):
    history = turns("one", "two", "three", "four", "five", "six")
    memory.add(history[:4], user_id="ada")
    memory.add(history[2:], user_id="ada")
    assert len(texts(memory)) == 6


def test_a_history_is_known_past_a_message_from_another_call(memory):
    history = turns("one", "two", "three", "four", "five", "six")
    memory.add(history[:4], user_id="ada")
    memory.add("aside", user_id="ada")
    for size in (5, 6):
        memory.add(history[:size], user_id="ada")
    assert texts(memory) == ["one", "two", "three", "four", "aside", "five", "six"]


@pytest.mark.parametrize("start", [(), ("Hello", "Hi."), ("Hello", "Hi.", "ok", "Well?")])
def test_a_history_with_regenerated_replies_has_each_turn_once(start, memory):
    memory.add("Another conversation.", user_id="ada", extract=False)
    rests = [["A"], ["B"], ["C"], ["C"], ["B", "ok", "D"], ["B", "ok", "E", "ok", "E"], ["B", "ok", "E", "ok", "F"]]
    for rest in rests:
        memory.add(turns(*start, "I keep bees.", *rest), user_id="ada", extract=False)
    assert texts(memory)[1:] == [*start, "I keep bees.", "A", "B", "C", "ok", "D", "E", "ok", "E", "F"]


def test_a_turn_with_another_reply_may_have_been_said_again(memory):
    for reply, at in (("Nice.", "2024-01-01T10:00"), ("Good.", "2024-01-01T10:01"), ("Again!", "2024-01-02T10:00")):
        memory.add(turns("I ran 5 km today.", reply), user_id="ada", at=at, extract=False)
    assert texts(memory) == ["I ran 5 km today.", "Nice.", "Good.", "I ran 5 km today.", "Again!"]
    for exchange in (("Ask away.", "Vegan?"), ("yes", "Any pets?"), ("yes", "Vegan?")):
        memory.add(turns(*exchange), user_id="bo", extract=False)
    assert texts(memory, "bo").count("yes") == 2


def test_a_regenerated_reply_does_not_bring_back_an_erased_turn(memory):
    added = memory.add(turns("I keep bees.", "Nice."), user_id="ada", at="2024-01-01", extract=False)
    memory.erase(user_id="ada", message_id=added.episodes[0])
    memory.add(turns("I keep bees.", "Good."), user_id="ada", extract=False)
    assert texts(memory) == ["Nice.", "Good."]


def test_a_message_after_a_system_prompt_is_not_alone(memory):
    for _ in range(2):
        memory.add([{"role": "system", "content": "Be kind."}, "hello"], user_id="ada")
    assert texts(memory) == ["hello"]


def test_a_lone_message_is_new_unless_its_time_or_id_is_known(memory):
    for _ in range(2):
        memory.add("ok", user_id="plain")
        memory.add("ok", user_id="timed", at="2024-01-01T10:00")
        memory.add({"content": "ok", "id": 7}, user_id="keyed")
    assert [len(texts(memory, user)) for user in ("plain", "timed", "keyed")] == [2, 1, 1]


def test_the_same_exchange_on_another_day_happened_again(memory):
    for at in ("2024-01-01", "2024-01-02"):
        memory.add(turns("I spent $4.50 on coffee.", "Noted."), user_id="ada", at=at)
    assert len(memory.facts(user_id="ada", predicate="spent")) == 2


def test_a_short_answer_is_read_with_a_question_from_another_call(memory):
    memory.add({"role": "assistant", "content": "Where do you live?"}, user_id="ada", session_id="s")
    memory.add("Porto", user_id="ada", session_id="s")
    assert [(fact.predicate, fact.object) for fact in memory.facts(user_id="ada")] == [("lives_in", "Porto")]


def test_system_prompts_and_tool_results_are_kept_only_on_request(memory):
    messages = [{"role": "system", "content": "I live in Oslo."}, {"role": "tool", "content": "42"}, "hello"]
    memory.add(messages, user_id="ada")
    memory.add(messages, user_id="bo", roles=["user", "system", "tool"])
    assert (texts(memory), len(texts(memory, "bo")), memory.facts(user_id="bo")) == (["hello"], 3, [])


def test_times_without_an_offset_are_in_the_users_zone(memory):
    memory.configure(user_id="ada", timezone="Asia/Shanghai")
    memory.add("hello", user_id="ada", at="2024-06-02T00:30")
    assert memory.messages(user_id="ada")[0].said_at == datetime(2024, 6, 1, 16, 30, tzinfo=UTC)


def test_odd_characters_are_stored_and_found(any_memory):
    any_memory.add("a\0b \ud83d I love 🦊 foxes", user_id="ada")
    any_memory.remember("us\0er", "li\udc00kes", "🦊", user_id="ada")
    assert texts(any_memory) == ["a\ufffdb \ufffd I love 🦊 foxes"]
    assert any_memory.search("foxes \0 \ud83d", user_id="ada", kinds=["episode"])[0].text == texts(any_memory)[0]


def test_the_end_of_a_long_message_is_found_by_meaning(memory):
    report = "The committee reviewed the quarterly budget and adjourned. " * 60 + "Our puppy chewed the sofa."
    memory.add([report, "The weather is mild.", "Trains were late.", "I had soup."], user_id="ada")
    assert memory.search("dog destroyed furniture", user_id="ada", kinds=["episode"])[0].text == report


def nested(depth):
    return "text" if depth == 0 else [nested(depth - 1)]


@pytest.mark.parametrize(
    ("bad", "options", "says"),
    [
        ("hello", {"user_id": ""}, "user_id must be a non-empty string"),
        ("hello", {"user_id": None}, "user_id must be a non-empty string"),
        ("hello", {"at": "last Tuesday"}, "not an ISO 8601 time"),
        ({"content": "secret", "timestamp": "13/13/2024"}, {}, r"messages\[1\].timestamp"),
        ({"content": "secret", "role": "Caroline"}, {}, "name belongs in 'name'"),
        ({"text": "secret"}, {}, "has no 'content'"),
        ({"content": 5}, {}, "string or a list of parts"),
        ({"content": nested(limits.CONTENT_DEPTH + 1)}, {}, "nested"),
        ({"content": "secret", "id": "first"}, {}, "already used"),
        pytest.param("secret" * limits.MESSAGE_CHARACTERS, {}, "over the limit", id="long"),
        (5, {}, "string or a dict"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(memory, bad, options, says):
    with pytest.raises(InputError, match=says) as raised:
        memory.add([{"content": "fine", "id": "first"}, bad], **{"user_id": "ada", **options})
    assert "secret" not in str(raised.value)
    assert memory.users() == []


def test_an_endless_batch_is_refused(memory):
    with pytest.raises(InputError, match="smaller batches"):
        memory.add(iter(lambda: "hello", None), user_id="ada")


def test_each_user_gets_the_embedder_of_their_script(memory):
    memory.add("hi", user_id="ada")
    memory.add("hi", user_id="lin")
    memory.add(["我周末去爬山了。", "晚饭吃了面条。"], user_id="lin")
    assert [memory.check(user_id=user).embedder for user in ("ada", "lin")] == [ENGLISH, MULTILINGUAL]
    assert memory.check(user_id="lin").sound


def test_reembedding_changes_the_embedder_for_good(store_url):
    with Memory(store_url) as memory:
        memory.add(["My puppy chewed the sofa.", "Trains were late."], user_id="ada")
        memory.search("dog", user_id="ada")
        with Memory(store_url, embedder=MULTILINGUAL) as other:
            with pytest.raises(ModelError, match="kgmem reembed"):
                other.add("hello", user_id="ada")
            other.reembed(MULTILINGUAL, user_id="ada")
        memory.add("hello", user_id="ada")
        assert memory.check(user_id="ada").embedder == MULTILINGUAL
        assert "puppy" in memory.search("小狗", user_id="ada", kinds=["episode"])[0].text


def test_the_retry_of_a_growing_history_with_a_time_duplicates_nothing(memory):
    history = turns("I like tea.", "Noted.", "I like jazz.")
    for size in (2, 3, 3):
        memory.add(history[:size], user_id="ada", at=f"2024-01-01T10:0{size}")
    assert texts(memory) == ["I like tea.", "Noted.", "I like jazz."]


def test_items_with_a_type_and_no_role_are_not_taken_for_the_user(memory):
    history = [
        {"type": "HumanMessageChunk", "content": "I live in Leeds."},
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "1", "name": "memory_search", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": "I live in Rome."},
        {"type": "AIMessageChunk", "content": "I live in Paris."},
    ]
    added = memory.add(history, user_id="ada")
    assert ([fact.object for fact in added.facts], added.skipped) == (["Leeds"], 3)
    assert [message.role for message in memory.messages(user_id="ada")] == ["user", "assistant"]
