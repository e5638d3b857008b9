"""Whether a context holds what a request needs, and nothing stale unmarked, in a memory that is mostly other things."""

from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.conversations import data_lines
from kgmem.prompt.tokens import estimate_tokens
from tests.lifecycle.dialogue import USER, context, say

NOW = "2024-12-01"


def bury(memory):
    """Adds far more than a context has room for."""
    lines = [line for line in data_lines("trivia.txt")[:60] + data_lines("impersonal.txt")[:60] if line.isascii()]
    start = datetime(2024, 1, 2, tzinfo=UTC)
    messages = [{"content": line, "timestamp": start + timedelta(days=2.5 * n)} for n, line in enumerate(lines)]
    memory.add(messages, user_id=USER, extract=False)


@pytest.fixture
def busy(memory):
    bury(memory)
    return memory


def exchange(memory, at, asked, answered):
    turns = [{"content": asked}, {"role": "assistant", "content": answered}]
    memory.add(turns, user_id=USER, at=at, session_id=at, extract=False)


def label_of(word, text):
    (line,) = (line for line in text.splitlines() if word in line.partition("] ")[2])
    return line.partition("] ")[0]


@pytest.mark.parametrize("extract", [True, False])
def test_a_reaction_comes_back_seven_months_on(any_memory, extract):
    bury(any_memory)
    said = "had a horrible reaction to amoxicillin, full body rash"
    any_memory.add(said, user_id=USER, at="2024-05-01", session_id="ill", extract=extract)
    assert "full body rash" in context(any_memory, "can I take amoxicillin?", NOW, max_tokens=200)


def test_an_old_value_brings_the_later_message_on_its_subject(busy):
    exchange(busy, "2024-02-01", "tests are jest", "Understood.")
    exchange(busy, "2024-06-01", "we ripped out jest, everything's on vitest now", "Noted.")
    assert "vitest" in context(busy, "write a unit test", NOW)
    for budget in range(30, 120, 10):
        text = context(busy, "are the tests jest?", NOW, max_tokens=budget)
        assert "vitest" in text or "tests are jest" not in text
    assert "vitest" not in context(busy, "write a unit test", "2024-05-01")


def test_a_line_of_the_core_brings_a_change_that_made_no_fact(busy):
    say(busy, ("2024-02-01", "I live in Leeds."))
    moved = "Left Leeds for good, got the keys to the flat in Porto on Thursday"
    busy.add(moved, user_id=USER, at="2024-08-01", session_id="move", extract=False)
    text = context(busy, "Explain quicksort", NOW)
    assert "user lives in Leeds" in text
    assert moved in text


def test_a_fix_comes_with_its_question(busy):
    error, fix = "build dies with ERR_OSSL_EVP_UNSUPPORTED", "Set NODE_OPTIONS=--openssl-legacy-provider and rerun."
    exchange(busy, "2024-03-01", error, fix)
    for query in ("getting ERR_OSSL_EVP_UNSUPPORTED again", "what was that legacy provider flag for?"):
        lines = context(busy, query, NOW, max_tokens=200).splitlines()
        at = lines.index(f"- [2024-03-01] user said: {error}")
        assert lines[at + 1] == f"- [2024-03-01] assistant said: {fix}"


def test_a_short_answer_comes_with_its_question(busy):
    turns = [{"role": "assistant", "content": "Which shoe size do you take?"}, "Forty-two, usually."]
    busy.add(turns, user_id=USER, at="2024-03-01", session_id="shoes", extract=False)
    text = context(busy, "What is my shoe size?", NOW, max_tokens=200)
    assert "Which shoe size" in text
    assert "Forty-two" in text


@pytest.mark.parametrize("joint", [". ", ", and "])
def test_only_what_ended_is_marked_outdated(memory, joint):
    said = f"My son Theo is allergic to sesame and swells up{joint}I'm married to Marta."
    say(memory, ("2024-01-01", said))
    memory.retract("user", "spouse", "Marta", user_id=USER, at="2024-06-01")
    found = memory.context("Does Theo swell up, and does Marta know?", user_id=USER, as_of=NOW)
    assert "outdated" in label_of("married to Marta", found.text)
    assert label_of("swells up", found.text) == "- [2024-01-01"
    assert len({hit.id for hit in found.hits}) == len(found.hits)


def test_long_messages_share_the_budget_by_passage(memory):
    padding = "The rest of the stand-up went over the usual ground, and nobody had much to add to it. " * 25
    owners = {"billing": "Priya", "search": "Marek", "exports": "Ines", "login": "Tobias"}
    for day, (service, owner) in enumerate(owners.items(), 1):
        said = f"{padding}{owner} is on call for {service} from now on. {padding}"
        memory.add(said, user_id=USER, at=f"2024-03-0{day}", extract=False)
    text = context(memory, "Who is on call for what?", NOW, max_tokens=250)
    assert "…" in text
    assert [owner for service, owner in owners.items() if f"{owner} is on call for {service}" not in text] == []


@pytest.mark.parametrize("greeting", ["hello", "Hi, how are you today?", "thanks!", "早上好！"])
def test_a_greeting_brings_only_the_core(busy, greeting):
    say(busy, ("2024-02-01", "I'm allergic to sesame."))
    assert context(busy, greeting, NOW).splitlines()[1:-1] == ["- [2024-02-01] user is allergic to sesame"]


def test_a_general_question_leaves_most_of_the_budget(busy):
    assert estimate_tokens(context(busy, "What is the boiling point of ethanol?", NOW)) < 400


def test_faded_trivia_gives_way_to_fresh_but_is_found(memory):
    days = [f"{year}-11-{day}" for day in range(10, 22) for year in (2020, 2024)]
    said = [{"content": f"The lift was stuck on floor {n}.", "timestamp": at} for n, at in enumerate(days, 10)]
    old = set(memory.add(said, user_id=USER, extract=False).episodes[::2])

    def quoted(budget):
        hits = memory.context("Where was the lift stuck?", user_id=USER, as_of=NOW, max_tokens=budget).hits
        return len(old.intersection(hit.id for hit in hits))

    assert {hit.id for hit in memory.archive(user_id=USER, as_of=NOW)} == old
    assert quoted(800) == len(old)
    fading = sum(map(quoted, range(60, 400, 20)))
    assert memory.configure(user_id=USER, fading=False).fading is False
    assert fading < sum(map(quoted, range(60, 400, 20)))
    assert memory.archive(user_id=USER, as_of=NOW) == []


def test_a_message_that_seems_to_last_stays_warm_without_a_fact(memory):
    said = ["I can't do stairs at all since my hip operation.", "The bus was a bit late this morning."]
    _, bus = memory.add(said, user_id=USER, at="2023-06-01", extract=False).episodes
    assert [hit.id for hit in memory.archive(user_id=USER, as_of=NOW)] == [bus]


def test_a_long_block_and_a_long_pin_keep_their_place_in_a_full_context(busy):
    busy.set_block("persona", "Be kind and brief. " * 100, user_id=USER)
    (pinned,) = busy.add(
        "The gate code is 7741. " + "It sticks when wet. " * 200, user_id=USER, at="2024-01-01"
    ).episodes
    busy.pin(pinned, user_id=USER)
    text = context(busy, "What have I eaten lately, and how was the weather?", NOW)
    assert "persona note: Be kind and brief." in text
    assert "The gate code is 7741." in text
    assert len(text.splitlines()) > 8


def test_a_value_that_changes_back_ends_with_the_latest(memory):
    for minute, code in enumerate((4417, 9021, 4417)):
        said = {"id": str(minute), "content": f"My locker code is {code}."}
        memory.add(said, user_id=USER, at=f"2024-06-01T10:0{minute}", extract=False)
    assert context(memory, "What is my locker code?", NOW).splitlines()[-2].endswith("4417.")


def test_the_best_hit_is_quoted_whole_where_it_fits(memory):
    steps = " ".join(f"Step {n} of the strudel takes {n + 3} minutes of folding." for n in range(20))
    exchange(memory, "2024-03-01", "How do I make strudel?", steps)
    assert steps in context(memory, "What were the steps for the strudel?", NOW)


def test_a_mark_stays_off_another_sentence_with_the_same_name(memory):
    say(memory, ("2024-01-01", "I live in Leeds. The trams in Leeds never came."), ("2024-06-01", "I moved to Porto."))
    assert label_of("trams", context(memory, "What about the trams in Leeds?", NOW)) == "- [2024-01-01"
