"""Offers the tools in each provider's shape, and carries out a model's calls."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from kgmem.errors import InputError
from kgmem.interfaces.asynchronous import AsyncMemory, blocking, off_loop
from kgmem.interfaces.tools import reading, stating, writing
from kgmem.interfaces.tools.base import Tool
from kgmem.interfaces.tools.scope import Scope, checked_names
from kgmem.interfaces.validation import explain
from kgmem.limits import checked_ids
from kgmem.memory import Memory

Provider = Literal["openai", "openai-responses", "anthropic"]

_USUAL: tuple[type[Tool], ...] = (
    reading.Search,
    reading.SearchConversation,
    reading.SearchArchive,
    reading.History,
    stating.Remember,
    stating.Retract,
    writing.EditCore,
    writing.SaveNote,
)
# For hosts that do not call `context` and `add` themselves.
_ON_REQUEST: tuple[type[Tool], ...] = (reading.Context, writing.SaveMessage)
TOOLS = {tool.name: tool for tool in _USUAL + _ON_REQUEST}


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    is_error: bool = False
    """The model's call was wrong, and `text` tells it how."""


def chosen_tools(names: Iterable[str] | None) -> dict[str, type[Tool]]:
    if names is None:
        return {tool.name: tool for tool in _USUAL}
    wanted = checked_ids(names, "names")
    if unknown := [name for name in wanted if name not in TOOLS]:
        raise InputError(f"No tool is named {unknown[0]!r}. Choose from: {', '.join(TOOLS)}.")
    return {name: TOOLS[name] for name in wanted}


class MemoryTools:
    """The tools for one user. The host names the memories here, and no argument of a model can choose one.

    Args:
        user_id: The memory that is read, and the only one that is written.
        shared: More memories to read, such as a team's.
        asker: The user's name in a team's memory. What they save there is stored under it.
        names: The tools to offer. By default all but memory_context and memory_save_message.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        user_id: str,
        shared: Iterable[str] | None = None,
        asker: str | None = None,
        names: Iterable[str] | None = None,
    ) -> None:
        self._memory, self._named = memory, checked_names(user_id, shared, asker)
        self._tools = chosen_tools(names)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._tools

    def definitions(self, provider: Provider = "openai") -> list[dict[str, Any]]:
        """What to pass as `tools=` to OpenAI's Chat Completions or Responses, or to Anthropic's Messages."""
        key = "input_schema" if provider == "anthropic" else "parameters"
        plain = [
            {"name": tool.name, "description": tool.description(), key: tool.parameters()}
            for tool in self._tools.values()
        ]
        match provider:
            case "openai":
                return [{"type": "function", "function": each} for each in plain]
            case "openai-responses":
                return [{"type": "function", **each, "strict": False} for each in plain]
            case "anthropic":
                return plain
        raise InputError("provider must be 'openai', 'openai-responses' or 'anthropic'.")

    def call(self, name: str, arguments: str | Mapping[str, Any] | None = None) -> ToolResult:
        """Runs one tool. The model's mistakes come back as results; a failing store or model is raised."""
        if name not in self:
            return ToolResult(f"Error: There is no such tool. Use one of: {', '.join(self._tools)}.", True)
        # Outside the `try`, since a store that cannot be opened is no mistake of the model's.
        scope = Scope(blocking(self._memory), *self._named)
        try:
            return ToolResult(scope.shown(_checked(self._tools[name], arguments).run(scope)))
        except InputError as error:
            return ToolResult(scope.shown(f"Error: {error}"), True)

    def answer(self, tool_call: Any) -> dict[str, Any]:
        """Runs a tool call as OpenAI or Anthropic gives it, and returns what to send back."""
        match tool_call.model_dump() if hasattr(tool_call, "model_dump") else tool_call:
            case {"type": "tool_use", "id": key, "name": name, "input": arguments}:
                result = self.call(name, arguments)
                return {"type": "tool_result", "tool_use_id": key, "content": result.text, "is_error": result.is_error}
            case {"type": "function_call", "call_id": key, "name": name, "arguments": arguments}:
                return {"type": "function_call_output", "call_id": key, "output": self.call(name, arguments).text}
            case {"id": key, "function": {"name": name, "arguments": arguments}}:
                return {"role": "tool", "tool_call_id": key, "content": self.call(name, arguments).text}
        raise InputError(
            "answer takes one of a message's tool_calls, a function_call item or a tool_use block. "
            "For any other shape, use call(name, arguments)."
        )

    async def acall(self, name: str, arguments: str | Mapping[str, Any] | None = None) -> ToolResult:
        return await off_loop(self._memory, lambda _: self.call(name, arguments))

    async def aanswer(self, tool_call: Any) -> dict[str, Any]:
        return await off_loop(self._memory, lambda _: self.answer(tool_call))


def _checked(tool: type[Tool], arguments: object) -> Tool:
    takes = f"{tool.name} takes one JSON object with: {', '.join(tool.model_fields)}."
    try:
        given = json.loads(arguments) if isinstance(arguments, str) and arguments else arguments or {}
    except (ValueError, RecursionError):
        raise InputError(f"The arguments are not valid JSON. {takes}") from None
    if not isinstance(given, Mapping):
        raise InputError(takes)
    # Models write null or "" for what they mean to leave out.
    optional = [name for name, field in tool.model_fields.items() if not field.is_required()]
    try:
        return tool.model_validate({k: v for k, v in given.items() if not (k in optional and v in (None, ""))})
    except ValidationError as error:
        raise InputError(f"{explain(error.errors())} {takes}") from None
