"""Search, and learning from feedback."""

from kgmem.facade.base import Part


class Retrieval(Part):
    pass
