"""The extractor itself: one call for each batch of turns."""

import logging
from collections.abc import Iterator, Sequence

from kgmem.catalogue import Catalogue
from kgmem.errors import ExtractionError, InputError
from kgmem.extract.llm.checking import checked
from kgmem.extract.llm.prompt import Dialogue, Passage, calls, instructions
from kgmem.extract.llm.reply import SCHEMA, read_reply
from kgmem.extract.protocol import Turn
from kgmem.llm import ChatModel, TooLongError
from kgmem.model import Statement

_VERSION = 1
_log = logging.getLogger("kgmem.extract.llm")


class LlmExtractor:
    """Reads dialogue with a chat model, and keeps the claims that the messages bear out.

    Args:
        chat_model: The model to ask.
        batch_size: The most turns in one call.
    """

    def __init__(self, chat_model: ChatModel, *, batch_size: int = 8) -> None:
        if not isinstance(chat_model, ChatModel):
            raise InputError(
                "LlmExtractor needs a ChatModel. Give ChatModel(url, model), or set KGMEM_LLM_URL and "
                "KGMEM_LLM_MODEL for ChatModel.from_environment()."
            )
        if type(batch_size) is not int or batch_size < 1:
            raise InputError("batch_size must be a whole number from 1.")
        self._model = chat_model
        self.batch_size = batch_size
        self.name = f"llm-{_VERSION}:{chat_model.model}"

    def extract(self, turns: Sequence[Turn], catalogue: Catalogue) -> list[list[Statement]]:
        """Raises `ExtractionError` for a reply that cannot be used, and `ModelError` if none comes."""
        statements: dict[str, list[Statement]] = {turn.episode.id: [] for turn in turns}
        for passages in calls(turns, self.batch_size):
            for turn, statement in self._read(passages, catalogue):
                statements[turn.episode.id].append(statement)
        return [list(dict.fromkeys(statements[turn.episode.id])) for turn in turns]

    def _read(self, passages: list[Passage], catalogue: Catalogue) -> Iterator[tuple[Turn, Statement]]:
        dialogue = Dialogue(passages)
        try:
            reply = self._model.complete(instructions(catalogue), dialogue.text, SCHEMA)
        except TooLongError as error:
            if len(passages) == 1:
                raise ExtractionError(str(error)) from error
            half = len(passages) // 2
            yield from self._read(passages[:half], catalogue)
            yield from self._read(passages[half:], catalogue)
            return
        results = [proposal and checked(proposal, dialogue, catalogue) for proposal in read_reply(reply)]
        if dropped := results.count(None):
            _log.warning("Dropped %d of %d claims by the LLM: no message bears them out.", dropped, len(results))
        yield from filter(None, results)
