"""The reader's encoder: a multilingual BERT with our adapter."""

from kgmem.embed.bert import Bert
from kgmem.embed.protocol import Matrix
from kgmem.extract.reader.scheme import ENCODER, Tokens, tokenise


class Encoder:
    """Threads may share it."""

    def __init__(self, weights: dict[str, Matrix]) -> None:
        adapter = {name: value for name, value in weights.items() if name.startswith("layers.")}
        self._bert = Bert(ENCODER, max_tokens=512, adapter=adapter)

    def tokens(self, earlier: str, text: str) -> Tokens:
        return tokenise(self._bert.tokenizer, earlier, text)

    def states(self, tokens: Tokens) -> Matrix:
        """A row for each token."""
        return self._bert.states(tokens.ids)
