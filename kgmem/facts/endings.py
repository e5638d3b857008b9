"""Decides which facts a message ends in other words than theirs: "sold the car", for a Honda Civic.

Each decision is an ordinary claim of that message, with the fact's own words, so the fold needs no model.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import log

import numpy as np

from kgmem.catalogue import Catalogue
from kgmem.embed.protocol import Embedder
from kgmem.engine.core import Engine
from kgmem.extract.merging import HEDGED, LIKELY, SURE, VERY_SURE
from kgmem.extract.protocol import Change, Matcher
from kgmem.facts.claims import claim_of
from kgmem.facts.name_cache import aliases_in, links_in
from kgmem.lang import find_times
from kgmem.lang.segments import Span, overlap, sentence_spans
from kgmem.model import TEAM, USER, Claim, Episode, Fact, Statement, Vector
from kgmem.resolve.fold import resolve_log
from kgmem.resolve.slots import topic_of, topic_prefix

# Facts of a predicate that is less likely than this to be ended are not even loaded.
_WORTH_A_LOOK = 0.02
_MOST_FACTS, _SIMILARITY_WEIGHT = 6, 1.5

Changes = Mapping[Episode, Sequence[Change]]


def endings_in(
    engine: Engine, user_id: str, changes: Changes, claims: list[Claim], vectors: list[Vector], embedder: Embedder
) -> list[Claim]:
    """The endings to store with the new `claims`. It runs models, so call it outside any transaction."""
    matcher = engine.matcher
    if not (changes and matcher):
        return []
    catalogue, read = engine.shared().catalogue, {episode.id for episode in changes}
    subjects = {episode.id: {TEAM, episode.name or USER} for episode in changes}
    for claim in claims:
        subjects.get(claim.episode_id or "", set()).add(claim.subject)
    work = [
        (episode, change, _topics(subjects[episode.id], change, catalogue))
        for episode in sorted(changes, key=lambda episode: (episode.said_at, episode.position))
        for change in changes[episode]
    ]
    with engine.read(user_id) as reader:
        stored = reader.in_slots(Claim, {topic for *_, topics in work for topic in topics})
        # A message that is read again must meet the facts as they were without it.
        log = {claim.id: claim for claim in (*(c for c in stored if c.episode_id not in read), *claims)}
        facts = resolve_log(log.values(), catalogue, aliases_in(reader), links_in(reader))
        known = {vector.id: vector for vector in (*reader.get(Vector, [fact.claims[0] for fact in facts]), *vectors)}
    judge = _Judge(matcher, embedder, catalogue, log, known)
    return [
        claim_of(ending, episode.said_at, matcher.name, episode)
        for episode, change, topics in work
        for ending in judge.endings(episode, change, [fact for fact in facts if topic_of(fact.slot) in topics])
    ]


def _topics(subjects: set[str], change: Change, catalogue: Catalogue) -> set[str]:
    likely = (catalogue[name] for name, chance in change.predicates.items() if chance > _WORTH_A_LOOK)
    return {topic_prefix(subject, predicate) for predicate in likely for subject in subjects}


@dataclass(slots=True)
class _Judge:
    """Give it the changes in the order in which they were said."""

    matcher: Matcher
    embedder: Embedder
    catalogue: Catalogue
    claims: dict[str, Claim]
    vectors: dict[str, Vector]
    ended: set[str] = field(default_factory=set)

    def endings(self, episode: Episode, change: Change, facts: list[Fact]) -> Iterator[Statement]:
        # Where the message gives a slot a value, such as a past or a future home, the conflict rules know what ends.
        given = {fact.slot for fact in facts if episode.id in fact.sources}
        standing = [fact for fact in facts if fact.slot not in given and self._is_open(fact, episode)]
        text = episode.text[slice(*change.span)]
        # "We split up in 2015" ends nothing that was said to hold since.
        if dated := [mention.end for mention in find_times(text, episode.said_at) if mention.relation != "since"]:
            standing = [fact for fact in standing if min(fact.affirmed_at) <= max(dated)]
        shown = self._nearest(text, change, standing)
        chances = self.matcher.ends(episode, change, shown) if shown else []
        likely = [(fact, chance) for fact, chance in zip(shown, chances, strict=True) if chance >= LIKELY]
        # With two cars, "sold the car" is in doubt. So is the other car after "sold the Honda".
        ending = [fact for fact, _ in likely] + [fact for fact in facts if episode.id in fact.end_sources]
        rivals = Counter(topic_of(fact.slot) for fact in ending)
        for fact, chance in likely:
            needed = VERY_SURE if self.catalogue[fact.predicate].safety else SURE
            is_firm = chance >= needed and rivals[topic_of(fact.slot)] == 1
            self.ended |= {fact.id} if is_firm else set()
            yield self._ending(fact, round(chance, 2) if is_firm else HEDGED, episode, change)

    def _is_open(self, fact: Fact, episode: Episode) -> bool:
        """Whether it held when the message was said, and the message's own claims do not end it."""
        founder = self.claims[fact.claims[0]]
        is_earlier = (founder.said_at, founder.position) < (episode.said_at, episode.position)
        is_ended = episode.id in fact.end_sources or fact.id in self.ended
        return is_earlier and not is_ended and fact.status_at(episode.said_at) == "current"

    def _nearest(self, text: str, change: Change, facts: list[Fact]) -> list[Fact]:
        """The few that are worth reading, by their predicate's chance and their likeness to the text."""
        facts = [fact for fact in facts if fact.predicate in change.predicates and fact.claims[0] in self.vectors]
        if len(facts) <= _MOST_FACTS:
            return facts
        query = np.asarray(self.embedder.embed([text], query=True), dtype=np.float32)[0]
        rows = [np.frombuffer(self.vectors[fact.claims[0]].data, "<f2", len(query)) for fact in facts]
        likeness = np.einsum("fw,w->f", np.array(rows, dtype=np.float32), query)
        scores = _SIMILARITY_WEIGHT * likeness / (likeness.std() + 1e-6)
        scores += [log(change.predicates[fact.predicate] + 1e-9) for fact in facts]
        return [facts[at] for at in sorted(np.argsort(-scores, kind="stable")[:_MOST_FACTS])]

    def _ending(self, fact: Fact, confidence: float, episode: Episode, change: Change) -> Statement:
        founder = self.claims[fact.claims[0]]
        return Statement(
            subject=founder.subject,
            predicate=founder.predicate,
            object=founder.object,
            qualifier=founder.qualifier,
            referent=founder.referent,
            stance="ended",
            confidence=confidence,
            span=self._sentence(fact, episode, change),
            # Its words are those messages', so it is erased with the last of them.
            context=fact.sources,
        )

    def _sentence(self, fact: Fact, episode: Episode, change: Change) -> Span:
        """The one that says most of the ending, since erasing the fact cuts it."""
        sentences = [span for span in sentence_spans(episode.text) if overlap(span, change.span)]
        if len(sentences) <= 1:
            return change.span
        return max(sentences, key=lambda span: self.matcher.ends(episode, change._replace(span=span), [fact]))
