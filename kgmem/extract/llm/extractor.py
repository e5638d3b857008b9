"""The extractor itself: one call for each batch of turns."""

import logging
from collections.abc import Sequence

from kgmem.catalogue import Catalogue
from kgmem.errors import ExtractionError, InputError
from kgmem.extract.llm.checking import checked
from kgmem.extract.llm.prompt import Dialogue, Passage, calls, instructions
from kgmem.extract.llm.reply import SCHEMA, read_reply
from kgmem.extract.protocol import Turn
from kgmem.llm import ChatModel, PromptError, TooLongError
from kgmem.model import Statement

_VERSION = 2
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
        """Raises `ExtractionError` if these turns get no usable reply, and `ModelError` if the endpoint fails."""
        statements: dict[str, list[Statement]] = {turn.episode.id: [] for turn in turns}
        for passages in calls(turns, self.batch_size):
            for turn, statement in self._read(passages, catalogue):
                statements[turn.episode.id].append(statement)
        return [list(dict.fromkeys(statements[turn.episode.id])) for turn in turns]

    def _read(self, passages: list[Passage], catalogue: Catalogue) -> list[tuple[Turn, Statement]]:
        dialogue = Dialogue(passages)
        try:
            proposals = read_reply(self._model.complete(instructions(catalogue), dialogue.text, SCHEMA))
        except (PromptError, ExtractionError) as error:
            if half := len(passages) // 2:
                if isinstance(error, TooLongError):
                    return self._read(passages[:half], catalogue) + self._read(passages[half:], catalogue)
            elif passages[0].turn.earlier:
                # The cause may be an earlier message, which must not fail every one that it is shown with.
                return self._read([passages[0].with_less_context()], catalogue)
            raise ExtractionError(str(error)) from error
        results = [checked(proposal, dialogue, catalogue) if proposal else None for proposal in proposals]
        if dropped := results.count(None):
            _log.warning("Dropped %d of %d claims by the LLM: no message bears them out.", dropped, len(results))
        return [result for result in results if result]
