"""Queries in other scripts and languages, and the dates that they name."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kgmem
from kgmem.catalogue import Catalogue
from kgmem.engine.embedders import ENGLISH, MULTILINGUAL, EmbedderState
from kgmem.lang import DEFAULT, language_of, languages
from kgmem.resources import shipped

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
    assert EmbedderState(name=ENGLISH, messages=50).after(["Me mudé a Valencia el mes pasado"]).suited == ENGLISH


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("I live in Leeds", "english"),
        ("Vivo en Sevilla", "english"),
        ("我住在苏州", "chinese"),
        ("我quit了Lumora", "chinese"),
        ("这家店叫鲜の味，我常去那里吃饭", "chinese"),
        ("私は東京在住の会社員です", "japanese"),
        ("ねこがすき", "japanese"),
    ],
)
def test_one_language_at_most_recognises_a_text(text, name):
    assert language_of(text).name == name
    assert sum(language.recognises(text) for language in languages()) <= 1


def test_japanese_is_not_labelled_in_chinese(memory):
    memory.add("先月から札幌の会社で働いています。", user_id="ada", at="2024-03-01")
    assert "user said: 先月" in memory.context("どこの会社で働いている？", user_id="ada", as_of="2024-04-01").text


@pytest.mark.parametrize("language", languages(), ids=lambda language: language.name)
def test_a_language_uses_only_the_names_that_the_default_defines(language):
    for file in ("cues", "queries", "wording"):
        for table, rows in language.data(file).items():
            if isinstance(rows, dict) and table != "qualifiers":
                assert rows.keys() <= DEFAULT.data(file)[table].keys()
    assert language.data("topics").keys() <= DEFAULT.data("topics").keys()
    assert language.relatives("words").keys() <= {predicate.name for predicate in Catalogue()}


def test_a_new_language_needs_only_its_own_folder(tmp_path):
    package = tmp_path / "kgmem"
    shutil.copytree(Path(kgmem.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(shipped("extractors"), package / "extractors", dirs_exist_ok=True)
    (folder := package / "lang" / "greek").mkdir()
    (folder / "wording.toml").write_text('[verbs]\nlives_in = "μένει"', encoding="utf-8")
    (folder / "queries.toml").write_text('[asks]\nhome = "μένω"', encoding="utf-8")
    (folder / "__init__.py").write_text(GREEK, encoding="utf-8")
    done = subprocess.run([sys.executable, "-c", ASK_IN_GREEK], cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout.decode().splitlines() == ["user μένει Πάτρα", "{'lives_in': 1.0}"]


GREEK = """
from kgmem.lang.base import Language

class Greek(Language):
    name = "greek"

    def recognises(self, text):
        return any("α" <= letter <= "ω" for letter in text)

LANGUAGE = Greek()
"""
ASK_IN_GREEK = """
from kgmem import Settings
from kgmem.catalogue import Catalogue
from kgmem.model import Statement
from kgmem.query import Query

print(Catalogue().sentence(Statement(subject="user", predicate="lives_in", object="Πάτρα")))
print(Query.read("Πού μένω;", Settings().moment(None), Settings()).predicates)
"""
