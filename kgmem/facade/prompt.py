"""Memories for a prompt."""

from kgmem.engine.messages import Messages, read_messages
from kgmem.facade.base import Part
from kgmem.limits import MESSAGE_CHARACTERS, checked_count, checked_text
from kgmem.model import Context
from kgmem.prompt.gathering import Gathering
from kgmem.prompt.packing import pack
from kgmem.prompt.query import Query, Recent
from kgmem.prompt.tokens import estimate_tokens
from kgmem.retrieve.search import search
from kgmem.time.instants import When

_TOKENS_A_HIT, _FEWEST_HITS, _MOST_HITS = 25, 20, 200


class Prompt(Part):
    def context(
        self, query: str, *, user_id: str, max_tokens: int = 800, as_of: When | None = None, recent: Messages = ()
    ) -> Context:
        """The core memory and what bears on the query, as dated lines within a budget, or no text.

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
            if asked.is_empty and turns.subject:
                # "Yes, please" needs what the turn before it needed.
                asked = Query.read(query := turns.subject, moment, settings)
            # "What should I cook tonight?" is not about what else was said of some night.
            wanted = asked.timeless if asked.is_request and asked.times else query
            k = min(max(max_tokens // _TOKENS_A_HIT, _FEWEST_HITS), _MOST_HITS)
            hits = []
            if wanted.strip() and not asked.is_empty:
                hits = search(
                    self._engine, memory, wanted, k=k, moment=moment, scorer=self._scorer, reranker=self._reranker
                )
            lines = Gathering(memory, moment, asked, turns, max_tokens).lines(hits)
        return pack(lines, moment, max_tokens, self._count_tokens or estimate_tokens)
