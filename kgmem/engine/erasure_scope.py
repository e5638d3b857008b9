"""Works out what has to go when a message, a fact or some text is erased."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kgmem.catalogue import Catalogue
from kgmem.engine.amend import stored_fact
from kgmem.engine.filing import aliases_in
from kgmem.engine.redaction import Span
from kgmem.errors import InputError
from kgmem.model import Claim, Episode, Fact
from kgmem.resolve.matching import retracts
from kgmem.resolve.names import Names, roles_in
from kgmem.resolve.slots import Filed, file_claim, topic_of
from kgmem.resolve.timeline import same_value
from kgmem.store.protocol import Reader
from kgmem.text import fold, sentence_spans, terms, tokens

_REPLY_TURNS = 3


@dataclass(slots=True)
class Scope:
    messages: set[str] = field(default_factory=set)
    """Go whole, with all their claims."""
    sentences: dict[str, list[Span]] = field(default_factory=dict)
    claims: set[str] = field(default_factory=set)
    spares_other_facts: bool = False
    """Whether what else a cut sentence said stays."""
    quotes: Callable[[str], bool] = lambda text: False
    """Whether a text holds the erased words."""

    def cut(self, episode: Episode, spans: Iterable[Span]) -> None:
        if spans := list(spans):
            self.sentences.setdefault(episode.id, []).extend(spans)

    def quoting(self, text: str) -> list[Span]:
        """The sentences that hold the erased words; all of them if the words run across several."""
        if not self.quotes(text):
            return []
        sentences = sentence_spans(text)
        found = [(start, end) for start, end in sentences if self.quotes(text[start:end])]
        rest = " ".join(text[start:end] for start, end in sentences if (start, end) not in found)
        return sentences if not found or self.quotes(rest) else found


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
        scope.cut(episode, scope.quoting(episode.text))
    for claim in claims:
        words = [claim.subject, claim.object, claim.qualifier or "", claim.referent or ""]
        # "user" and the catalogue's predicates are kgmem's words, not the user's.
        words += [] if claim.predicate in catalogue else [claim.predicate]
        if any(scope.quotes(word.removeprefix("user's ")) for word in words if word != "user"):
            scope.claims.add(claim.id)
    return scope


def of_fact(
    episodes: dict[str, Episode], claims: list[Claim], catalogue: Catalogue, reader: Reader, fact_id: str
) -> Scope:
    fact = stored_fact(reader, fact_id)
    doomed = _claims_of(fact, claims, catalogue, reader)
    names = [_mentions(c.referent) for c in doomed if c.referent and c.referent in fact.object]
    whole = [_mentions(fact.object), *names]
    scope = Scope(
        claims={claim.id for claim in doomed},
        spares_other_facts=True,
        quotes=lambda text: any(test(text) for test in whole),
    )
    # A reply that follows at once may repeat only a part: "diabetes" for "type 2 diabetes".
    parts = [*whole, *map(_mentions, _key_words(fact.object))]
    reply = Scope(quotes=lambda text: any(test(text) for test in parts))
    prompts, replies = {key for claim in doomed for key in claim.context}, set()
    for claim in doomed:
        if episode := episodes.get(claim.episode_id or ""):
            scope.cut(episode, [claim.span, *scope.quoting(episode.text)])
            replies |= {(episode.session_id, episode.position + n + 1) for n in range(_REPLY_TURNS)}
    first_said = min(fact.affirmed_at)
    for episode in episodes.values():
        if not episode.from_person and (episode.said_at >= first_said or episode.id in prompts):
            is_reply = (episode.session_id, episode.position) in replies
            scope.cut(episode, (reply if is_reply else scope).quoting(episode.text))
    return scope


def _key_words(value: str) -> list[str]:
    """The phrase's last word, which is usually its head, and any names in it."""
    words = [word for word in value.split() if terms(word) and not word.isdigit()]
    return words[-1:] + [word for word in words if word.istitle()]


def _claims_of(fact: Fact, claims: list[Claim], catalogue: Catalogue, reader: Reader) -> list[Claim]:
    """Its claims, withdrawn readings of the same, and the retractions that made room for it or end only it."""
    names = Names(aliases_in(reader), roles_in(claims, catalogue))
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


def _mentions(value: str) -> Callable[[str], bool]:
    """A test for the value's words in any form or order. "Tea" is not in "steak"."""
    content, words = set(terms(value)), set(tokens(value))
    if len(value) == 1 and not value.isascii():
        return lambda text: value in text
    if content:
        return lambda text: content <= set(terms(text))
    return lambda text: bool(words) and words <= set(tokens(text))


def _spaced(text: str) -> str:
    return " ".join(fold(text).split())
