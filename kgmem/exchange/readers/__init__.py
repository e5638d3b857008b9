"""Reads dialogue from other programs' files."""

from kgmem.exchange.readers.dialogue import read_dialogue

__all__ = ["read_dialogue"]
