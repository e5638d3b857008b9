"""The records of a memory. What was said (episodes, claims) is a log; the rest is computed from it.

Every stored datetime is aware and has a fixed offset. Intervals are half-open.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from kgmem.text import digest

USER = "user"
"""The subject that "I" stands for in a message without a name."""

TEAM = "team"
"""The subject that "we" stands for in talk of work."""

PROPERTY = "property"
"""The predicate of any named value. The qualifier is its name."""

DOCUMENT = "document"
"""The role of an episode that is a passage of a document. Its name is the title."""

DEFAULT_SESSION = "default"
KEPT_ROLES = ("user", "assistant")

FIRM = 0.6
"""A claim with less confidence than this is hedged."""

Precision = Literal["year", "month", "week", "day", "exact"]
Stance = Literal["holds", "ended", "past"]
Status = Literal["current", "future", "ended", "contested"]
EndReason = Literal["superseded", "retracted", "corrected", "expired", "settled"]
Kind = Literal["episode", "fact", "semantic"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode:
    """One message, kept as written. Its id is the message's."""

    id: str
    session_id: str
    position: int
    """Its place in its session, counted in order of arrival."""
    role: str
    name: str | None = None
    text: str
    said_at: datetime
    recorded_at: datetime
    tags: tuple[str, ...] = ()
    fingerprint: str = field(default="", repr=False)
    """A digest of the speaker and the text as first sent, which recognises a message that is sent again."""
    extractors: tuple[str, ...] = ()
    """The extractors whose claims from this message stand."""
    lasting: float | None = field(default=None, repr=False)
    """An extractor's estimate that it says something worth keeping, whether or not that became a fact."""
    pending: bool = False
    """Extraction has yet to run, or failed."""
    erased: bool = field(default=False, repr=False)
    """A marker without text, which keeps a history that is sent again from bringing the message back."""

    @property
    def speaker(self) -> str:
        return self.name or self.role

    @property
    def title(self) -> str | None:
        """Of the document, if it is a passage of one."""
        return self.name if self.role == DOCUMENT else None

    @property
    def from_person(self) -> bool:
        """Only people's messages make claims."""
        return self.role == "user"


def fingerprint_of(role: str, name: str | None, text: str) -> str:
    return digest(role, name, text)


def is_currency(unit: str | None) -> bool:
    return unit is not None and len(unit) == 3 and unit.isupper()


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    """What one sentence asserts or retracts: the output of an extractor."""

    subject: str
    """A name, or `<owner>'s <role>` for someone who goes unnamed: "user's sister"."""
    predicate: str
    object: str
    """The speaker's words. Empty in a retraction that names nothing: "I quit my job"."""
    qualifier: str | None = None
    """Favourite *band*, a relative's role or a pet's kind in English, the category of a purchase."""
    referent: str | None = None
    """Whom the object stands for, if not its own text: "Pickle" for "cat Pickle", "user's mother" for "mum"."""
    stance: Stance = "holds"
    """`ended` retracts ("no longer"); `past` is "used to", with no dates given."""
    corrects: bool = False
    """The value that this replaces or retracts never held: "sorry, I meant"."""
    coexists: bool = False
    """It stands beside the slot's other values ("a second job"), or is one more occurrence ("another")."""
    ongoing: bool = False
    """It has held all the time from `start` until it was said: "since 2019"."""
    start: datetime | None = None
    """When it began, happened or (in a retraction) stopped, if the sentence says."""
    end: datetime | None = None
    precision: Precision = "exact"
    """Of `start`, which is then the first moment of that year, month, week or day."""
    due: datetime | None = None
    """When a plan, a to-do or an appointment is to happen. The fact itself holds from when it was said."""
    due_precision: Precision = "exact"
    recurrence: str | None = None
    """An RFC 5545 rule in the speaker's wall time: "FREQ=WEEKLY;BYDAY=WE;BYHOUR=15;BYMINUTE=0"."""
    amount: Decimal | None = None
    unit: str | None = None
    """An ISO currency code, or an English unit: "USD", "steps", "km"."""
    confidence: float = 0.9
    span: tuple[int, int] = (0, 0)
    """The characters of the message that say it."""
    context: tuple[str, ...] = ()
    """Ids of the earlier messages needed to read it."""
    minor: bool = False
    """It is true, but nobody would miss it. Its fact has little importance."""

    @property
    def hedged(self) -> bool:
        return self.confidence < FIRM


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim(Statement):
    """A statement in the log: who said it when, and when the store learned of it."""

    id: str
    episode_id: str | None = None
    """None for a claim made by `remember` or `retract`."""
    said_at: datetime
    position: int = 0
    extractor: str = ""
    recorded_at: datetime
    withdrawn_at: datetime | None = None
    """Set when extraction ran again and no longer made this claim, or when a caller took an ending back."""
    slot: str = ""
    """Where the claim is filed; derived from the rest (see `kgmem.resolve.slots`)."""

    @property
    def source(self) -> str | None:
        """The id of the message that says it. None too if its sentence was cut, which leaves its span empty."""
        return self.episode_id if self.span[0] < self.span[1] else None

    def as_known_at(self, moment: datetime) -> "Claim":
        """This claim before any later withdrawal."""
        return replace(self, withdrawn_at=None) if self.withdrawn_at and self.withdrawn_at > moment else self


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """One version of a triple, which holds over `[valid_from, valid_to)`."""

    id: str
    subject: str
    predicate: str
    object: str
    qualifier: str | None = None
    valid_from: datetime | None = None
    """None where the start is unknown ("I used to"). Such a version is history, and holds at no known time."""
    valid_to: datetime | None = None
    precision: Precision = "exact"
    confidence: float = 1.0
    status: Status = "current"
    """Worked out when the fact is read, and never stored."""
    sources: tuple[str, ...] = ()
    """Ids of the messages that said it, less those from which that sentence was cut."""
    amount: Decimal | None = None
    unit: str | None = None
    due: datetime | None = None
    due_precision: Precision = "exact"
    recurrence: str | None = None
    supersedes: tuple[str, ...] = ()
    """Ids of the versions that this one took over from."""
    contests: str | None = None
    """For a hedged version, the id of the firm one that it did not overturn."""
    end_reason: EndReason | None = None
    end_sources: tuple[str, ...] = ()
    """Ids of the messages that ended it."""
    user_id: str | None = None
    """Whose memory it is from, where several were read together."""
    minor: bool = field(default=False, repr=False)
    """Each of its claims is minor."""
    affirmed_at: tuple[datetime, ...] = field(default=(), repr=False)
    """Each time that it was said, oldest first."""
    partial_sources: tuple[str, ...] = field(default=(), repr=False)
    """Those of `sources` that did not give its qualifier, amount, due date or recurrence as it stands."""
    claims: tuple[str, ...] = field(default=(), repr=False)
    """Ids of the claims that assert it, the founding one first."""
    slot: str = field(default="", repr=False)
    subject_key: str = field(default="", repr=False)
    """The entity behind `subject`: facts that share a key meet at one node of the graph."""
    object_key: str = field(default="", repr=False)

    def status_at(self, moment: datetime) -> Status:
        if self.contests is not None:
            return "contested"
        if self.valid_from is None or (self.valid_to is not None and self.valid_to <= moment):
            return "ended"
        return "future" if moment < self.valid_from else "current"

    def read_at(self, moment: datetime) -> "Fact":
        """This fact with its status as of `moment`."""
        status = self.status_at(moment)
        return self if status == self.status else replace(self, status=status)


@dataclass(frozen=True, slots=True, kw_only=True)
class Semantic:
    """Knowledge derived from episodes and facts. It goes when anything that it cites is erased."""

    id: str
    kind: str
    text: str
    sources: tuple[str, ...] = ()
    """Ids of the messages that it rests on."""
    facts: tuple[str, ...] = ()
    """Ids of the facts that it rests on."""
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    data: dict[str, Any] = field(default_factory=dict)
    """Details that depend on the kind, as JSON values."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Vector:
    """The embedding of the episode, claim or semantic node with the same id, or the bytes of a page of the index."""

    id: str
    rows: int
    """One for each chunk of a long text."""
    data: bytes = field(repr=False)
    """Unit vectors as little-endian float16."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A small JSON document beside the graph: settings, aliases, feedback, pins.

    `kgmem.entries` declares the kinds. Erasure also removes an entry that `cites` an erased id.
    """

    id: str
    """`<kind>:<key>`, so that the entries of one kind are found by prefix."""
    value: dict[str, Any]
    recorded_at: datetime
    cites: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return self.id.partition(":")[0]


Record = Episode | Claim | Fact | Semantic | Vector | Entry
Recalled = Episode | Fact | Semantic
"""What search can find."""


def is_from_person(record: Recalled) -> bool:
    return isinstance(record, Episode) and record.from_person


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """One search result."""

    id: str
    kind: Kind
    text: str
    score: float
    sources: tuple[str, ...]
    """Message ids; exactly one for an episode."""
    at: datetime | None = None
    """When the message was said, or the fact or node began."""
    speaker: str | None = None
    fact: Fact | None = None
    signals: dict[str, float] = field(default_factory=dict)
    """What the scorer saw."""
    path: tuple[str, ...] = ()
    """The steps from the query, through the graph, to this hit."""
    user_id: str | None = None
    """Whose memory it is from, where several were read together."""
    title: str | None = None
    """Of the document that it is a passage of."""
    outdated: tuple[str, ...] = ()
    """For a message, a context's mark for each fact in it that no longer holds."""


@dataclass(frozen=True, slots=True)
class Context:
    """Memories ready for a prompt."""

    text: str
    hits: list[Hit]
    line_hits: tuple[int | None, ...] = ()
    """For each line between the tags, its index in `hits`. None for a block, a checkpoint or a sum."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True, kw_only=True)
class Added:
    """What a write changed."""

    episodes: tuple[str, ...] = ()
    """Ids of the messages stored."""
    skipped: int = 0
    """Messages that were already stored, erased, empty, or in a role that is not kept."""
    facts: tuple[Fact, ...] = ()
    """Versions that the write founded or confirmed."""
    superseded: tuple[Fact, ...] = ()
    """Versions that the write ended."""
    pending: tuple[str, ...] = ()
    """Ids of the messages that still await extraction."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """A text that is searched by passage, and makes no facts."""

    title: str
    text: str
    at: datetime
    tags: tuple[str, ...]
    passages: tuple[str, ...]
    """The ids of the episodes that hold it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Conflict:
    """A hedged claim against a firm fact, with a question that would settle it."""

    id: str
    standing: Fact
    contested: Fact
    question: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Erased:
    """What an erasure removed, or would remove in a dry run."""

    messages: tuple[str, ...] = ()
    """Ids of the messages removed whole."""
    redacted: tuple[str, ...] = ()
    """Ids of the messages that lost some sentences."""
    spans: dict[str, tuple[tuple[int, int], ...]] = field(default_factory=dict, hash=False)
    """For each of `messages` and `redacted`, the stretches `text[start:end]` that go, counted in code points."""
    facts: tuple[Fact, ...] = ()
    semantic: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """The blocks, checkpoints, aliases, feedback and pins that went or lost sentences: "block: human"."""
    copies: tuple[str, ...] = ()
    """Copies of this memory that erasure did not reach, each with the way to remove it."""


@dataclass(frozen=True, slots=True)
class Sizes:
    """How much a store holds, over all its users."""

    users: int
    messages: int
    """With the passages of documents."""
    facts: int
    """Every version."""
    pending: int
    """Messages that await extraction."""


@dataclass(frozen=True, slots=True)
class Browsed:
    """Where to see a user's graph in Neo4j Browser."""

    link: str
    advice: str
    """How to log in, and how to query and remove a copy if one was made."""
