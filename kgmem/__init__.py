"""Long-term memory for LLM agents."""

from kgmem.catalogue import Predicate
from kgmem.engine.settings import Settings
from kgmem.errors import ExtractionError, InputError, KgmemError, ModelError, StoreError
from kgmem.facts.health import Health
from kgmem.interfaces.asynchronous import AsyncMemory
from kgmem.lifecycle.agenda import Reminder
from kgmem.lifecycle.checkpoints import Checkpoint
from kgmem.lifecycle.consolidation import Consolidated
from kgmem.lifecycle.profile import Profile
from kgmem.memory import Memory
from kgmem.model import Added, Browsed, Conflict, Context, Document, Episode, Erased, Fact, Hit, Sizes
from kgmem.retrieve.training import Trained

__all__ = [
    "Added",
    "AsyncMemory",
    "Browsed",
    "Checkpoint",
    "Conflict",
    "Consolidated",
    "Context",
    "Document",
    "Episode",
    "Erased",
    "ExtractionError",
    "Fact",
    "Health",
    "Hit",
    "InputError",
    "KgmemError",
    "Memory",
    "ModelError",
    "Predicate",
    "Profile",
    "Reminder",
    "Settings",
    "Sizes",
    "StoreError",
    "Trained",
]
