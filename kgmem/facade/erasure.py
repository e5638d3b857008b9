"""Erasing for good."""

from kgmem.engine import erasure
from kgmem.errors import InputError
from kgmem.facade.base import Part
from kgmem.limits import MESSAGE_CHARACTERS, checked_id, checked_key, checked_text
from kgmem.model import Erased


class Erasure(Part):
    def erase(
        self,
        *,
        user_id: str,
        message_id: str | None = None,
        fact_id: str | None = None,
        matching: str | None = None,
        dry_run: bool = False,
    ) -> Erased:
        """Erases exactly one of these, with all that was derived from it. What it had superseded holds again.

        Args:
            message_id: A message and its claims.
            fact_id: A version of a fact, the sentences that said it, and the assistant's echoes of them.
            matching: Every sentence and claim that holds this text, in any case.
            dry_run: Only report what would go.
        """
        if sum(target is not None for target in (message_id, fact_id, matching)) != 1:
            raise InputError("Give exactly one of message_id, fact_id and matching. To erase all, use erase_user.")
        return erasure.erase(
            self._engine,
            user_id,
            message_id=None if message_id is None else checked_key(message_id, "message_id"),
            fact_id=None if fact_id is None else checked_id(fact_id, "fact_id"),
            matching=None if matching is None else checked_text(matching, "matching", MESSAGE_CHARACTERS),
            dry_run=dry_run,
        )

    def erase_user(self, user_id: str, *, dry_run: bool = False) -> Erased:
        """Erases all that is held about a user, settings and markers of erased messages included."""
        return erasure.erase_user(self._engine, user_id, dry_run=dry_run)
