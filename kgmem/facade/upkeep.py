"""Keeping a memory whole as extractors and embedders change."""

from collections.abc import Callable

from kgmem.embed.protocol import Embedder
from kgmem.engine import health
from kgmem.engine.embedders import checked_embedder
from kgmem.engine.health import Health
from kgmem.engine.reembed import reembed
from kgmem.engine.reextract import reextract
from kgmem.facade.base import Part
from kgmem.model import Added


class Upkeep(Part):
    def reextract(self, *, user_id: str, on_progress: Callable[[float], None] | None = None) -> Added:
        """Extracts pending messages, and reads again those that this memory's extractors have not read.

        Claims that the new reading does not make are withdrawn, and `known_at` still sees them.
        `on_progress` is called with the share of the work that each batch did.
        """
        return reextract(self._engine, user_id, advance=on_progress)

    def reembed(self, embedder: str | Embedder, *, user_id: str) -> int:
        """Changes the user's embedder, and returns the number of vectors. The old ones serve until it is done."""
        return reembed(self._engine, user_id, checked_embedder(embedder), chosen=True)

    def check(self, *, user_id: str, repair: bool = False) -> Health:
        """Compares the stored facts with the fold of their claims. `repair` first rebuilds facts and lost vectors."""
        if repair:
            health.repair(self._engine, user_id)
        return health.check(self._engine, user_id)
