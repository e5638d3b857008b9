"""A tool is one class: its docstring and fields are what the model sees, and `run` is what it does."""

import inspect
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import NullableSchema

from kgmem.interfaces.tools.scope import Scope
from kgmem.lang.patterns import cue
from kgmem.lang.words import normalise, role_named
from kgmem.model import USER, Added, Fact, Hit

PAGE_SIZE = 10


def _as_stored(subject: str) -> str:
    """Models write a subject as the user said it, or as a line showed it: "me", "用户", "用户的妈妈"."""
    said = normalise(subject).strip()
    if cue("the_user").fullmatch(said):
        return USER
    owner = cue("the_users").match(said)
    role = owner and role_named(said[owner.end() :])
    return f"{USER}'s {role}" if role else subject


Subject = Annotated[str, AfterValidator(_as_stored)]
Page = Annotated[int, Field(ge=1, le=100, description="Which page of results.")]


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True)

    name: ClassVar[str]
    writes: ClassVar[bool] = False
    overwrites: ClassVar[bool] = False
    """What it replaces is not kept as history."""

    def run(self, scope: Scope) -> str:
        raise NotImplementedError

    @classmethod
    def description(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split())

    @classmethod
    def parameters(cls) -> dict[str, Any]:
        schema = cls.model_json_schema(schema_generator=_PlainSchema)
        for field in schema["properties"].values():
            if field.get("default", "") is None:
                del field["default"]
        return {key: value for key, value in schema.items() if key not in ("title", "description")}


class _PlainSchema(GenerateJsonSchema):
    """Without titles, which cost tokens, and without unions with null, which some providers refuse."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def nullable_schema(self, schema: NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


def paged(scope: Scope, found: Sequence[Hit | Fact], page: int, query: str = "", as_of: str | None = None) -> str:
    """One page of `found`, which must reach one item past it if there are more."""
    shown = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    if not shown:
        return "There are no more results." if found else "Nothing was found."
    more = f"\nFor more, call again with page={page + 1}." if len(found) > page * PAGE_SIZE else ""
    return scope.render(shown, query, as_of) + more


def changes(scope: Scope, done: str, added: Added) -> str:
    """What was done, and then the facts that it made and ended."""
    changed = list(dict.fromkeys([*added.facts[:PAGE_SIZE], *added.superseded[:PAGE_SIZE]]))
    return f"{done}\n{scope.render(changed)}" if changed else done
