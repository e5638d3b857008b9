"""Extractors turn messages into statements."""

from kgmem.extract.protocol import Extractor, Turn
from kgmem.extract.rules import SpacyExtractor
from kgmem.model import Statement

__all__ = ["Extractor", "SpacyExtractor", "Statement", "Turn"]
