"""The optional dependencies of the interfaces."""

from importlib.util import find_spec
from typing import Literal

from kgmem.errors import KgmemError
from kgmem.resources import install_command

_MODULES = {
    "server": ("fastapi", "prometheus_client", "uvicorn"),
    "mcp": ("mcp",),
    "langgraph": ("langgraph",),
    "openai-agents": ("agents",),
}


class MissingExtraError(KgmemError, ImportError):
    """A part of kgmem was used without the extra that it needs."""


def require(extra: Literal["server", "mcp", "langgraph", "openai-agents"]) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise MissingExtraError(f"This needs {', '.join(missing)}, from the {extra} extra. {install_command(extra)}")
