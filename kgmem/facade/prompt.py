"""Memories for a prompt."""

from kgmem.engine.messages import Messages, read_messages
from kgmem.facade.base import Part
from kgmem.limits import MESSAGE_CHARACTERS, checked_count, checked_text
from kgmem.model import Context
from kgmem.prompt.building import ContextBuilder
from kgmem.prompt.recent import Recent
from kgmem.prompt.tokens import estimate_tokens
from kgmem.query import Query
from kgmem.time.instants import When


class Prompt(Part):
    def context(
        self, query: str, *, user_id: str, max_tokens: int = 800, as_of: When | None = None, recent: Messages = ()
    ) -> Context:
        """The core memory and the best of what the query finds, as dated lines within a budget, or no text.

        Args:
            max_tokens: The text never has more, by the memory's `token_counter` or else a cautious estimate.
            recent: The turns that the prompt already has. What they say is not said again.
        """
        query = checked_text(query, "query", MESSAGE_CHARACTERS, may_be_empty=True)
        checked_count(max_tokens, "max_tokens")
        with self._engine.working_set(user_id) as memory:
            settings = memory.settings
            moment = settings.moment(as_of)
            turns = Recent(read_messages(recent or (), settings)[0])
            asked = Query.read(query, moment, settings)
            if asked.is_small_talk and turns.subject:
                # "Yes, please" needs what the turn before it needed.
                asked = Query.read(turns.subject, moment, settings)
            builder = ContextBuilder(memory, asked, turns, self._searcher, max_tokens)
            return builder.build(self._count_tokens or estimate_tokens)
