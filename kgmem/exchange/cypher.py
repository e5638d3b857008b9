"""Runs a named query or a caller's own Cypher, read-only."""

import re
from typing import Any

from kgmem.engine.core import Engine
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.lifecycle.retention import stabilities


def run(engine: Engine, query: str, user_id: str | None, parameters: dict[str, Any]) -> list[dict[str, Any]]:
    # Imported late, since the driver is slow to import.
    from kgmem.store.neo4j import Neo4jStore
    from kgmem.store.neo4j.inspection import named_queries

    store = engine.store
    if not isinstance(store, Neo4jStore):
        raise InputError(
            "Cypher needs Neo4j, and this memory is in the embedded store. `kgmem browse --user ID` "
            "puts a copy of a user's graph in a local Neo4j and opens it."
        )
    settings = Settings() if user_id is None else engine.settings(user_id)
    if parameters.get("as_of") is not None:
        parameters["as_of"] = settings.moment(parameters["as_of"])
    if named := named_queries().get(query):
        if user_id is None:
            raise InputError(f"The query {query!r} is about one user. Give a user id.")
        if unknown := parameters.keys() - named.parameters:
            known = ", ".join(named.parameters) or "none"
            raise InputError(f"The query {query!r} has no parameter {min(unknown)!r}. It has: {known}.")
        if "stability" in named.parameters and "stability" not in parameters:
            with engine.working_set(user_id) as working_set:
                parameters["stability"] = stabilities(working_set)
        query, parameters = named.text, dict.fromkeys(named.parameters) | parameters
    elif re.fullmatch(r"[\w-]+", query):
        raise InputError(f"No query is named {query!r}. Give Cypher or one of: {', '.join(named_queries())}.")
    return store.connection.inspect(query, parameters if user_id is None else parameters | {"user_id": user_id})
