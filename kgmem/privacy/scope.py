"""Works out what has to go when a message, a fact or some text is erased."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kgmem.errors import InputError
from kgmem.lang import find_times
from kgmem.lang.keys import terms
from kgmem.lang.segments import Span
from kgmem.lang.words import has_whole, normalise
from kgmem.model import USER, Claim, EndReason, Episode, Fact
from kgmem.privacy.log import Log, words_of
from kgmem.privacy.restatements import Quotes, Restatements, quoting
from kgmem.resolve.matching import distinct, retracts
from kgmem.resolve.slots import Filed
from kgmem.resolve.timeline import same_value


@dataclass(slots=True)
class Scope:
    messages: set[str] = field(default_factory=set)
    """Ids of the messages to erase whole, with all their claims."""
    sentences: dict[str, list[Span]] = field(default_factory=dict)
    claims: set[str] = field(default_factory=set)
    quotes: Quotes = lambda text: False
    takes: Callable[[Claim], bool] = lambda claim: True
    """Whether a claim that was read from text that goes must go with it."""
    final: tuple[EndReason, ...] = ()
    """A version that ended for one of these reasons stays ended, though the claim that ended it goes."""

    def cut(self, episode: Episode, spans: Iterable[Span]) -> None:
        if spans := list(spans):
            self.sentences.setdefault(episode.id, []).extend(spans)


def of_message(log: Log, message_id: str) -> Scope:
    if message_id not in log.episodes:
        raise InputError(f"This user has no message with the id {message_id!r}. List the ids with messages().")
    return Scope(messages={message_id})


def of_text(log: Log, text: str, *, whole_words: bool) -> Scope:
    needle = _spaced(text)
    parts = set(terms(needle))

    def quotes(other: str) -> bool:
        return has_whole(needle, _spaced(other)) if whole_words else needle in _spaced(other)

    def takes(claim: Claim) -> bool:
        """It has a part of the text ("Oslo" for "lives in Oslo"), or may have it in another form."""
        said = log.episodes[claim.episode_id or ""].text[slice(*claim.span)]
        held = [log.catalogue.sentence(claim, said).removeprefix(USER), *words_of(claim)]
        if claim.start or claim.end or claim.due or claim.recurrence:
            held += [said[slice(*mention.span)] for mention in find_times(said, claim.said_at)]
        is_reworded = claim.amount is not None or (quotes(said) and not _has_part(said, claim.object))
        return is_reworded or any(quotes(each) or not parts.isdisjoint(terms(normalise(each))) for each in held)

    scope = Scope(quotes=quotes, takes=takes, final=("corrected",))
    for episode in log.episodes.values():
        if quotes(episode.name or ""):
            scope.messages.add(episode.id)
        scope.cut(episode, quoting(episode.text, quotes))
    for claim in log.claims.values():
        # The catalogue's predicates are kgmem's words, not the user's.
        words = words_of(claim) + ([] if claim.predicate in log.catalogue else [claim.predicate])
        # An amount in a message goes with its sentence.
        words += [] if claim.source else [str(claim.amount or ""), claim.unit or ""]
        if any(map(quotes, words)):
            scope.claims.add(claim.id)
    return scope


def of_fact(log: Log, fact: Fact) -> Scope:
    doomed = _claims_of(fact, log)
    said = [(claim, log.episodes[claim.episode_id]) for claim in doomed if claim.episode_id in log.episodes]
    sources = {episode.id: episode for _, episode in said}
    restatements = Restatements(fact.object, doomed, sources.values())
    quotes = restatements.quotes
    scope = Scope(quotes=quotes, takes=lambda claim: quotes(claim.object), final=("corrected", "settled"))
    scope.claims = {claim.id for claim in doomed}
    for claim, episode in said:
        scope.cut(episode, [claim.span])
    prompts, first_said = {key for claim in doomed for key in claim.context}, min(fact.affirmed_at)
    for episode in log.episodes.values():
        if episode.id in sources:
            scope.cut(episode, quoting(episode.text, quotes))
        elif not episode.from_person and (episode.said_at >= first_said or episode.id in prompts):
            scope.cut(episode, restatements.within(episode))
    return scope


def _claims_of(fact: Fact, log: Log) -> list[Claim]:
    """The claims to erase with a fact.

    These are its own; those of the same value that were withdrawn, contested or corrected; the retractions in its
    messages that ended its predecessor; and the retractions of it that no other version needs.
    """
    topic, versions = log.folded([fact.slot])
    own = set(fact.claims)
    values = distinct(filed for filed in topic if filed.claim.id in own)
    unheld = (v for v in versions if v.founder.asserts and (v.contests or v.end_reason == "corrected"))
    twins = [member for version in unheld for member in version.members if member.slot == fact.slot]
    twins += [filed for filed in topic if filed.claim.withdrawn_at]
    own |= {twin.claim.id for twin in twins if any(same_value(twin, value) for value in values)}

    # A doubt that only says the fact may have ended is nothing without the fact.
    kept = [v for v in versions if (v.doubted or v).founder.claim.id not in own and v.founder.claim.id not in own]
    others = distinct(member for version in kept if not version.doubted for member in version.members)
    enders = [(version, version.ended_by.claim) for version in kept if version.ended_by and not version.contests]
    needed = {member.claim.id for version in kept for member in version.members} | {ender.id for _, ender in enders}
    messages = {log.claims[key].episode_id for key in own & log.claims.keys()} - {None}
    replaced = [ender for version, ender in enders if version.id in fact.supersedes and not ender.corrects]
    own |= {ender.id for ender in replaced if ender.stance != "holds" and ender.episode_id in messages}

    def goes(retraction: Filed) -> bool:
        named = [value for value in values if retracts(retraction, value)]
        # One that is left, such as "I quit my job", may end the version that holds again.
        is_exact = retraction.claim.stance == "past" or any(same_value(retraction, value) for value in named)
        return bool(named) and (is_exact or not any(retracts(retraction, other) for other in others))

    own |= {f.claim.id for f in topic if f.claim.stance != "holds" and f.claim.id not in needed and goes(f)}
    return [claim for claim in log.claims.values() if claim.id in own]


def _has_part(text: str, words: str) -> bool:
    return _spaced(words) in _spaced(text) or not set(terms(normalise(words))).isdisjoint(terms(normalise(text)))


def _spaced(text: str) -> str:
    return " ".join(normalise(text).split())
