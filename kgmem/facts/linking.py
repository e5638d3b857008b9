"""Decides which earlier property or instruction a new one takes the place of."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime

from kgmem.engine.core import Engine
from kgmem.entries import ALIAS, LINK
from kgmem.extract.protocol import Matcher
from kgmem.facts.name_cache import NameCache, aliases_in, links_in
from kgmem.lang.keys import entity_key, terms
from kgmem.lang.words import in_common, is_clipping
from kgmem.model import PROPERTY, TEAM, USER, Claim, Entry, Statement
from kgmem.resolve.links import LINKABLE, Heading, Link
from kgmem.resolve.names import Alias
from kgmem.store.codec import plain
from kgmem.text import digest

LIKELY = 0.5


def decisions_on(engine: Engine, user_id: str, claims: Iterable[Claim]) -> list[Entry]:
    """The links for new claims, to store with them. It runs a model, so call it outside any transaction."""
    matcher = next((extractor for extractor in engine.extractors if isinstance(extractor, Matcher)), None)
    new, catalogue = _linkable(claims), engine.shared().catalogue
    if not (new and matcher):
        return []
    with engine.read(user_id) as reader:
        cache = NameCache.load(reader, catalogue)
        stored = reader.in_slots(Claim, cache.linkable) if cache else reader.since(Claim)
        decided = {link.heading.key for link in links_in(reader)}
        aliased = {entity_key(alias.mention) for alias in aliases_in(reader)}
    known, made = {Heading.of(claim).key: claim for claim in _linkable(stored)}, []
    for claim in new:
        heading = Heading.of(claim)
        if heading.key not in known and heading.key not in decided and not claim.coexists:
            rivals = [old for old in known.values() if _is_said_apart(old, claim) and may_be_one(old, claim)]
            chances = matcher.replaces(claim, rivals) if rivals else []
            if max(chances, default=0.0) > LIKELY:
                old = rivals[chances.index(max(chances))]
                made.append(link_entry(Link(heading, Heading.of(old)), [claim.id, old.id], claim.said_at))
                made += _clipped_name(old, claim, aliased)
        # The latest come last.
        known.pop(heading.key, None)
        known[heading.key] = claim
    return made


def may_be_one(old: Statement, new: Statement) -> bool:
    """Whether two statements are of one kind, and could be about one thing. "Unit 214" is never "Unit 215"."""
    if (old.predicate == PROPERTY) != (new.predicate == PROPERTY):
        return False
    if new.predicate != PROPERTY:
        return old.subject == new.subject or {old.subject, new.subject} == {USER, TEAM}
    ours, theirs = (terms(f"{each.subject} {each.qualifier or ''}") for each in (old, new))
    numbers = [{word for word in side if any(map(str.isdigit, word))} for side in (ours, theirs)]
    if all(numbers) and numbers[0] != numbers[1]:
        return False
    if old.subject == new.subject or not {USER, TEAM}.isdisjoint((old.subject, new.subject)):
        return True
    return bool(in_common(terms(old.subject), theirs) or in_common(terms(new.subject), ours))


def link_entry(link: Link, claim_ids: Iterable[str], at: datetime) -> Entry:
    value = {"heading": plain(link.heading), "under": plain(link.under)}
    return Entry(id=LINK.id(digest(at, link)), value=value, recorded_at=at, cites=tuple(claim_ids))


def _linkable(claims: Iterable[Claim]) -> list[Claim]:
    """In the order in which they were said."""
    standing = (c for c in claims if c.predicate in LINKABLE and c.stance == "holds" and not c.withdrawn_at)
    return sorted(standing, key=lambda claim: (claim.said_at, claim.position, claim.span, claim.id))


def _is_said_apart(old: Claim, new: Claim) -> bool:
    """What one message states side by side stands side by side."""
    return (old.episode_id, old.said_at) != (new.episode_id, new.said_at)


def _clipped_name(old: Claim, new: Claim, aliased: set[str]) -> list[Entry]:
    """Where "levo" and "levothyroxine" have one dose, they are one medicine."""
    short, full = sorted((old.subject, new.subject), key=len)
    key = entity_key(short)
    if " " in full or key in (USER, TEAM, *aliased) or not is_clipping(key, entity_key(full)):
        return []
    alias = Alias(short, full)
    return [Entry(id=ALIAS.id(digest(alias)), value=asdict(alias), recorded_at=new.said_at, cites=(new.id, old.id))]
