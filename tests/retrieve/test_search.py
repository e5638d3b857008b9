import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from kgmem import InputError, Memory

ADA = {"user_id": "ada"}


def say(memory, *texts, at="2024-03-01", session_id=None, **options):
    """Stores the messages without facts. Each has its own text as its id."""
    messages = [{"content": text} if isinstance(text, str) else text for text in texts]
    messages = [{"id": message["content"][:200], **message} for message in messages]
    memory.add(messages, at=at, session_id=session_id or messages[0]["id"], extract=False, **ADA, **options)


def small_talk(memory):
    for day, text in enumerate(
        [
            "The bus was late again this morning.",
            "I repotted the fern on the landing.",
            "Our printer jams on every third page.",
            "There is scaffolding all over the town hall.",
            "I should really sort out the cellar.",
            "The neighbours got a new doorbell.",
        ],
        1,
    ):
        say(memory, text, at=f"2024-02-{day:02}")


def texts(memory, query, **options):
    return [hit.text for hit in memory.search(query, **ADA, **options)]


def objects(memory, query, **options):
    return [hit.fact.object for hit in memory.search(query, kinds=["fact"], **ADA, **options)]


@pytest.fixture(params=["gnn", "rules"])
def memory(request):
    with Memory(":memory:", scorer=request.param) as opened:
        yield opened


def test_an_empty_memory_finds_nothing_and_stays_empty(memory):
    assert memory.search("anything", **ADA) == []
    assert memory.users() == []


def test_finds_by_meaning_and_by_an_exact_number(memory):
    small_talk(memory)
    say(memory, "My tooth has been throbbing since the weekend.")
    say(memory, "Ilse has locker 4417.")
    say(memory, "Oskar has locker 4471.")
    assert texts(memory, "dental pain", k=1) == ["My tooth has been throbbing since the weekend."]
    assert texts(memory, "Who has locker 4417?", k=1) == ["Ilse has locker 4417."]


def test_an_answer_is_found_through_its_question(memory):
    small_talk(memory)
    say(memory, {"role": "assistant", "content": "Which shoe size do you take?"}, "Forty-two, usually.")
    hits = memory.search("shoe size", k=2, **ADA)
    answer = next(hit for hit in hits if hit.text == "Forty-two, usually.")
    assert answer.path[-1] == "answered by episode Forty-two, usually."
    assert answer.signals["relevance"] >= 0.5


def test_a_long_pause_parts_the_turns_of_one_session(memory):
    small_talk(memory)
    say(memory, {"role": "assistant", "content": "Which shoe size do you take?"}, session_id="one")
    say(memory, "The kettle has finally died.", at="2024-05-01", session_id="one")
    later = next(hit for hit in memory.search("shoe size", **ADA) if "kettle" in hit.text)
    assert "answered by" not in later.path[-1]
    assert later.signals["relevance"] < 0.5


@pytest.mark.parametrize(("name", "wanted"), [("Odile", "oboe"), ("Bram", "banjo")])
def test_a_named_speaker_comes_first(memory, name, wanted):
    small_talk(memory)
    say(memory, {"name": "Odile", "content": "Bram, I have taken up the oboe."})
    say(memory, {"name": "Bram", "content": "Odile, I have taken up the banjo."})
    assert wanted in texts(memory, f"Which instrument has {name} taken up?")[0]


@pytest.mark.parametrize("as_of", ["2024-07-01", "2027-07-01"])
@pytest.mark.parametrize(("month", "wanted"), [("April", "picnic"), ("June", "ski")])
def test_a_month_without_a_year_counts_however_late_it_is_asked(memory, month, wanted, as_of):
    small_talk(memory)
    say(memory, "We planned a picnic by the river.", at="2024-04-03")
    say(memory, "We planned a ski trip.", at="2024-06-03")
    assert wanted in texts(memory, f"What did we plan in {month}?", as_of=as_of)[0]


def test_a_date_matches_the_day_that_a_message_speaks_of(memory):
    small_talk(memory)
    say(memory, "I saw a play three weeks ago.", at="2024-05-29")
    say(memory, "I saw a circus.", at="2024-05-29")
    assert "play" in texts(memory, "What did I see on 8 May 2024?")[0]


def test_later_messages_are_hidden_and_move_nothing(memory):
    small_talk(memory)
    say(memory, "The cellar smells of damp.", session_id="one")
    before = memory.search("cellar", as_of="2024-03-01T01:00", **ADA)
    say(
        memory,
        "The cellar flooded, the whole cellar!",
        {"name": "Bram", "content": "A cellar?"},
        at="2024-03-01T02:00",
        session_id="one",
    )
    assert memory.search("cellar", as_of="2024-03-01T01:00", **ADA) == before
    assert "flooded" in " ".join(texts(memory, "cellar", k=4))
    assert memory.search("cellar", as_of="2020-01-01", **ADA) == []


def test_the_end_of_a_long_message_is_found_by_meaning(memory):
    small_talk(memory)
    say(
        memory,
        "The committee reviewed the quarterly figures in detail. " * 60
        + "\nMy tooth has been throbbing for days and I must see someone about it. " * 8,
    )
    assert "throbbing" in texts(memory, "dental pain")[0]


@pytest.mark.parametrize(("query", "wanted"), [("苏州", "林小舟住在苏州。"), ("猫", "我家的猫把花瓶打碎了。")])
def test_chinese_words_and_single_characters(memory, query, wanted):
    for text in ("林小舟住在苏州。", "我家的猫把花瓶打碎了。", "今天的会议拖到很晚。", "楼下新开了一家面馆。"):
        say(memory, text)
    hit = memory.search(query, **ADA)[0]
    assert (hit.text, hit.signals["keywords"]) == (wanted, 1.0)


@pytest.mark.parametrize(
    "query",
    ["C++ AND (R&D/ops", "?!", "the", "\0\ud800", "🙂", "on 31 February 9999", "word " * 30_000],
    ids=lambda q: ascii(q[:12]),
)
def test_any_text_is_a_query(memory, query):
    say(memory, "I write C++ for the R&D team.")
    assert texts(memory, query) == ["I write C++ for the R&D team."]


def test_filters(memory):
    say(memory, "The blue boat leaks.", at="2024-01-10T15:00", tags=["home"], session_id="winter")
    say(memory, "The red boat is sold.", at="2024-06-10T15:00", tags=["work", "money"], session_id="summer")
    assert texts(memory, "boat", tags=["home"]) == ["The blue boat leaks."]
    assert len(texts(memory, "boat", tags=["home", "money"])) == 2
    assert texts(memory, "boat", session_id="summer") == ["The red boat is sold."]
    assert texts(memory, "boat", since="2024-06-10") == ["The red boat is sold."]
    assert texts(memory, "boat", until="2024-01-10") == ["The blue boat leaks."]
    assert texts(memory, "boat", tags=["home"], session_id="summer") == []


def test_a_fact_passes_the_filters_of_its_message(memory):
    memory.add("I live in Leeds.", tags=["home"], **ADA)
    memory.add("I work at Brenmark.", tags=["work"], **ADA)
    assert objects(memory, "about me", tags=["home"]) == ["Leeds"]


def test_k_beyond_the_usual_candidates(memory):
    say(memory, *(f"Note {number}." for number in range(90)))
    assert len(set(texts(memory, "note", k=85))) == 85


def test_ended_facts_are_for_questions_about_the_past(memory):
    memory.remember("user", "lives_in", "Leeds", at="2020-01-01", **ADA)
    memory.remember("user", "lives_in", "Porto", at="2024-01-01", **ADA)
    assert objects(memory, "Where do I live?") == ["Porto"]
    assert objects(memory, "Where do I live?", as_of="2022-01-01") == ["Leeds"]
    former = memory.search("Where did I live before?", **ADA)[0]
    assert (former.text, former.fact.status) == ("user lives in Leeds (until 2024-01-01)", "ended")
    assert objects(memory, "Where did I live in 2021?")[0] == "Leeds"


def test_an_expired_plan_is_found_by_a_direct_question(memory):
    small_talk(memory)
    memory.remember("user", "plans", "go to Paris", at="2021-05-01", due="2021-05-08", **ADA)
    assert objects(memory, "What are my plans?") == []
    assert memory.search("Have I been to Paris?", **ADA)[0].fact.object == "go to Paris"


def test_a_future_fact_is_for_questions_about_it(memory):
    memory.remember("user", "works_at", "Brenmark", at="2020-01-01", **ADA)
    memory.remember("user", "works_at", "Acme", at=datetime.now(UTC) + timedelta(days=9), **ADA)
    assert objects(memory, "Where do I work?") == ["Brenmark"]
    assert objects(memory, "When do I start at Acme?")[0] == "Acme"


def test_what_never_held_is_not_returned(memory):
    memory.add("I live in Leeds.", at="2024-01-01T10:00", **ADA)
    memory.add("Sorry, I meant that I live in York.", at="2024-01-01T10:01", **ADA)
    memory.remember("user", "lives_in", "Porto", confidence=0.4, at="2024-02-01", **ADA)
    assert objects(memory, "Where did I live before, and where will I live? Leeds? Porto?") == ["York"]


@pytest.mark.parametrize("query", ["Where does my sister's husband work?", "我姐姐的老公在哪里上班？"])
def test_two_hops(memory, query):
    memory.remember("user", "sibling", "Wren", qualifier="sister", **ADA)
    memory.remember("Wren", "spouse", "Tom", qualifier="husband", **ADA)
    for who, where in {"Tom": "Brenmark", "Wren": "the zoo", "user": "Acme", "Ivo": "the docks"}.items():
        memory.remember(who, "works_at", where, **ADA)
    hit = memory.search(query, **ADA)[0]
    assert hit.fact.object == "Brenmark"
    assert hit.path[:4] == ("query", "entity user", "sister: Wren", "husband: Tom")


def test_a_list_is_found_by_its_predicate(memory):
    tasks = ["renew passport", "call the plumber", "return library books"]
    for task in tasks:
        memory.remember("user", "todo", task, **ADA)
    for number in range(40):
        memory.remember("user", "owns", f"a left-handed list holder {number}", **ADA)
    assert set(objects(memory, "What's left on my list?", k=3)) == set(tasks)


def test_a_bare_taste_is_found_by_the_talk_around_it(memory):
    tastes = {
        "Which actors do you look for in a movie?": "Ida Marlowe",
        "Which singers are on your playlist?": "Nina Okoro",
    }
    for number, (question, name) in enumerate(tastes.items()):
        memory.add([{"role": "assistant", "content": question}, f"I love {name}."], session_id=number, **ADA)
    assert objects(memory, "Suggest a film")[0] == "Ida Marlowe"
    assert objects(memory, "Recommend some music")[0] == "Nina Okoro"


def test_relevance_is_absolute(memory):
    small_talk(memory)
    say(memory, "4417")
    say(memory, "ok")
    assert all(hit.signals["relevance"] < 0.5 for hit in memory.search("Explain quantum chromodynamics", **ADA))
    assert memory.search("What is wrong with the printer?", **ADA)[0].signals["relevance"] >= 0.5


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"query": " "}, "query"),
        ({"query": None}, "query"),
        ({"user_id": ""}, "user_id"),
        ({"k": 0}, "k must"),
        ({"k": True}, "k must"),
        ({"k": 2.5}, "k must"),
        ({"kinds": ["facts"]}, "kinds"),
        ({"kinds": []}, "kinds"),
        ({"as_of": "soon"}, "as_of"),
        ({"tags": [3]}, "tags"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "before since"),
    ],
)
def test_bad_input_is_named(options, named):
    with Memory(":memory:") as memory, pytest.raises(InputError, match=named):
        memory.search(**{"query": "boat", **ADA, **options})


def test_a_reranker_adds_its_opinion():
    with Memory(":memory:", reranker="cross-encoder/ms-marco-MiniLM-L6-v2") as memory:
        small_talk(memory)
        hits = memory.search("What is wrong with the printer?", k=3, **ADA)
    assert len(hits) == 3
    assert "printer" in hits[0].text
    assert hits[0].signals["reranker"] > hits[1].signals["reranker"]


def test_another_process_ranks_alike_and_loads_no_heavy_library(tmp_path):
    with Memory(tmp_path / "memory.db") as memory:
        small_talk(memory)
        here = [(hit.id, hit.score) for hit in memory.search("house repairs", **ADA)]
    program = (
        "import sys, kgmem; hits = kgmem.Memory(sys.argv[1]).search('house repairs', user_id='ada');"
        "print([(hit.id, hit.score) for hit in hits], {'torch', 'spacy'} & set(sys.modules))"
    )
    there = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "memory.db"], capture_output=True, text=True, check=True
    )
    assert there.stdout.strip() == f"{here} set()"
