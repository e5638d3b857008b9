"""Tools with which a model reads and keeps one user's memory."""

from kgmem.interfaces.tools.dispatch import MemoryTools, ToolResult

__all__ = ["MemoryTools", "ToolResult"]
