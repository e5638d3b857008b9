"""The facade. Its other calls are in `kgmem.facade`, by subject."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from kgmem.embed.protocol import Embedder
from kgmem.engine import queries
from kgmem.engine.core import Engine
from kgmem.engine.embedders import Embedders
from kgmem.engine.ingest import add_messages
from kgmem.engine.messages import KEPT_ROLES, Messages, read_messages
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.extract.protocol import Extractor
from kgmem.extract.rules import SpacyExtractor
from kgmem.facade.configuration import Configuration
from kgmem.facade.cypher import Cypher
from kgmem.facade.erasure import Erasure
from kgmem.facade.exchange import Exchange
from kgmem.facade.facts import Facts
from kgmem.facade.lifecycle import Lifecycle
from kgmem.facade.prompt import Prompt
from kgmem.facade.retrieval import Retrieval
from kgmem.facade.upkeep import Upkeep
from kgmem.limits import checked_count, checked_ids, checked_key
from kgmem.llm import ChatModel
from kgmem.model import Added, Episode
from kgmem.retrieve.search import Searcher
from kgmem.store import open_store
from kgmem.time.instants import When, read_weekday, read_zone


class Memory(Facts, Retrieval, Prompt, Lifecycle, Erasure, Configuration, Upkeep, Exchange, Cypher):
    """The memories of any number of users in one store. Threads may share it.

    Args:
        url: A file's path, ":memory:", or a `neo4j://` or `bolt://` URL. By default `KGMEM_URL`, else a file in
            the user's data folder.
        auth: Neo4j's user name and password, if they are not in the URL or the environment.
        extractor: One extractor or several. By default `SpacyExtractor`, which needs no LLM.
        embedder: A sentence-transformers name or folder, or an `Embedder`. By default each user's language decides.
        timezone: The IANA zone of times without an offset, for users who have none configured.
        week_start: The first day of the week, likewise.
        token_counter: Counts a text's tokens for `context`. By default a cautious estimate.
        scorer: "gnn", or "rules" for the transparent baseline.
        reranker: A cross-encoder's name, for a slower last pass over search results.
        llm: Writes summaries and reflections when consolidating. By default summaries quote sentences.
    """

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        *,
        auth: tuple[str, str] | None = None,
        extractor: Extractor | Sequence[Extractor] | None = None,
        embedder: str | Embedder | None = None,
        timezone: str = "UTC",
        week_start: str = "monday",
        token_counter: Callable[[str], int] | None = None,
        scorer: Literal["gnn", "rules"] = "gnn",
        reranker: str | None = None,
        llm: ChatModel | None = None,
    ) -> None:
        read_zone(timezone)
        read_weekday(week_start)
        if scorer not in ("gnn", "rules"):
            raise InputError(f"scorer must be 'gnn' or 'rules', not {scorer!r}.")
        if token_counter is not None and not callable(token_counter):
            raise InputError("token_counter must be a function from a text to its number of tokens.")
        self._count_tokens = token_counter
        extractors, embedders = _extractors(extractor), Embedders(embedder)
        defaults = Settings(timezone=timezone, week_start=week_start.lower())
        self._engine = Engine(open_store(url, auth=auth), extractors, embedders, defaults, llm)
        self._searcher = Searcher(self._engine, scorer, reranker)

    def add(
        self,
        messages: Messages,
        *,
        user_id: str,
        session_id: str | None = None,
        at: When | None = None,
        tags: Iterable[str] | None = None,
        roles: Collection[str] = KEPT_ROLES,
        extract: bool = True,
    ) -> Added:
        """Stores dialogue and the facts in it, in one transaction. Messages that are already stored are skipped.

        Args:
            messages: A string, a message, or a list of them. A message is a dict with `role` and `content`, and
                optionally `name`, `id`, `timestamp` and `session_id`.
            session_id: The conversation, for messages that name none.
            at: When they were said, for messages without a timestamp. Now by default.
            tags: Labels that search can filter by.
            roles: The roles to keep. Add "system" or "tool" to make those searchable too.
            extract: False stores the messages at once and leaves their facts to `reextract`.

        Raises:
            ExtractionError: The messages are stored, but some still await extraction.
        """
        settings = self._engine.settings(user_id)
        kept, given = read_messages(messages, settings, session_id=session_id, at=at, tags=tags, roles=roles)
        added = add_messages(self._engine, user_id, kept, extract=extract)
        return replace(added, skipped=given - len(added.episodes))

    def messages(
        self,
        *,
        user_id: str,
        ids: Iterable[str] | None = None,
        session_id: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Episode]:
        """The stored messages, oldest first. `ids=fact.sources` gives those that a fact rests on."""
        first = checked_count(offset, "offset")
        last = None if limit is None else first + checked_count(limit, "limit")
        session = None if session_id is None else checked_key(session_id, "session_id")
        wanted = None if ids is None else checked_ids(ids, "ids")
        return queries.messages(self._engine, user_id, wanted, session)[first:last]

    def users(self) -> list[str]:
        """The ids of the users who have a memory here."""
        return self._engine.store.users()

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _extractors(given: Extractor | Sequence[Extractor] | None) -> list[Extractor]:
    if given is None:
        return [SpacyExtractor()]
    extractors: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not extractors or not all(isinstance(extractor, Extractor) for extractor in extractors):
        raise InputError("extractor must be an object with `name` and `extract`, or a list of such objects.")
    return extractors
