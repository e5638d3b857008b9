"""What the routes share: the memory, the user whom a request may touch, paging and replies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from kgmem.interfaces.server.access import Refusal
from kgmem.interfaces.server.bodies import TIME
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


async def _user(
    grant: Granted,
    user_id: Annotated[str | None, Query(description="Whose memory. A token for one user implies it.")] = None,
) -> str:
    if grant.user_id is None:
        if user_id is None:
            raise Refusal(400, "Say whose memory: add ?user_id=ID to the URL.")
        return user_id
    if user_id not in (None, grant.user_id):
        raise Refusal(403, "This token is limited to another user.")
    return grant.user_id


Served = Annotated[Memory, Depends(_memory)]
User = Annotated[str, Depends(_user)]
Paging = Annotated[Window, Depends()]
TimeQuery = Annotated[str | None, Query(description=TIME)]
