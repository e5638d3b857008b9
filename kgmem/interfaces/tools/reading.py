"""The tools that read."""

from typing import Annotated, ClassVar

from pydantic import Field

from kgmem.interfaces.tools.base import PAGE_SIZE, Page, Subject, Tool, paged
from kgmem.memory import Memory
from kgmem.model import USER

AsOf = Annotated[str | None, Field(description="An ISO date, to see the memory as it stood then. Omit for now.")]

# Search ranks a pool that grows with k. One k for the first pages keeps them from overlapping.
_RANKED_TOGETHER = 5 * PAGE_SIZE


def _depth(page: int) -> int:
    return _RANKED_TOGETHER * ((page * PAGE_SIZE - 1) // _RANKED_TOGETHER + 1) + 1


class Context(Tool):
    """Get the user's core memory (who they are, allergies, notes) and whatever bears on their message.
    Call it when a conversation begins, and before giving advice."""

    name: ClassVar[str] = "memory_context"

    query: str
    """The user's latest message."""

    def run(self, memory: Memory, user_id: str) -> str:
        return memory.context(self.query, user_id=user_id).text or "Nothing is remembered that bears on this."


class Search(Tool):
    """Search long-term memory of this user: facts, past messages and summaries, best first.
    Each line is dated, and says so if it no longer holds."""

    name: ClassVar[str] = "memory_search"

    query: str
    """A question or a few words, in the user's language."""
    as_of: AsOf = None
    page: Page = 1

    def run(self, memory: Memory, user_id: str) -> str:
        hits = memory.search(self.query, user_id=user_id, k=_depth(self.page), as_of=self.as_of)
        return paged(memory, user_id, hits, self.page, self.query, self.as_of)


class SearchConversation(Tool):
    """Search the words of past conversations with this user, to quote what either side said."""

    name: ClassVar[str] = "memory_search_conversation"

    query: str
    """A question or a few words, in the user's language."""
    since: str | None = None
    """An ISO date: only messages from this day on."""
    until: str | None = None
    """An ISO date: only messages up to this day."""
    page: Page = 1

    def run(self, memory: Memory, user_id: str) -> str:
        hits = memory.search(
            self.query, user_id=user_id, k=_depth(self.page), kinds=["episode"], since=self.since, until=self.until
        )
        return paged(memory, user_id, hits, self.page, self.query)


class SearchArchive(Tool):
    """Search what has faded or ended, and so is left out of everyday recall: old messages, past plans
    and former facts."""

    name: ClassVar[str] = "memory_search_archive"

    query: str | None = None
    """What to look for. Omit it to list the archive, newest first."""
    page: Page = 1

    def run(self, memory: Memory, user_id: str) -> str:
        hits = memory.archive(user_id=user_id, query=self.query, limit=_depth(self.page))
        return paged(memory, user_id, hits, self.page, self.query or "")


class History(Tool):
    """List every version of the facts about someone, newest first, with the dates between which each held."""

    name: ClassVar[str] = "memory_history"

    subject: Subject = USER
    """A name, or "user" for the user."""
    predicate: str | None = None
    """Only this relation, such as lives_in or works_at."""
    page: Page = 1

    def run(self, memory: Memory, user_id: str) -> str:
        versions = memory.history(user_id=user_id, subject=self.subject, predicate=self.predicate)
        return paged(memory, user_id, versions[::-1], self.page)
