"""A session for the OpenAI Agents SDK. Your code names its user, which no model can change."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

from kgmem.interfaces.asynchronous import AsyncMemory, off_loop
from kgmem.interfaces.extras import require
from kgmem.limits import checked_count, checked_id, checked_ids, checked_key
from kgmem.memory import Memory
from kgmem.model import KEPT_ROLES, Episode
from kgmem.text import digest

try:
    from agents import TResponseInputItem
    from agents.memory import Session, SessionABC
    from agents.run import CallModelData, ModelInputData
except ImportError:
    require("openai-agents")
    raise

__all__ = ["MemorySession"]


class MemorySession(SessionABC):
    """Stores a conversation's turns in a memory, and gives the agent what that memory knows.

        session = MemorySession(memory, user_id="ada", session_id="monday")
        await Runner.run(agent, text, session=session, run_config=RunConfig(call_model_input_filter=session.recall))

    Args:
        shared: More memories for `recall` to read, such as a team's. `asker` is the user's name in them.
        max_tokens: The budget of `recall`.
        history: Another session, which keeps every item exactly and is replayed in place of the stored turns.
            Without it, a run does not see the tool calls of earlier runs. Erasure does not reach it.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        user_id: str,
        session_id: str,
        shared: Iterable[str] | None = None,
        asker: str | None = None,
        max_tokens: int = 800,
        history: Session | None = None,
    ) -> None:
        self.session_id = checked_key(session_id, "session_id")
        self._memory, self._user_id, self._history = memory, checked_id(user_id, "user_id"), history
        self._shared, self._asker = checked_ids(shared, "shared"), asker
        self._max_tokens = checked_count(max_tokens, "max_tokens")

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter` that appends the context for the user's last turn to the instructions.

        The runner reads a session before it has the new input, so `get_items` cannot do this.
        """
        turns, instructions = _turns(call.model_data.input), call.model_data.instructions
        # With no query, `context` takes the last of the user's recent turns that has something to search for.
        found = await off_loop(
            self._memory,
            lambda memory: memory.context(
                "",
                user_id=self._user_id,
                recent=turns,
                shared=self._shared,
                asker=self._asker,
                max_tokens=self._max_tokens,
            ),
        )
        return replace(call.model_data, instructions="\n\n".join(filter(None, [instructions, found.text])) or None)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if self._history is not None:
            return await self._history.get_items(limit)
        stored = await self._stored()
        return [_as_item(episode) for episode in stored[0 if limit is None else max(len(stored) - limit, 0) :]]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        if self._history is not None:
            await self._history.add_items(items)
        # The runner sends each item once, so each is new: even a second "ok", or a reply whose id all replies have.
        turns = [{**turn, "id": _id_prefix(turn) + secrets.token_hex(8)} for turn in _turns(items)]
        await off_loop(
            self._memory, lambda memory: memory.add(turns, user_id=self._user_id, session_id=self.session_id)
        )

    async def pop_item(self) -> TResponseInputItem | None:
        """Takes back the last item. If it is a turn, it is erased with its facts."""
        stored = await self._stored()
        if self._history is None:
            item = _as_item(stored[-1]) if stored else None
        else:
            item = await self._history.pop_item()
            stored = [episode for episode in stored if episode.id.startswith(_id_prefix(item))]
        await self._erase(stored[-1:])
        return item

    async def clear_session(self) -> None:
        """Erases the conversation's turns with their facts. To start afresh and remember, take a new `session_id`."""
        if self._history is not None:
            await self._history.clear_session()
        await self._erase(await self._stored())

    async def _stored(self) -> list[Episode]:
        stored = await off_loop(
            self._memory, lambda memory: memory.messages(user_id=self._user_id, session_id=self.session_id)
        )
        return [episode for episode in stored if episode.role in KEPT_ROLES]

    async def _erase(self, episodes: list[Episode]) -> None:
        # The last first, so that no answer is read again for want of its question.
        ids = [episode.id for episode in reversed(episodes)]
        await off_loop(self._memory, lambda memory: [memory.erase(user_id=self._user_id, message_id=i) for i in ids])


def _turns(items: Iterable[Any]) -> list[dict[str, Any]]:
    return [item for item in items if item.get("role") in KEPT_ROLES]


def _id_prefix(item: object) -> str:
    """Ties a stored turn to its item in `history`."""
    return digest(json.dumps(item, sort_keys=True), size=6)


def _as_item(episode: Episode) -> TResponseInputItem:
    return cast(TResponseInputItem, {"role": episode.role, "content": episode.text})
