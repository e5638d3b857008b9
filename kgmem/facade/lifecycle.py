"""Consolidation and the profile."""

from kgmem.facade.keeping import Keeping
from kgmem.facade.tasks import Tasks
from kgmem.lifecycle.consolidation import Consolidated, consolidate
from kgmem.lifecycle.profile import Profile, profile_of
from kgmem.time.instants import When


class Lifecycle(Keeping, Tasks):
    def consolidate(self, *, user_id: str, as_of: When | None = None) -> Consolidated:
        """Derives patterns, totals, summaries and a profile from what had been said by `as_of`.

        It writes only what has changed, and is safe to run at any time beside other work.

        Raises:
            ModelError: The LLM failed. All else is done, and extracts stand in for its summaries.
        """
        return consolidate(self._engine, user_id, as_of)

    def profile(self, *, user_id: str, as_of: When | None = None) -> Profile:
        """The owner's background, health, people, preferences, goals, style and recent mood."""
        with self._engine.working_set(user_id) as memory:
            settings = memory.settings
            return profile_of(memory.facts.values(), settings.owner, memory.catalogue, settings.moment(as_of))
