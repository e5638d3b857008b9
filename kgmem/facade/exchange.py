"""Moving whole memories: export, restore, copy, and the graph for other tools."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from kgmem.engine import queries
from kgmem.engine.rules import refold_outdated
from kgmem.errors import InputError
from kgmem.exchange import archive, transfer
from kgmem.exchange.graph import fact_graph
from kgmem.facade.base import Part
from kgmem.limits import checked_id
from kgmem.time.instants import When

if TYPE_CHECKING:
    import networkx


class Exchange(Part):
    def export(self, path: str | os.PathLike[str], *, user_id: str | None = None) -> list[str]:
        """Writes one user, or all, to a JSON Lines file from which `restore` loses nothing. Returns their ids."""
        users = self._users(user_id)
        archive.write(Path(path), transfer.snapshots(self._engine.store, users))
        return users

    def restore(self, path: str | os.PathLike[str]) -> list[str]:
        """Loads an export, and returns its users' ids. It refuses to mix two memories of one user."""
        users = transfer.restore_all(self._engine.store, lambda: archive.read(Path(path)))
        refold_outdated(self._engine)
        return users

    def copy_to(self, target: "Exchange", *, user_id: str | None = None) -> list[str]:
        """Copies one user, or all, into another open `Memory`, as an export and a restore would."""
        if not isinstance(target, Exchange):
            raise InputError("target must be an open Memory.")
        users = self._users(user_id)
        transfer.restore_all(target._engine.store, lambda: transfer.snapshots(self._engine.store, users))
        refold_outdated(target._engine)
        return users

    def to_networkx(self, *, user_id: str, as_of: When | None = None) -> "networkx.MultiDiGraph[str]":
        """Entities and every version of every fact as nodes, with SUBJECT, OBJECT and SUPERSEDES edges.

        Attributes are strings and numbers, so `networkx.write_graphml` takes it as it is.
        """
        return fact_graph(queries.versions(self._engine, user_id, as_of=as_of))

    def _users(self, user_id: str | None) -> list[str]:
        users = self._engine.store.users()
        if user_id is not None and checked_id(user_id, "user_id") not in users:
            raise InputError(f"The store holds nothing about the user {user_id!r}. List the ids with users().")
        return users if user_id is None else [user_id]
