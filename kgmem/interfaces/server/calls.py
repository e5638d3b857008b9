"""Makes a route of a `Memory` call. Its arguments, description and reply come from the call itself."""

from collections.abc import Callable
from inspect import Parameter, Signature, getdoc, signature
from typing import Annotated, Any, Literal, get_args, get_origin

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, create_model

from kgmem.interfaces.arguments import arguments, meaning
from kgmem.interfaces.server.access import require
from kgmem.interfaces.server.shared import Granted, Page, Paging, Served, Window, reply, whose
from kgmem.interfaces.server.tokens import Grant
from kgmem.memory import Memory
from kgmem.model import Kind


class Message(BaseModel):
    """One turn, as OpenAI and Anthropic write it. Other keys are ignored."""

    role: str = "user"
    content: str | list[dict[str, Any]] | None
    name: str | None = None
    id: str | None = None
    timestamp: str | None = None
    session_id: str | None = None


# `Memory` reads messages itself, and says best what is wrong with one.
_MESSAGES = SkipValidation[str | Message | list[str | Message]]
_NAMES = Annotated[list[str], Field(fail_fast=True)]
# By an argument's name, or else its type.
_IN_A_BODY: dict[object, Any] = {
    "messages": _MESSAGES,
    "recent": _MESSAGES,
    "k": Annotated[int, Field(ge=1, le=1000)],
    "kinds": Annotated[list[Kind], Field(fail_fast=True)] | None,
    list[str]: _NAMES,
    list[str] | None: _NAMES | None,
}


def offer(router: APIRouter, method: Literal["GET", "POST"], call: Callable[..., Any], *, writes: bool) -> None:
    """A GET takes the arguments in its query, and gives a list by pages. A POST takes them in its body."""
    wanted, result = arguments(call), signature(call).return_annotation
    user, is_paged = wanted.pop("user_id", None), method == "GET" and get_origin(result) is list
    pages_itself = wanted.keys() >= {"limit", "offset"}

    def route(
        memory: Memory, grant: Grant, body: BaseModel | None = None, paging: Window | None = None, **given: Any
    ) -> Response:
        if body is not None:
            # Only what the caller gave, so that every default is `Memory`'s own.
            given |= {name: getattr(body, name) for name in body.model_fields_set}
        for other in given.get("shared") or ():
            require(grant, other)
        if writes and user is None:
            require(grant, None, writes=True)
        run = getattr(memory, call.__name__)
        if paging and pages_itself:
            return paging.starting(run(**given, limit=paging.limit + 1, offset=paging.offset))
        found = run(**given)
        if result is None:
            return Response(status_code=204)
        return paging.of(found) if paging else reply(found)

    parameters = [_parameter("memory", Served), _parameter("grant", Granted)]
    if user is not None:
        parameters += [_parameter("user_id", Annotated[Any, Depends(whose(writes, optional=user.default is None))])]
    if is_paged:
        parameters += [_parameter("paging", Paging)]
    parameters += _in_query(call, wanted) if method == "GET" else [_parameter("body", _body(call, wanted))]
    route.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    router.add_api_route(
        f"/{call.__name__}",
        route,
        methods=[method],
        name=call.__name__,
        description=getdoc(call),
        tags=["write" if writes else "read"],
        status_code=204 if result is None else 200,
        response_model=Page[get_args(result)[0]] if is_paged else result,  # type: ignore[misc]
    )


def _in_query(call: Callable[..., Any], wanted: dict[str, Parameter]) -> list[Parameter]:
    return [
        _parameter(name, Annotated[argument.annotation, Query(description=meaning(call, name))], argument.default)
        for name, argument in wanted.items()
        if name not in ("limit", "offset")
    ]


def _body(call: Callable[..., Any], wanted: dict[str, Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (
            _IN_A_BODY.get(name, _IN_A_BODY.get(argument.annotation, argument.annotation)),
            Field(... if argument.default is argument.empty else argument.default, description=meaning(call, name)),
        )
        for name, argument in wanted.items()
    }
    name = f"{call.__name__.title().replace('_', '')}Arguments"
    return create_model(name, __config__=ConfigDict(extra="forbid", strict=True), **fields)


def _parameter(name: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
