"""What the network is given and what its outputs mean. Training and reading share it."""

from typing import TYPE_CHECKING, NamedTuple

from kgmem.lang.segments import Span
from kgmem.model import TEAM as TEAM_SUBJECT
from kgmem.model import USER

if TYPE_CHECKING:
    from tokenizers import Tokenizer

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ATTENTION_HEADS, WIDTH = 12, 384

OUTSIDE, BEGINS, CONTINUES = range(3)
"""A token's place in an object. The first token stands for an object that goes unnamed: "I quit my job"."""
PREDICATES = tuple(
    """
    name age birthday lives_in comes_from works_at occupation studies_at studies graduated_from marital_status diet
    speaks member_of attribute spouse partner parent child sibling relative friend colleague knows has_pet likes
    dislikes favorite fears allergic_to has_condition takes_medication owns uses plays visited habit goal todo plans
    event spent did style rule mood property
    """.split()  # noqa: SIM905 - a list of strings would take a line for each
)
ENDABLE = tuple(
    """
    lives_in works_at occupation studies_at studies marital_status diet member_of attribute spouse partner has_pet
    friend colleague favorite likes dislikes fears has_condition takes_medication owns uses plays habit plans goal
    todo rule style
    """.split()  # noqa: SIM905 - a list of strings would take a line for each
)
"""What the ending model is asked about. Events stay true, a property is replaced, and an allergy must be named."""
FLAGS = ("ended", "hedged", "also", "corrects", "minor")
POINTERS = ("subject start", "subject end", "name start", "name end")
"""From an object to the tokens of its subject and of a property's name. The first token stands for no name."""
SPEAKER, TEAM = 0, -1
"""The tokens that stand for these subjects."""


class Tokens(NamedTuple):
    ids: list[int]
    spans: list[Span]
    """Of each token, in the earlier text and the message joined. Empty for a special token."""


def as_said(subject: str, speaker: str = USER) -> str:
    """A stored subject as the speaker would say it: "me", "we", "my sister" or a name."""
    return {speaker: "me", TEAM_SUBJECT: "we"}.get(subject, subject.replace(f"{speaker}'s ", "my "))


def worded(subject: str, name: str | None, value: str) -> str:
    """A property, as the network is given two to compare. An instruction is given as its own words."""
    return f"{subject} | {name or '?'} = {value}"


def tokenise(tokenizer: "Tokenizer", earlier: str, text: str) -> Tokens:
    # The tokenizer would take a line break for a space, and so lose the items of a list.
    earlier, text = earlier.replace("\n", "¶"), text.replace("\n", "¶")
    encoded = tokenizer.encode(earlier, text) if earlier else tokenizer.encode(text)
    shifts = (len(earlier) if part == 1 else 0 for part in encoded.sequence_ids)
    return Tokens(encoded.ids, [(a + shift, b + shift) for (a, b), shift in zip(encoded.offsets, shifts, strict=True)])
