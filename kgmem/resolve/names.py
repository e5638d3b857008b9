"""Entity resolution: from a mention to a name, by the user's merges and splits and their named relatives."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from kgmem.catalogue import Catalogue
from kgmem.lang.keys import entity_key
from kgmem.model import Claim
from kgmem.resolve.links import Heading, Link, Links

_POSSESSIVE = "'s "
_BROAD_ROLES = {"spouse": ("wife", "husband"), "partner": ("girlfriend", "boyfriend", "fiancé", "fiancée")}
"""Each broad role with its narrower ones. One person may be called by either, and one holds it at a time."""


@dataclass(frozen=True, slots=True)
class Alias:
    """A merge of `mention` into `entity`. With no entity, a split: the mention stands only for itself."""

    mention: str
    entity: str | None


@dataclass(frozen=True, slots=True, order=True)
class Role:
    """From `since`, `name` is known to be `owner`'s `role`."""

    since: datetime
    owner: str
    role: str
    name: str
    exclusive: bool
    """A later holder replaces an earlier one, as with a wife but not with a sister."""


def words_for(role: str) -> list[str]:
    """What the holder of a role may be called: a wife is a spouse, and a spouse may be a wife."""
    return [role, *_BROAD_ROLES.get(role, ()), *(broad for broad, narrow in _BROAD_ROLES.items() if role in narrow)]


def names_a_role(claim: Claim, catalogue: Catalogue) -> bool:
    """Whether the claim says who someone's relative or pet is."""
    return (
        catalogue[claim.predicate].category == "family"
        and claim.qualifier is not None
        and bool(claim.object)
        and _POSSESSIVE not in (claim.referent or claim.object)
    )


def roles_in(claims: Iterable[Claim], catalogue: Catalogue) -> list[Role]:
    """The roles that the claims name. Saying one again adds nothing."""
    naming = [c for c in claims if names_a_role(c, catalogue) and c.withdrawn_at is None and not c.hedged]
    holders: dict[tuple[str, str], list[Role]] = {}
    for claim in sorted(naming, key=lambda c: (c.said_at, c.position, c.span, c.id)):
        exclusive = catalogue[claim.predicate].cardinality == "single"
        role = Role(claim.said_at, claim.subject, claim.qualifier or "", claim.referent or claim.object, exclusive)
        known = holders.setdefault((entity_key(role.owner), entity_key(role.role)), [])
        same = [other for other in known if entity_key(other.name) == entity_key(role.name)]
        if claim.corrects:
            known[:] = known[:-1] if exclusive and claim.stance == "holds" else [r for r in known if r not in same]
        if claim.stance == "holds" and not any(other in same for other in (known[-1:] if exclusive else known)):
            known.append(role)
    return sorted(role for known in holders.values() for role in known)


class Names:
    """Resolves mentions. Names that are merely alike ("Unit 214", "Unit 215") never merge."""

    def __init__(self, aliases: Iterable[Alias] = (), roles: Iterable[Role] = (), links: Iterable[Link] = ()) -> None:
        """`aliases` and `links` are in the order in which they were made, and `roles` sorted."""
        self.links = Links(links)
        self._merged: dict[str, str] = {}
        self._apart: set[str] = set()
        for alias in aliases:
            key = entity_key(alias.mention)
            self._merged.pop(key, None)
            self._apart.discard(key)
            if alias.entity is None:
                self._apart.add(key)
            elif entity_key(self._follow(alias.entity)) != key:
                self._merged[key] = alias.entity
        self._holders: dict[str, list[Role]] = {}
        for role in roles:
            for word in words_for(role.role):
                self._holders.setdefault(entity_key(word), []).append(role)

    def resolve(self, mention: str, said_at: datetime) -> str:
        """The name of the entity that `mention` meant at `said_at`, or the mention itself if that is not certain."""
        return self._resolve(mention, said_at, depth=3)

    def depends_on_roles(self, claim: Claim) -> bool:
        """Whether naming a relative or a pet could change whom the claim is about."""
        root = self.links.root(Heading.of(claim))
        mentions = (root.subject, root.value, claim.referent or claim.object)
        return any(_POSSESSIVE in self._follow(mention) for mention in mentions)

    def _resolve(self, mention: str, said_at: datetime, depth: int) -> str:
        mention = self._follow(mention)
        owner, possessive, role = mention.rpartition(_POSSESSIVE)
        # Owners are mentions too, and a depth keeps roles that name each other from looping.
        if not possessive or not depth or entity_key(mention) in self._apart:
            return mention
        owner = self._resolve(owner, said_at, depth - 1)
        holders = [
            holder
            for holder in self._holders.get(entity_key(role), ())
            if entity_key(self._resolve(holder.owner, holder.since, depth - 1)) == entity_key(owner)
        ]
        known = [holder for holder in holders if holder.since <= said_at]
        if holders and holders[0].exclusive:
            return self._follow((known[-1] if known else holders[0]).name)
        names = {entity_key(name): name for name in (self._follow(holder.name) for holder in known or holders)}
        return names.popitem()[1] if len(names) == 1 else f"{owner}{possessive}{role}"

    def _follow(self, mention: str) -> str:
        seen = set()
        while self._merged and (key := entity_key(mention)) in self._merged and key not in seen:
            seen.add(key)
            mention = self._merged[key]
        return mention
