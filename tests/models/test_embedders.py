"""The compiled embedders against sentence-transformers, and what a first use says when it cannot succeed."""

import numpy as np
import pytest

from kgmem import ModelError
from kgmem.embed.compiled import CompiledEmbedder
from kgmem.embed.loading import load_embedder
from kgmem.embed.reference import ReferenceEmbedder
from kgmem.embed.vectors import chunks
from kgmem.engine.embedders import ENGLISH, MULTILINGUAL
from kgmem.extract import pipelines

TEXTS = [
    "ok",
    "Where does my sister work?",
    "We adopted a greyhound and she sleeps all day. " * 30,
    "我下周去苏州出差。",
]


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_the_compiled_model_agrees_with_the_reference(name):
    compiled, reference = load_embedder(name), ReferenceEmbedder(name)
    assert isinstance(compiled, CompiledEmbedder)
    for query in (False, True):
        cosines = (compiled.embed(TEXTS, query=query) * reference.embed(TEXTS, query=query)).sum(axis=1)
        assert cosines.min() > 0.97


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
