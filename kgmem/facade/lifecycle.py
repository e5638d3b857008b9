"""Consolidation, decay, core memory and reminders."""

from kgmem.facade.base import Part


class Lifecycle(Part):
    pass
