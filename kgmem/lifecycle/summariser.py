"""Writes summaries and reflections with an LLM if there is one, and reuses those whose input has not changed."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from kgmem.errors import ModelError
from kgmem.lang import DEFAULT
from kgmem.lang.wording import Wording
from kgmem.llm import ChatModel, PromptError, Schema
from kgmem.model import Semantic
from kgmem.resources import lexicon
from kgmem.text import clipped, digest, escape, storable

_READ_CHARACTERS, _SHORTEST_LINE, _WRITTEN_CHARACTERS, _MOST_INSIGHTS = 12_000, 80, 1_000, 3
_INSIGHTS: Schema = {
    "type": "object",
    "properties": {"insights": {"type": "array", "items": {"type": "string"}}},
    "required": ["insights"],
    "additionalProperties": False,
}


class Summariser:
    def __init__(self, llm: ChatModel | None, standing: Mapping[str, Semantic], say: Wording) -> None:
        self._llm, self._standing, self._say = llm, standing, say
        self._reachable = True
        self.failures: list[ModelError] = []

    def summary(
        self,
        whole: Semantic,
        records: Callable[[], list[str]],
        titled: Callable[[str], str],
        extract: Callable[[], Semantic | None],
    ) -> Semantic | None:
        """The stored summary if its input is unchanged, else the LLM's summary of `records()`, else `extract()`.

        `whole` has no text yet, and cites all that there is to summarise.
        """
        if stored := self._stored(whole):
            return stored
        extracted = extract()
        if extracted and (text := self._ask(whole.kind, records)):
            return self._signed(replace(whole, text=titled(clipped(text, _WRITTEN_CHARACTERS))), whole)
        return extracted and replace(extracted, data=extracted.data | {"input": self._input(whole)})

    def reflection(self, whole: Semantic, records: list[str]) -> Semantic | None:
        """A node of the LLM's insights from the records. It cites them all, since any may have shaped it."""
        if stored := self._stored(whole):
            return stored
        if (reply := self._ask("reflection", lambda: records, _INSIGHTS)) is None:
            return None
        insights = _insights(reply)
        if insights is None:
            self.failures.append(ModelError("The LLM's reflections were not the JSON asked for. Try a stronger model."))
        text = " ".join(clipped(insight, _WRITTEN_CHARACTERS // _MOST_INSIGHTS) for insight in insights or [])
        return self._signed(replace(whole, text=self._say("reflection", text=text)), whole) if text else None

    def _stored(self, whole: Semantic) -> Semantic | None:
        stored = self._standing.get(whole.id)
        if stored is None or stored.data.get("input") != self._input(whole):
            return None
        # A worker without an LLM keeps what another worker's LLM wrote.
        return stored if self._llm is None or stored.data.get("author") == self._llm.model else None

    def _input(self, whole: Semantic) -> str:
        is_translated = self._say.language != DEFAULT.name
        return digest(whole.sources, whole.data, whole.valid_from, whole.valid_to, is_translated)

    def _signed(self, node: Semantic, whole: Semantic) -> Semantic:
        author = self._llm and self._llm.model
        return replace(node, data=node.data | {"input": self._input(whole), "author": author})

    def _ask(self, task: str, records: Callable[[], list[str]], schema: Schema | None = None) -> str | None:
        if self._llm is None or not self._reachable:
            return None
        prompts, lines = lexicon("summaries"), records()
        system = prompts[task] + prompts["rules"].format(language=self._say.language.title())
        longest = max(_SHORTEST_LINE, _READ_CHARACTERS // len(lines))
        data = "\n".join(["<records>", *(escape(clipped(line, longest)) for line in lines), "</records>"])
        try:
            reply = storable(self._llm.complete(system, data, schema)).strip()
        except ModelError as error:
            self.failures.append(error)
            # An endpoint that is down is not asked again for every other summary.
            self._reachable = isinstance(error, PromptError)
            return None
        if not reply:
            self.failures.append(ModelError("The LLM's reply was empty. Check the model."))
        return reply or None


def _insights(reply: str) -> list[str] | None:
    match = re.match(r"[^{\[]*+(.*[}\]])", reply, re.DOTALL)
    try:
        value = json.loads(match[1] if match else reply)
    except (ValueError, RecursionError):
        return None
    items = value.get("insights") if isinstance(value, dict) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        return None
    return [storable(item) for item in items if item.strip()][:_MOST_INSIGHTS]
