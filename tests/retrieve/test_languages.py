"""Queries in other scripts and languages, and the dates that they name."""

import pytest

from kgmem.engine.embedders import ENGLISH, MULTILINGUAL, Embedding

ADA = {"user_id": "ada"}


def first(memory, query, **options):
    return memory.search(query, **ADA, **options)[0]


def test_traditional_script_asks_as_simplified_does(memory):
    memory.remember("user", "lives_in", "台中", at="2020-01-01", **ADA)
    memory.remember("user", "lives_in", "高雄", at="2023-01-01", **ADA)
    for query in ("我从前住哪里", "我從前住哪裡"):
        assert first(memory, query).fact.object == "台中"
        assert "已不成立] 用户住在台中" in memory.context(query, **ADA).text


@pytest.mark.parametrize(
    ("query", "day"),
    [
        ("国庆我们吃了什么", "2024-10-03"),
        ("上週我們吃了什麼", "2024-11-20"),
        ("What did we eat in Sept?", "2024-09-12"),
        ("What did we eat for Halloween?", "2024-10-31"),
        ("Halloween dinner", "2024-10-31"),
    ],
)
def test_the_date_that_a_query_names_counts(memory, query, day):
    said = "We had dumplings for dinner." if query.isascii() else "我们晚饭吃了饺子。"
    for at in ("2024-07-04", "2024-09-12", "2024-10-03", "2024-10-31", "2024-11-20", "2024-11-27"):
        memory.add({"id": at, "content": said}, at=f"{at}T19:00", session_id=at, extract=False, **ADA)
    assert first(memory, query, as_of="2024-11-28").id == day
    assert day in [hit.id for hit in memory.context(query, as_of="2024-11-28", max_tokens=60, **ADA).hits]


@pytest.mark.parametrize(
    ("query", "wanted", "others"),
    [
        (
            "ledger entries",
            "reconcileLedgerEntries throws on Mondays",
            ["the accounts page is slow", "fix the bank feed"],
        ),
        ("부산", "다음 달에 부산으로 이사해요", ["서울은 너무 복잡해요", "대구에서 친구를 만났어요"]),
        ("กุ้ง", "ฉันแพ้กุ้งมาตั้งแต่เด็ก", ["วันนี้ฉันกินปลาทอด", "พรุ่งนี้จะไปตลาด"]),
        ("ラーメン", "昨日もラーメンをたべた", ["うどんはあまりすきじゃない", "あしたはカレーにする"]),
        ("allergie", "le pire c'est l'allergie au pollen", ["je tousse depuis lundi", "il me faut du pain"]),
        ("医生", "王醫生說要多休息", ["今天的會議拖到很晚", "護士很親切"]),
    ],
)
def test_a_word_is_found_inside_a_longer_one(memory, query, wanted, others):
    for text in (wanted, *others):
        memory.add(text, session_id=text, extract=False, **ADA)
    hit = first(memory, query)
    assert (hit.text, hit.signals["keywords"]) == (wanted, 1.0)


@pytest.mark.parametrize(
    ("texts", "embedder"),
    [
        (["Me mudé a Valencia el mes pasado con mi hermana", "vale"], MULTILINGUAL),
        (["Ik woon sinds kort met mijn zus bij Utrecht"], MULTILINGUAL),
        (["Я переехала в Казань"], MULTILINGUAL),
        (["부산으로 이사했어요"], MULTILINGUAL),
        (["tests are jest", "ok", "const total = rows.reduce((a, b) => a + b.cents, 0);"], ENGLISH),
        (["How do I say this to my landlord?", "It is for the flat in Porto", "Quero pagar a renda amanhã"], ENGLISH),
    ],
)
def test_a_user_who_mostly_writes_another_language_gets_the_multilingual_embedder(memory, texts, embedder):
    memory.add(texts, extract=False, **ADA)
    assert memory.check(**ADA).embedder == embedder


def test_one_foreign_message_does_not_switch_a_memory_whose_languages_were_never_counted():
    assert Embedding(name=ENGLISH, messages=50).after(["Me mudé a Valencia el mes pasado"]).suited == ENGLISH
