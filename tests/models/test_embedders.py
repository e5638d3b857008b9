"""The compiled embedders against sentence-transformers, and what a first use says when it cannot succeed."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from kgmem import Memory, ModelError
from kgmem.embed.bert import BertEmbedder
from kgmem.embed.compiled import CompiledEmbedder
from kgmem.embed.loading import load_embedder
from kgmem.embed.reference import ReferenceEmbedder
from kgmem.embed.vectors import chunks, passage
from kgmem.engine.embedders import ENGLISH, MULTILINGUAL
from kgmem.extract import pipelines
from kgmem.model import Episode, Vector

TEXTS = [
    "ok",
    "Where does my sister work?",
    "We adopted a greyhound and she sleeps all day. " * 30,
    "我下周去苏州出差。",
]


def least_cosine(one, other):
    return min((one.embed(TEXTS, query=q) * other.embed(TEXTS, query=q)).sum(axis=1).min() for q in (False, True))


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_a_default_embedder_agrees_with_the_reference(name):
    from sentence_transformers import SentenceTransformer

    # kgmem fetches only three of a default model's files, and the reference takes a cached model for a whole one.
    SentenceTransformer(name, device="cpu")
    built, reference = load_embedder(name), ReferenceEmbedder(name)
    assert isinstance(built, BertEmbedder)
    assert least_cosine(built, reference) > 0.98
    # A wrong prefix or length would hardly move a cosine.
    assert built._prefixes == {True: reference.query_prefix, False: reference.passage_prefix}
    assert built._bert.tokenizer.encode(TEXTS[2] * 2).ids == reference.model.tokenizer.encode(
        TEXTS[2] * 2, truncation=True, max_length=reference.model.max_seq_length
    )


def test_any_other_model_is_compiled_through_pytorch(tmp_path, monkeypatch):
    from transformers import AutoTokenizer, DistilBertConfig, DistilBertModel, set_seed

    monkeypatch.setenv("KGMEM_CACHE_DIR", str(tmp_path / "cache"))
    name = str(tmp_path / "tiny")
    set_seed(0)
    DistilBertModel(DistilBertConfig(dim=32, hidden_dim=64, n_heads=2, n_layers=1)).save_pretrained(name)
    AutoTokenizer.from_pretrained(ENGLISH).save_pretrained(name)
    compiled = load_embedder(name)
    assert isinstance(compiled, CompiledEmbedder)
    assert least_cosine(compiled, ReferenceEmbedder(name)) > 0.97


def test_vectors_agree_with_those_that_the_first_release_stored(tmp_path):
    with Memory(shutil.copy(Path(__file__).parents[1] / "formats" / "v1" / "store.sqlite", tmp_path)) as memory:
        for user_id in memory.users():
            embedder = load_embedder(memory.check(user_id=user_id).embedder)
            with memory._engine.read(user_id) as reader:
                stored = {vector.id: np.frombuffer(vector.data, "<f2")[:384] for vector in reader.since(Vector)}
                kept = [episode for episode in reader.since(Episode) if not episode.erased]
            assert min(embedder.embed([passage(episode)])[0] @ stored[episode.id] for episode in kept) > 0.98


def test_a_vector_does_not_depend_on_its_batch():
    embedder = load_embedder(ENGLISH)
    assert np.array_equal(embedder.embed(TEXTS)[1], embedder.embed(TEXTS[1:2])[0])


@pytest.mark.parametrize("text", ["One sentence. " * 200, "x" * 3000, "这是一句话。" * 200])
def test_chunks_are_short_and_lose_nothing(text):
    assert "".join(chunks(text)).replace(" ", "") == text.replace(" ", "")
    assert max(map(len, chunks(text))) <= 560


def test_a_folder_that_holds_no_model_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("KGMEM_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "empty").mkdir()
    with pytest.raises(ModelError, match="Cannot load the embedder"):
        load_embedder(str(tmp_path / "empty"))


def test_a_cache_that_cannot_be_written_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KGMEM_CACHE_DIR", str(tmp_path / "file"))
    with pytest.raises(ModelError, match="KGMEM_CACHE_DIR"):
        pipelines.fetch_pipeline("en_core_web_sm")
