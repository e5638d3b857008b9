"""What `never_store` bars reaches the store in nobody's words."""

import pytest

REPLY = {"role": "assistant", "content": "Noted. Diabetes needs care. Anything else?"}
SAID = "I live in Leeds. I have type 2 diabetes."


@pytest.fixture
def barring(any_memory):
    any_memory.configure(user_id="ada", never_store=["health"])
    return any_memory


def texts(memory):
    assert memory.check(user_id="ada").sound
    return [message.text for message in memory.messages(user_id="ada")]


@pytest.mark.parametrize("calls", [[[SAID, REPLY]], [[SAID], [SAID, REPLY]]], ids=["together", "resent"])
def test_the_echo_in_a_reply_is_cut(barring, calls):
    for messages in calls:
        barring.add(messages, user_id="ada")
    assert texts(barring) == ["I live in Leeds.", "Noted. Anything else?"]


def test_an_echo_in_chinese_is_cut(barring):
    barring.add(["我对青霉素过敏。", {"role": "assistant", "content": "好的。我会避开青霉素。"}], user_id="ada")
    assert texts(barring) == ["好的。"]


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_later_echo_is_cut_when_the_history_is_sent_again(barring, with_ids):
    history = []
    replies = ["Noted.", *(f"Reply {n}." for n in range(6)), "Given your asthma, walk. Take water."]
    for said, reply in zip(["I have asthma.", *(f"Question {n}?" for n in range(7))], replies, strict=True):
        history += [{"content": said}, {"role": "assistant", "content": reply}]
        barring.add([m | {"id": str(n)} for n, m in enumerate(history)] if with_ids else history, user_id="ada")
    assert texts(barring)[-2:] == ["Question 6?", "Take water."]


def test_a_reply_that_comes_alone_goes_whole_since_the_barred_words_are_not_known(barring):
    for message in (SAID, REPLY, "Thanks.", {"role": "assistant", "content": "Any time."}):
        barring.add(message, user_id="ada")
    assert texts(barring) == ["I live in Leeds.", "Thanks.", "Any time."]


def test_a_pending_message_loses_its_echoes_when_it_is_read(memory, tmp_path):
    memory.configure(user_id="ada", never_store=["health"])
    memory.add([SAID, REPLY], user_id="ada", extract=False)
    memory.reextract(user_id="ada")
    assert texts(memory) == ["I live in Leeds.", "Noted. Anything else?"]
    assert b"diabetes" not in (tmp_path / "memory.db").read_bytes().lower()


def test_the_speakers_own_repeat_is_cut(barring):
    barring.add("I have asthma. Asthma is a nuisance. It rained.", user_id="ada")
    assert texts(barring) == ["It rained."]


def test_a_retraction_is_kept_only_if_it_ends_an_earlier_fact(memory, tmp_path):
    memory.remember("user", "allergic_to", "sesame", user_id="ada")
    memory.configure(user_id="ada", never_store=["health"])
    memory.retract("user", "has_condition", "asthma", user_id="ada")
    memory.retract("user", "allergic_to", "sesame", user_id="ada")
    assert memory.facts(user_id="ada") == []
    assert b"asthma" not in (tmp_path / "memory.db").read_bytes()


def test_no_other_reading_of_a_barred_retraction_is_stored(memory, tmp_path):
    memory.configure(user_id="ada", never_store=["health"])
    memory.add("I quit Zoloft.", user_id="ada")
    assert b"zoloft" not in (tmp_path / "memory.db").read_bytes().lower()


def test_redefining_a_predicate_does_not_lift_the_bar(barring):
    barring.register_predicate("takes_medication", cardinality="single")
    assert barring.add("I take metformin.", user_id="ada").facts == ()
