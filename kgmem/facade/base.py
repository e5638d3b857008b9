"""What the parts of `Memory` share."""

from collections.abc import Callable

from kgmem.engine.core import Engine


class Part:
    _engine: Engine
    _count_tokens: Callable[[str], int] | None
    _scorer: str
    _reranker: str | None
