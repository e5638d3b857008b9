"""Cypher for inspection."""

import re
from datetime import timedelta
from math import inf
from typing import Any

from kgmem.engine.core import Engine
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.facade.base import Part
from kgmem.lifecycle.retention import Decay, stability
from kgmem.limits import MESSAGE_CHARACTERS, checked_text
from kgmem.model import Fact


class Cypher(Part):
    def cypher(self, query: str, /, *, user_id: str | None = None, **parameters: Any) -> list[dict[str, Any]]:
        """The rows of a named query ("history", "as_of", ...) or of your own Cypher, run read-only on Neo4j.

        A named query stays within `user_id`. Your own gets it as `$user_id` but can read every user, so never
        let an agent or a visitor write one. `as_of` is read as in `facts`; other parameters go as they are.
        """
        from kgmem.store.neo4j import Neo4jStore
        from kgmem.store.neo4j.inspection import named_queries

        store = self._engine.store
        if not isinstance(store, Neo4jStore):
            raise InputError(
                "Cypher needs Neo4j, and this memory is in the embedded store. `kgmem browse --user ID` "
                "puts a copy of a user's graph in a local Neo4j and opens it."
            )
        query = checked_text(query, "The query", MESSAGE_CHARACTERS).strip()
        settings = Settings() if user_id is None else self._engine.settings(user_id)
        if parameters.get("as_of") is not None:
            parameters["as_of"] = settings.moment(parameters["as_of"])
        if named := named_queries().get(query):
            if user_id is None:
                raise InputError(f"The query {query!r} is about one user. Give a user id.")
            if unknown := parameters.keys() - named.parameters:
                known = ", ".join(named.parameters) or "none"
                raise InputError(f"The query {query!r} has no parameter {min(unknown)!r}. It has: {known}.")
            if "stability" in named.parameters and "stability" not in parameters:
                parameters["stability"] = stabilities(self._engine, user_id)
            query, parameters = named.text, dict.fromkeys(named.parameters) | parameters
        elif re.fullmatch(r"[\w-]+", query):
            raise InputError(f"No query is named {query!r}. Give Cypher or one of: {', '.join(named_queries())}.")
        return store.connection.inspect(query, parameters if user_id is None else parameters | {"user_id": user_id})


def stabilities(engine: Engine, user_id: str) -> dict[str, float]:
    """The first stability in days of each predicate's facts, under this user's policies."""
    with engine.working_set(user_id) as memory:
        now = memory.settings.moment(None)
        decay, said = Decay(memory, now), now - timedelta(days=1)
        names = {item.name for item in memory.catalogue} | {fact.predicate for fact in memory.facts.values()}
        samples = (
            Fact(id="", subject="", predicate=name, object="", valid_from=said, affirmed_at=(said,))
            for name in sorted(names)
        )
        return {f.predicate: stability(decay.importance(f)) if decay.retention(f) < 1 else inf for f in samples}
