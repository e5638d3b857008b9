"""Works out what has to go when a message, a fact or some text is erased."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kgmem.catalogue import Catalogue
from kgmem.errors import InputError
from kgmem.facts.amending import stored_fact
from kgmem.facts.name_cache import NameCache
from kgmem.lang.segments import Span
from kgmem.lang.words import normalise
from kgmem.model import Claim, Episode, Fact
from kgmem.privacy.restatements import Quotes, Restatements, quoting
from kgmem.resolve.matching import retracts
from kgmem.resolve.slots import Filed, file_claim, topic_of
from kgmem.resolve.timeline import same_value
from kgmem.store.protocol import Reader


@dataclass(slots=True)
class Scope:
    messages: set[str] = field(default_factory=set)
    """Ids of the messages to erase whole, with all their claims."""
    sentences: dict[str, list[Span]] = field(default_factory=dict)
    claims: set[str] = field(default_factory=set)
    spares_other_facts: bool = False
    """Whether the other claims of a cut sentence are kept."""
    quotes: Quotes = lambda text: False

    def cut(self, episode: Episode, spans: Iterable[Span]) -> None:
        if spans := list(spans):
            self.sentences.setdefault(episode.id, []).extend(spans)


def of_message(episodes: dict[str, Episode], message_id: str) -> Scope:
    if message_id not in episodes:
        raise InputError(f"This user has no message with the id {message_id!r}. List the ids with messages().")
    return Scope(messages={message_id})


def of_text(episodes: dict[str, Episode], claims: list[Claim], catalogue: Catalogue, text: str) -> Scope:
    needle = _spaced(text)
    scope = Scope(quotes=lambda other: needle in _spaced(other))
    for episode in episodes.values():
        if scope.quotes(episode.name or ""):
            scope.messages.add(episode.id)
        scope.cut(episode, quoting(episode.text, scope.quotes))
    for claim in claims:
        words = [claim.subject, claim.object, claim.qualifier or "", claim.referent or ""]
        # "user" and the catalogue's predicates are kgmem's words, not the user's.
        words += [] if claim.predicate in catalogue else [claim.predicate]
        # An amount in a message goes with its sentence.
        words += [] if claim.episode_id else [str(claim.amount or ""), claim.unit or ""]
        if any(scope.quotes(word.removeprefix("user's ")) for word in words if word != "user"):
            scope.claims.add(claim.id)
    return scope


def of_fact(
    episodes: dict[str, Episode], claims: list[Claim], catalogue: Catalogue, reader: Reader, fact_id: str
) -> Scope:
    fact = stored_fact(reader, fact_id)
    doomed = _claims_of(fact, claims, catalogue, reader)
    said = [(claim, episodes[claim.episode_id]) for claim in doomed if claim.episode_id in episodes]
    restatements = Restatements(fact.object, doomed, [episode for _, episode in said])
    scope = Scope(claims={claim.id for claim in doomed}, spares_other_facts=True, quotes=restatements.quotes)
    for claim, episode in said:
        scope.cut(episode, [claim.span, *quoting(episode.text, restatements.quotes)])
    prompts, first_said = {key for claim in doomed for key in claim.context}, min(fact.affirmed_at)
    for episode in episodes.values():
        if not episode.from_person and (episode.said_at >= first_said or episode.id in prompts):
            scope.cut(episode, restatements.within(episode))
    return scope


def _claims_of(fact: Fact, claims: list[Claim], catalogue: Catalogue, reader: Reader) -> list[Claim]:
    """The claims to erase with a fact.

    These are its own, withdrawn ones of the same value, the retractions in its messages that ended its predecessor,
    and the retractions that match no other claim.
    """
    names = NameCache.build(reader, catalogue, claims).names
    topic = [file_claim(c, catalogue, names) for c in claims if topic_of(c.slot) == topic_of(fact.slot)]
    own = [filed for filed in topic if filed.claim.id in fact.claims]
    own += [f for f in topic if f.claim.withdrawn_at and any(same_value(f, mine) for mine in own)]
    others = [f for f in topic if f not in own and f.claim.stance != "ended" and not f.claim.withdrawn_at]
    replaced = {key for version in reader.get(Fact, fact.supersedes) for key in version.claims}
    earlier = [other for other in others if other.claim.id in replaced]

    def goes(retraction: Filed) -> bool:
        if retraction.claim.episode_id in fact.sources and any(retracts(retraction, old) for old in earlier):
            return True
        return any(retracts(retraction, f) for f in own) and not any(retracts(retraction, f) for f in others)

    return [filed.claim for filed in own + [f for f in topic if f.claim.stance == "ended" and goes(f)]]


def _spaced(text: str) -> str:
    return " ".join(normalise(text).split())
