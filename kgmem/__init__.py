"""Long-term memory for LLM agents."""

from kgmem.errors import ExtractionError, InputError, KgmemError, ModelError, StoreError
from kgmem.interfaces.asynchronous import AsyncMemory
from kgmem.memory import Memory
from kgmem.model import Added, Conflict, Context, Erased, Fact, Hit

__all__ = [
    "Added",
    "AsyncMemory",
    "Conflict",
    "Context",
    "Erased",
    "ExtractionError",
    "Fact",
    "Hit",
    "InputError",
    "KgmemError",
    "Memory",
    "ModelError",
    "StoreError",
]
