"""What the parts of `Memory` share."""

from collections.abc import Callable

from kgmem.engine.core import Engine
from kgmem.retrieve.search import Searcher


class Part:
    _engine: Engine
    _count_tokens: Callable[[str], int] | None
    _searcher: Searcher
