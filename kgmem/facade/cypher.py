"""Cypher for inspection."""

from kgmem.facade.base import Part


class Cypher(Part):
    pass
