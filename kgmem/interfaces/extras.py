"""The optional dependencies."""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from kgmem.errors import KgmemError

_MODULES = {"server": ("fastapi", "uvicorn"), "mcp": ("mcp",), "langgraph": ("langgraph",)}


class MissingExtraError(KgmemError, ImportError):
    """A part of kgmem was used without the extra that it needs."""


def require(extra: Literal["server", "mcp", "langgraph"]) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        checkout = Path(__file__).parents[2]
        how = (
            f'Run: pip install "{checkout}[{extra}]"'
            if (checkout / "pyproject.toml").is_file()
            else f'In kgmem\'s source folder, run: pip install ".[{extra}]"'
        )
        raise MissingExtraError(f"This needs {' and '.join(missing)}, from the {extra} extra. {how}")
