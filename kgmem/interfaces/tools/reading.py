"""The tools that read."""

import heapq
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import Field

from kgmem.interfaces.tools.base import PAGE_SIZE, Page, Subject, Tool, paged
from kgmem.interfaces.tools.scope import Scope
from kgmem.model import USER, Hit

AsOf = Annotated[str | None, Field(description="An ISO date, to see the memory as it stood then. Omit for now.")]

# Search ranks a pool that grows with k. One k for the first pages keeps them from overlapping.
_RANKED_TOGETHER = 5 * PAGE_SIZE


def _depth(page: int) -> int:
    return _RANKED_TOGETHER * ((page * PAGE_SIZE - 1) // _RANKED_TOGETHER + 1) + 1


def _search(scope: Scope, query: str, page: int, **options: Any) -> list[Hit]:
    return scope.memory.search(
        query, user_id=scope.user_id, shared=scope.shared, asker=scope.asker, k=_depth(page), **options
    )


class Context(Tool):
    """Get the user's core memory (who they are, allergies, rules, notes) and whatever bears on their message.
    Call it when a conversation begins, and before giving advice."""

    name: ClassVar[str] = "memory_context"

    query: str
    """The user's latest message."""

    def run(self, scope: Scope) -> str:
        found = scope.memory.context(self.query, user_id=scope.user_id, shared=scope.shared, asker=scope.asker)
        return found.text or "Nothing is remembered that bears on this."


class Search(Tool):
    """Search long-term memory of this user: facts, past messages, documents, notes and summaries, best first.
    Each line is dated, and says so if it no longer holds."""

    name: ClassVar[str] = "memory_search"

    query: str
    """A question or a few words, in the user's language."""
    as_of: AsOf = None
    page: Page = 1

    def run(self, scope: Scope) -> str:
        hits = _search(scope, self.query, self.page, as_of=self.as_of)
        return paged(scope, hits, self.page, self.query, self.as_of)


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

    def run(self, scope: Scope) -> str:
        hits = _search(scope, self.query, self.page, kinds=["episode"], since=self.since, until=self.until)
        return paged(scope, hits, self.page, self.query)


class SearchArchive(Tool):
    """Search what has faded or ended, and so is left out of everyday recall: old messages, past plans
    and former facts."""

    name: ClassVar[str] = "memory_search_archive"

    query: str | None = None
    """What to look for. Omit it to list the archive, newest first."""
    page: Page = 1

    def run(self, scope: Scope) -> str:
        archives = (self._archive(scope, user_id) for user_id in (scope.user_id, *scope.shared))
        return paged(scope, list(heapq.merge(*archives, key=self._rank, reverse=True)), self.page, self.query or "")

    def _archive(self, scope: Scope, user_id: str) -> list[Hit]:
        hits = scope.memory.archive(user_id=user_id, query=self.query, limit=_depth(self.page))
        return [replace(hit, user_id=user_id) for hit in hits]

    def _rank(self, hit: Hit) -> float:
        return hit.at.timestamp() if hit.at and not self.query else hit.score


class History(Tool):
    """List every version of the facts about a subject, newest first, with the dates between which each held."""

    name: ClassVar[str] = "memory_history"

    subject: Subject = USER
    """A name, "user" for the user, or "team" for their team."""
    predicate: str | None = None
    """Only this relation, such as lives_in, property or rule."""
    page: Page = 1

    def run(self, scope: Scope) -> str:
        versions = scope.memory.history(
            user_id=scope.user_id,
            shared=scope.shared,
            asker=scope.asker,
            subject=scope.subject(self.subject),
            predicate=self.predicate,
        )
        return paged(scope, versions[::-1], self.page)
