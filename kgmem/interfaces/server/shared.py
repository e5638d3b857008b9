"""What the routes share: the memory, the user whom a request may touch, paging and replies."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from kgmem.interfaces.server.access import Refusal, require
from kgmem.interfaces.server.tokens import Grant
from kgmem.jsonable import jsonable
from kgmem.memory import Memory

T = TypeVar("T")

# The guard has checked the token already. This puts it in the OpenAPI document.
_BEARER = HTTPBearer(auto_error=False, description="From `kgmem token create`, if the server has tokens.")


@dataclass(frozen=True)
class Page(Generic[T]):
    """Part of a list. Ask again with offset=next_offset until that is null."""

    items: list[T]
    next_offset: int | None


@dataclass(frozen=True)
class Problem:
    """The cause and the fix. It quotes no message text."""

    detail: str


PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request was refused, and nothing was written."},
    "5XX": {"model": Problem, "description": "The store, a model or an extractor failed."},
}


@dataclass(frozen=True)
class Window:
    limit: Annotated[int, Query(ge=1, le=1000)] = 100
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0

    def of(self, everything: Sequence[object]) -> Response:
        return self.starting(everything[self.offset : self.offset + self.limit + 1])

    def starting(self, from_offset: Sequence[object]) -> Response:
        """The page, from the items at `offset` onwards. Pass one more than `limit` to show that a next page exists."""
        following = self.offset + self.limit if len(from_offset) > self.limit else None
        return reply(Page(list(from_offset[: self.limit]), following))


def reply(result: object) -> Response:
    return JSONResponse(jsonable(result))


async def _memory(request: Request) -> Memory:
    memory: Memory = request.app.state.memory
    return memory


async def _grant(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Grant:
    grant: Grant = request.state.grant
    return grant


Granted = Annotated[Grant, Depends(_grant)]


def whose(writes: bool, *, optional: bool = False) -> Callable[..., Awaitable[str | None]]:
    """Gives the memory that a request names, if its token may read or write it. With `optional`, none means all."""

    async def named(
        grant: Granted,
        user_id: Annotated[str | None, Query(description="Whose memory. A token with a user implies it.")] = None,
    ) -> str | None:
        user_id = grant.user_id if user_id is None else user_id
        if user_id is None and not optional:
            raise Refusal(400, "Say whose memory: add ?user_id=ID to the URL.")
        require(grant, user_id, writes=writes)
        return user_id

    return named


Served = Annotated[Memory, Depends(_memory)]
Readable = Annotated[str, Depends(whose(writes=False))]
Paging = Annotated[Window, Depends()]
