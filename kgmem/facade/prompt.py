"""Memories for a prompt."""

from kgmem.facade.base import Part


class Prompt(Part):
    pass
