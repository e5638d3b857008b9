"""A few calls to a real server. They hold for any instruct model, however weak; see docs/llm.md."""

import json
import os

import pytest

from kgmem import ExtractionError, Memory
from kgmem.extract.llm import LlmExtractor
from kgmem.llm import ChatModel, TooLongError

URL = os.environ.get("KGMEM_TEST_LLM_URL")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not URL, reason="KGMEM_TEST_LLM_URL names no server")]


def model(**options):
    name = os.environ.get("KGMEM_TEST_LLM_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
    return ChatModel(URL, name, os.environ.get("KGMEM_TEST_LLM_KEY"), timeout=300, retries=0, **options)


def test_the_server_keeps_to_a_schema():
    colour = {"colour": {"type": "string", "enum": ["blue", "red"]}}
    schema = {"type": "object", "properties": colour, "required": ["colour"], "additionalProperties": False}
    reply = model(max_tokens=40).complete("Answer in JSON.", "What colour is the sky?", schema)
    assert json.loads(reply) in ({"colour": "blue"}, {"colour": "red"})


def test_a_reply_that_is_cut_short_is_reported():
    with pytest.raises(TooLongError):
        model(max_tokens=2).complete("You tell stories.", "Tell a long story.")


def test_a_message_gives_only_facts_that_it_bears_out_or_stays_pending(tmp_path):
    text = "Hello! I joined Brenmark last week."
    with Memory(tmp_path / "memory.db", extractor=LlmExtractor(model(max_tokens=400))) as memory:
        try:
            pending = memory.add({"id": "m1", "content": text}, user_id="u").pending
        except ExtractionError as error:
            assert "cut short" in str(error)
            pending = error.pending
        [episode] = memory.messages(user_id="u")
        assert (episode.text, episode.pending) == (text, bool(pending))
        assert all(fact.object.lower() in text.lower() for fact in memory.history(user_id="u"))
