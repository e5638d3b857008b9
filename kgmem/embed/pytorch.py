"""PyTorch is optional, and slow to import. What needs it asks for it here, and what does not is kept from it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from kgmem.errors import ModelError
from kgmem.resources import install_command


def require(module: str, purpose: str) -> None:
    """Raises an error that gives the command to run, unless PyTorch and this library of its are installed."""
    if missing := [name for name in ("torch", module) if find_spec(name) is None]:
        raise ModelError(f"{purpose} needs {' and '.join(missing)}, from the torch extra. {install_command('torch')}")


@contextmanager
def hidden() -> Iterator[None]:
    """In this block and on this thread, PyTorch seems not to be installed, unless it is already imported."""
    refusal = _Refusal()
    # New lists, since another thread may be part of the way through the old one.
    sys.meta_path = [refusal, *sys.meta_path]
    try:
        yield
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not refusal]


class _Refusal:
    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "torch" and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name=name)
