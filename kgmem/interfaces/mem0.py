"""Mem0's calls and result shapes on a kgmem store. One of its memories is one message here."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import accumulate, islice
from typing import Any

import kgmem
from kgmem.errors import ExtractionError, InputError
from kgmem.interfaces import mem0_items as items
from kgmem.interfaces.mem0_items import SCOPES, Item
from kgmem.limits import HITS, MESSAGE_CHARACTERS, checked_count, checked_id, checked_key, checked_text
from kgmem.model import Episode
from kgmem.time.instants import read_instant

__all__ = ["Memory"]

Results = dict[str, list[Item]]

# Fields of an exported item that only its metadata has room for.
_EXTRA_FIELDS = ("categories", "expiration_date")


class Memory:
    """Stands in for `mem0.Memory`. `kgmem` is the memory beneath, with its contexts, facts and erasure."""

    def __init__(self, memory: kgmem.Memory | None = None) -> None:
        if not isinstance(memory, kgmem.Memory | None):
            raise InputError('Give a kgmem.Memory in place of Mem0\'s config: Memory(kgmem.Memory("memory.db")).')
        self.kgmem = memory or kgmem.Memory()

    def close(self) -> None:
        self.kgmem.close()

    def add(
        self,
        messages: Any,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        infer: bool = True,
    ) -> Results:
        """Stores each new message as a memory. `infer=False` leaves its facts to `reextract`."""
        scope = _scope({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        user, tags = items.owner_of(scope), items.as_tags(scope, metadata)
        session = "/".join(value for name, value in scope.items() if name != "user_id") or None
        added = self.kgmem.add(messages, user_id=user, session_id=session, tags=tags, extract=infer)
        return self._added(user, added.episodes)

    def search(
        self,
        query: str,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        filters: Mapping[str, Any] | None = None,
        top_k: int = 20,
        limit: int | None = None,
        threshold: float | None = None,
    ) -> Results:
        """The memories that bear most on the query, best first. A `score` from 0.5 up counts as related."""
        scope, passes = _selection(filters, user_id=user_id, agent_id=agent_id, run_id=run_id)
        count = _count(top_k, limit)
        users = [scope["user_id"]] if "user_id" in scope else list(dict.fromkeys(u for u, _ in self._stored(scope)))
        found: list[Item] = []
        depth = count
        # kgmem cannot filter by metadata, so look deeper until enough hits pass.
        while users and depth:
            ranked = self._ranked(query, users, min(depth, HITS), tags=items.as_tags(scope, None))
            found = [item for item in ranked if item and passes(item)][:count]
            depth = 0 if len(found) == count or len(ranked) < depth else 4 * depth
        # Relevance does not always fall with rank, and callers sort and cut by the score.
        scores = reversed(list(accumulate((item["score"] for item in reversed(found)), max)))
        found = [{**item, "score": score} for item, score in zip(found, scores, strict=True)]
        return {"results": [item for item in found if item["score"] >= (threshold or 0)]}

    def get_all(
        self,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        filters: Mapping[str, Any] | None = None,
        top_k: int = 20,
        limit: int | None = None,
    ) -> Results:
        """The first `top_k` memories that match, each user's oldest first."""
        scope, passes = _selection(filters, user_id=user_id, agent_id=agent_id, run_id=run_id)
        stored = (items.as_item(user, episode) for user, episode in self._stored(scope))
        return {"results": list(islice(filter(passes, stored), _count(top_k, limit)))}

    def get(self, memory_id: str) -> Item | None:
        """The memory with this id, whoever's it is."""
        user, versions = self._find(memory_id)
        return {**items.as_item(user, versions[-1]), "score": None} if versions else None

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        *,
        data: str | None = None,
    ) -> dict[str, str]:
        """Replaces the text, with the facts that were read in it, and sets the given keys of the metadata."""
        text = data if text is None else text
        if text is None and metadata is None:
            raise InputError("There is nothing to update. Give text, metadata or both.")
        user, versions = self._existing(memory_id)
        old = versions[-1]
        message = {
            "id": f"m{secrets.token_hex(10)}",
            "session_id": items.own_session(memory_id),
            "role": old.role,
            "name": old.name,
            "content": old.text if text is None else checked_text(text, "text", MESSAGE_CHARACTERS),
            # It keeps its date, so that mending an old memory does not overturn what was said since.
            "timestamp": old.said_at,
        }
        tags = items.tags_after_update(old, metadata, datetime.now(UTC).isoformat(timespec="microseconds"))
        # Stored before the old one goes, so that a crash between the two loses nothing.
        try:
            self.kgmem.add(message, user_id=user, tags=tags, roles=[old.role], extract=not old.pending)
        except ExtractionError:
            self._erase(user, versions)
            raise
        self._erase(user, versions)
        return {"message": "Memory updated successfully!"}

    def delete(self, memory_id: str) -> dict[str, str]:
        """Erases the memory with its metadata, its history and its facts."""
        self._erase(*self._existing(memory_id))
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, str]:
        """Erases the memories that match. With `user_id` alone that is `erase_user`, which takes settings too."""
        scope = _scope({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        if len(scope) == 1:
            self.kgmem.erase_user(items.owner_of(scope))
        for user, episode in list(self._stored(scope)):
            self._erase(user, [episode])
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[Item]:
        """The memory's ADD and its latest UPDATEs. A deleted memory has no history."""
        user, versions = self._find(memory_id)
        return items.as_history(user, versions[-1]) if versions else []

    def import_memories(self, exported: Mapping[str, Any] | Iterable[Mapping[str, Any]], infer: bool = True) -> Results:
        """Adds what Mem0's `get_all` returned, with its ids, times and metadata. What is already here is skipped."""
        listed = exported.get("results") if isinstance(exported, Mapping) else exported
        if isinstance(listed, str | bytes) or not isinstance(listed, Iterable):
            raise InputError("Give the dict or the list that Mem0's get_all() returns. Read a file with json.load.")
        checked = []
        for number, item in enumerate(listed):
            try:
                checked.append(_imported(item))
            except InputError as error:
                raise InputError(f"results[{number}]: {error} Nothing was imported.") from None
        results = []
        for user, message, tags in checked:
            if not self.kgmem.messages(user_id=user, session_id=message["session_id"], limit=1):
                added = self.kgmem.add(message, user_id=user, tags=tags, extract=infer)
                results += self._added(user, added.episodes)["results"]
        return {"results": results}

    def _added(self, user: str, ids: Iterable[str]) -> Results:
        stored = (items.as_item(user, episode) for episode in self.kgmem.messages(user_id=user, ids=ids))
        shown = ("id", "memory", "actor_id", "role")
        return {"results": [{**{name: item.get(name) for name in shown}, "event": "ADD"} for item in stored]}

    def _ranked(self, query: str, users: list[str], k: int, tags: Iterable[str]) -> list[Item | None]:
        """An item for each hit, or None for a passage of a document."""
        hits = self.kgmem.search(query, user_id=users[0], shared=users[1:], k=k, kinds=["episode"], tags=tags)
        ranked: list[Item | None] = [None] * len(hits)
        for user in users:
            own = {hit.id: at for at, hit in enumerate(hits) if hit.user_id in (None, user) and not hit.title}
            for episode in self.kgmem.messages(user_id=user, ids=own):
                at = own[episode.id]
                ranked[at] = {**items.as_item(user, episode), "score": hits[at].signals["relevance"]}
        return ranked

    def _stored(self, scope: Mapping[str, str]) -> Iterator[tuple[str, Episode]]:
        """The scope's messages, with their users. A scope that names no user reads every user's."""
        for user in [scope["user_id"]] if "user_id" in scope else self.kgmem.users():
            stored = self.kgmem.messages(user_id=user)
            yield from ((user, episode) for episode in stored if _is_in(items.as_item(user, episode), scope))

    def _find(self, memory_id: str) -> tuple[str, list[Episode]]:
        """The memory's user and its message, after any that an interrupted update has left."""
        session, users = items.own_session(checked_id(memory_id, "memory_id")), self.kgmem.users()
        # An imported id is Mem0's, and does not tell its user.
        for user in [user for user in users if memory_id.startswith(items.id_prefix(user))] or users:
            first = memory_id.partition(items.id_prefix(user))[2]
            versions = self.kgmem.messages(user_id=user, ids=[first] if first else [])
            if versions := versions + self.kgmem.messages(user_id=user, session_id=session):
                return user, versions
        return "", []

    def _existing(self, memory_id: str) -> tuple[str, list[Episode]]:
        user, versions = self._find(memory_id)
        if not versions:
            raise InputError(f"There is no memory with the id {memory_id!r}. List the ids with get_all().")
        return user, versions

    def _erase(self, user: str, episodes: Iterable[Episode]) -> None:
        for episode in episodes:
            self.kgmem.erase(user_id=user, message_id=episode.id)


def _scope(fields: Mapping[str, Any]) -> dict[str, str]:
    scope = {name: checked_key(fields[name], name).strip() for name in SCOPES if fields.get(name) is not None}
    if not scope:
        raise InputError("Give at least one of user_id, agent_id and run_id.")
    return scope


def _selection(filters: object, **keywords: str | None) -> tuple[dict[str, str], Callable[[Item], bool]]:
    """The scope, and the test of an item. Mem0 took the ids as keywords at first, and now takes them in `filters`."""
    if not isinstance(filters, Mapping | None):
        raise InputError(f"filters must be a dict, not {type(filters).__name__}.")
    given, named = dict(filters or {}), {name: value for name, value in keywords.items() if value is not None}
    if differing := [name for name, value in named.items() if given.get(name, value) != value]:
        raise InputError(f"{differing[0]} has one value as a keyword and another in filters. Give it once.")
    scope = _scope(given | named)
    passes = items.as_test({key: condition for key, condition in given.items() if key not in SCOPES})
    return scope, lambda item: _is_in(item, scope) and passes(item)


def _is_in(item: Item, scope: Mapping[str, str]) -> bool:
    return all(item.get(name) == value for name, value in scope.items())


def _count(top_k: int, limit: int | None) -> int:
    return checked_count(top_k, "top_k") if limit is None else checked_count(limit, "limit")


def _imported(item: object) -> tuple[str, dict[str, Any], tuple[str, ...]]:
    """The user, the message and the tags for an exported item."""
    if not isinstance(item, Mapping):
        raise InputError(f"It must be a dict with 'id' and 'memory', not {type(item).__name__}.")
    scope, session = _scope(item), checked_id(items.own_session(checked_id(item.get("id"), "id")), "id")
    times = {name: read_instant(item[name], UTC, name=name) for name in ("created_at", "updated_at") if item.get(name)}
    created = {"created_at": times["created_at"].isoformat()} if "created_at" in times else {}
    message = {
        "id": session,
        "session_id": session,
        "role": "assistant" if "assistant" in (item.get("role"), item.get("attributed_to")) else "user",
        "name": checked_id(item["actor_id"], "actor_id") if item.get("actor_id") else None,
        "content": checked_text(item.get("memory"), "memory", MESSAGE_CHARACTERS),
        # Its present words date from its last update.
        "timestamp": max(times.values(), default=None),
    }
    extras = items.as_tags({}, {name: item[name] for name in _EXTRA_FIELDS if item.get(name)})
    return items.owner_of(scope), message, items.as_tags(scope | created, item.get("metadata"), extras)
