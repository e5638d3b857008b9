"""Claims for the resolver's tests: by hand, and as Hypothesis strategies."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from hypothesis import strategies as st

from kgmem.catalogue import Catalogue
from kgmem.model import Claim
from kgmem.resolve import fold
from kgmem.resolve.links import Heading, Link

CATALOGUE = Catalogue()


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=number)


def claim(said, predicate, value, **fields):
    """What the user said on day `said`, in a message of its own."""
    key = f"{said}/{predicate}/{value}/{sorted(fields.items())}"
    fields = {"subject": "user", "id": f"c{key}", "episode_id": f"m{said}", "span": (0, 1), **fields}
    return Claim(predicate=predicate, object=value, said_at=day(said), recorded_at=day(said), **fields)


# A chain of wordings, a property without a name, and instructions of two predicates in one slot.
LINKS = [
    Link(Heading("Oslo", "property", "due date", ""), Heading("user", "property", "deadline", "")),
    Link(Heading("user", "property", "", "Porto"), Heading("Oslo", "property", "due date", "")),
    Link(Heading("user", "rule", "", "Porto"), Heading("user", "rule", "", "Leeds")),
    Link(Heading("user", "style", "", "Oslo"), Heading("user", "rule", "", "Porto")),
]


def facts_of(claims, aliases=(), links=LINKS):
    return fold.resolve_log(claims, CATALOGUE, aliases, links)


def holding(claims, number):
    return sorted(fact.object for fact in facts_of(claims) if fact.status_at(day(number)) == "current")


# The days run across the end of a month, since retractions are filed by month.
@st.composite
def _any_claim(draw, predicates):
    predicate = draw(st.sampled_from(predicates))
    qualifiers = {"sibling": ["sister"], "property": [None, "deadline", "due date"], "colleague": [None, "boss"]}
    start = draw(st.none() | st.integers(25, 42))
    stance = draw(st.sampled_from(["holds"] * 4 + ["ended", "past"]))
    rarely = st.sampled_from([False] * 5 + [True])
    bounded = start is not None and stance == "holds" and draw(rarely)
    return claim(
        draw(st.integers(27, 37)),
        predicate,
        draw(st.sampled_from(["Leeds", "Porto", "Oslo", "old Porto"])),
        subject=draw(st.sampled_from(["user"] * 6 + ["user's sister", "Oslo"])),
        qualifier=draw(st.sampled_from(qualifiers.get(predicate, [None]))),
        amount=draw(st.sampled_from([None, Decimal(4), Decimal(5)])) if predicate == "spent" else None,
        stance=stance,
        start=None if start is None else day(start),
        end=day(start + draw(st.integers(1, 5))) if bounded else None,
        precision=draw(st.sampled_from(["exact", "day", "week"])),
        confidence=draw(st.sampled_from([0.9, 0.9, 0.9, 0.4])),
        corrects=draw(rarely),
        coexists=draw(rarely),
        ongoing=draw(rarely),
        position=draw(st.integers(0, 1)),
    )


def _logs(*predicates):
    return st.lists(_any_claim(predicates), min_size=2, max_size=10, unique_by=lambda claim: claim.id)


work_logs = _logs("property", "property", "property", "rule", "rule", "style", "colleague")
logs = _logs(*["lives_in"] * 4, "likes", "dislikes", "allergic_to", "spent", "sibling") | work_logs
logs_without_coexistence = logs.map(lambda claims: [replace(claim, coexists=False) for claim in claims])
