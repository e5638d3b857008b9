"""Extraction by an LLM. The model points at words; the code checks them, and works out the dates."""

from kgmem.extract.llm.extractor import LlmExtractor

__all__ = ["LlmExtractor"]
