"""Decides which earlier property or instruction a new one takes the place of."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from datetime import datetime
from typing import TypeVar

from kgmem.engine.core import Engine
from kgmem.entries import ALIAS, LINK
from kgmem.extract.protocol import Matcher
from kgmem.facts.name_cache import NameCache, aliases_in, links_in
from kgmem.lang.keys import entity_key, terms
from kgmem.lang.words import is_clipping
from kgmem.model import PROPERTY, TEAM, USER, Claim, Entry, Statement
from kgmem.resolve.links import LINKABLE, Heading, Link, Links
from kgmem.resolve.names import Alias
from kgmem.store.codec import plain
from kgmem.text import digest

# Just under one half, since the probabilities are calibrated on scenarios that were written to hold look-alikes.
LIKELY = 0.47

S = TypeVar("S", bound=Statement)


def decisions_on(engine: Engine, user_id: str, claims: Iterable[Claim]) -> list[Entry]:
    """The links for new claims, to store with them. It runs a model, so call it outside any transaction."""
    matcher = engine.matcher
    new, catalogue = _linkable(claims), engine.shared().catalogue
    if not (new and matcher):
        return []
    with engine.read(user_id) as reader:
        cache = NameCache.load(reader, catalogue)
        stored = reader.in_slots(Claim, cache.linkable) if cache else reader.since(Claim)
        links = links_in(reader)
        aliased = {entity_key(alias.mention) for alias in aliases_in(reader)}
    decided = {link.heading.key for link in links}
    known, made = {Heading.of(claim).key: claim for claim in _linkable(stored)}, []
    for claim in new:
        heading = Heading.of(claim)
        is_open = heading.key not in known and heading.key not in decided and not claim.coexists
        if is_open and (old := replaced_by(claim, _rivals(claim, known.values(), Links(links)), matcher)):
            links.append(Link(heading, Heading.of(old)))
            made.append(link_entry(links[-1], [claim.id, old.id], claim.said_at))
            made += _clipped_name(old, claim, aliased)
        # The latest come last.
        known.pop(heading.key, None)
        known[heading.key] = claim
    return made


def replaced_by(new: Statement, earlier: Iterable[S], matcher: Matcher) -> S | None:
    """The earlier statement whose place the new one most likely takes, if that is likely at all."""
    rivals = [old for old in earlier if may_be_one(old, new)]
    if renumbered := [old for old in rivals if _is_new_amount(old, new)]:
        return renumbered[-1]
    chances = matcher.replaces(new, rivals) if rivals else []
    return rivals[chances.index(max(chances))] if max(chances, default=0.0) > LIKELY else None


def may_be_one(old: Statement, new: Statement) -> bool:
    """False for statements of two kinds, for two people's instructions, and for "Unit 214" and "Unit 215"."""
    if (old.predicate == PROPERTY) != (new.predicate == PROPERTY):
        return False
    if new.predicate != PROPERTY:
        return old.subject == new.subject or {old.subject, new.subject} == {USER, TEAM}
    named = (terms(f"{each.subject} {each.qualifier or ''}") for each in (old, new))
    ours, theirs = ({word for word in words if any(map(str.isdigit, word))} for words in named)
    return ours == theirs or not (ours and theirs)


def _is_new_amount(old: Statement, new: Statement) -> bool:
    """Whether both give one thing an amount with no name: "levothyroxine 50mcg", then "levo 75"."""
    short, full = sorted((entity_key(old.subject), entity_key(new.subject)), key=len)
    are_amounts = all(s.predicate == PROPERTY and not s.qualifier and s.object[:1].isdigit() for s in (old, new))
    return are_amounts and short not in (USER, TEAM) and (short == full or is_clipping(short, full))


def link_entry(link: Link, claim_ids: Iterable[str], at: datetime) -> Entry:
    value = {"heading": plain(link.heading), "under": plain(link.under)}
    return Entry(id=LINK.id(digest(at, link)), value=value, recorded_at=at, cites=tuple(claim_ids))


def alias_entry(alias: Alias, claim_ids: Iterable[str], at: datetime) -> Entry:
    return Entry(id=ALIAS.id(digest(at, alias)), value=asdict(alias), recorded_at=at, cites=tuple(claim_ids))


def _linkable(claims: Iterable[Claim]) -> list[Claim]:
    """In the order in which they were said."""
    standing = (c for c in claims if c.predicate in LINKABLE and c.stance == "holds" and not c.withdrawn_at)
    return sorted(standing, key=lambda claim: (claim.said_at, claim.position, claim.span, claim.id))


def _rivals(new: Claim, known: Collection[Claim], links: Links) -> list[Claim]:
    """Those that it might replace. For "Unit 215" that is not "the unit", once that is linked to "Unit 214"."""
    slots = [(links.root(Heading.of(old)).key, old) for old in known]
    closed = {slot for slot, old in slots if not may_be_one(old, new)}
    return [old for slot, old in slots if slot not in closed and not _stand_side_by_side(old, new)]


def _stand_side_by_side(old: Claim, new: Claim) -> bool:
    """Two values of one message do. So does one value under two names, "node" and "postgres": it changes nothing."""
    has_two_names = bool(old.qualifier and new.qualifier) and old.object == new.object
    return has_two_names or (old.episode_id, old.said_at) == (new.episode_id, new.said_at)


def _clipped_name(old: Claim, new: Claim, aliased: set[str]) -> list[Entry]:
    """Where "levo" and "levothyroxine" have one dose, they are one medicine."""
    short, full = sorted((old.subject, new.subject), key=len)
    key = entity_key(short)
    if " " in full or key in (USER, TEAM, *aliased) or not is_clipping(key, entity_key(full)):
        return []
    return [alias_entry(Alias(short, full), [new.id, old.id], new.said_at)]
