"""What requests hold. A field has the name and the meaning of the Python argument that it becomes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from kgmem.model import KEPT_ROLES, USER, Kind

TIME = "ISO 8601: 2024-06-01 or 2024-06-01T09:30+02:00. Without an offset it is in the user's time zone."
Time = Annotated[str | None, Field(description=TIME)]
Names = Annotated[list[str], Field(fail_fast=True)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, strict=True)

    def arguments(self) -> dict[str, Any]:
        """Only what the caller gave, so that every default is `Memory`'s own."""
        return {name: getattr(self, name) for name in self.model_fields_set}


class Message(BaseModel):
    """One turn, as OpenAI and Anthropic write it. Other keys are ignored."""

    role: str = "user"
    content: str | list[dict[str, Any]] | None
    name: str | None = None
    id: str | None = None
    timestamp: Time = None
    session_id: str | None = None


# `Memory` reads messages itself, and says best what is wrong with one.
Messages = SkipValidation[str | Message | list[str | Message]]


class Add(Body):
    messages: Messages = Field(examples=[[{"role": "user", "content": "I moved to Porto last week."}]])
    session_id: str | None = None
    at: Time = None
    tags: Names | None = None
    roles: Names = list(KEPT_ROLES)
    """The roles to keep."""
    extract: bool = True


class Search(Body):
    query: str = Field(examples=["Where do I live?"])
    k: int = Field(10, ge=1, le=1000)
    kinds: Annotated[list[Kind], Field(fail_fast=True)] | None = None
    as_of: Time = None
    tags: Names | None = None
    session_id: str | None = None
    since: Time = None
    until: Time = None


class Recall(Body):
    query: str = Field(examples=["Suggest a snack."])
    max_tokens: int = 800
    as_of: Time = None
    recent: Messages = []
    """The turns that the prompt already has, which are not repeated."""


class Feedback(Body):
    query: str
    useful: Names = []
    """Ids of hits."""
    useless: Names = []


class Triple(Body):
    subject: str = Field(examples=[USER])
    predicate: str = Field(examples=["lives_in"])
    object: str = Field(examples=["Porto"])
    qualifier: str | None = None
    at: Time = None


class Remember(Triple):
    until: Time = None
    confidence: float = 1.0
    """Below 0.6 it is a hedge, which does not overturn a firm fact."""
    coexists: bool = False
    amount: str | int | float | None = None
    unit: str | None = None
    due: Time = None
    recurrence: str | None = None
    """An RFC 5545 rule, such as FREQ=WEEKLY;BYDAY=WE."""


class Correct(Body):
    fact_id: str
    object: str


class Settle(Body):
    conflict_id: str
    keep: Literal["standing", "contested"]


class Pin(Body):
    id: str
    """A fact's, a message's or a semantic node's."""


class Block(Body):
    name: str = Field(examples=["human"])
    text: str
    """Empty text removes the block."""


class Consolidate(Body):
    as_of: Time = None


class Configure(Body):
    timezone: str | None = Field(None, examples=["Europe/Lisbon"])
    week_start: str | None = None
    owner: str | None = None
    never_store: Names | None = None
    fading: bool | None = None


class Erasure(Body):
    dry_run: bool = False
    """Only say what would go."""


class Erase(Erasure):
    """Give exactly one of message_id, fact_id and matching."""

    message_id: str | None = None
    fact_id: str | None = None
    matching: str | None = None
