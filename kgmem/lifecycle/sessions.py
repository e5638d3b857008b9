"""A summary of each conversation: by default an extract of its most central sentences."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from math import sqrt
from typing import NamedTuple

from kgmem.facts.index import by_source
from kgmem.lang.patterns import has_cue
from kgmem.lang.segments import sentences
from kgmem.lang.words import content
from kgmem.lifecycle.amounts import Days
from kgmem.lifecycle.nodes import UserState
from kgmem.lifecycle.summariser import Summariser
from kgmem.model import Episode, Fact, Semantic
from kgmem.text import clipped

# A session that never ends is summarised in parts.
_PAUSE, _MOST_MESSAGES = timedelta(hours=6), 100
_FEWEST_TURNS, _SENTENCES, _SENTENCE_CHARACTERS, _READ_CHARACTERS = 3, 3, 200, 2_000
_FACT_WEIGHT = 3


class _Sentence(NamedTuple):
    episode: Episode
    text: str
    words: frozenset[str]
    weight: float


def session_summaries(state: UserState, summariser: Summariser) -> Iterator[Semantic]:
    stated = by_source(state.facts.values())
    for talk in _conversations(state):
        if sum(e.from_person for e in talk) >= _FEWEST_TURNS and (node := _summary(talk, stated, state, summariser)):
            yield node


def _conversations(state: UserState) -> Iterator[list[Episode]]:
    talk: list[Episode] = []
    for episode in sorted(state.episodes.values(), key=lambda e: (e.session_id, e.said_at, e.position)):
        if talk and (
            episode.session_id != talk[-1].session_id
            or episode.said_at - talk[-1].said_at > _PAUSE
            or len(talk) == _MOST_MESSAGES
        ):
            yield talk
            talk = []
        talk.append(episode)
    yield talk


def _summary(
    talk: list[Episode], stated: dict[str, list[Fact]], state: UserState, summariser: Summariser
) -> Semantic | None:
    say, key = state.say, (talk[0].id,)
    span = Days(talk[0].said_at.date(), talk[-1].said_at.date()).worded(say)

    def node(text: str, messages: list[Episode]) -> Semantic:
        facts = [fact for episode in messages for fact in stated.get(episode.id, ())]
        return state.node("session", key, text, messages=messages, watched=facts)

    def titled(text: str) -> str:
        return say("session", span=span, text=text)

    def current() -> list[_Sentence]:
        return [s for e in talk for s in _current_sentences(e, stated.get(e.id, []), state)]

    def records() -> list[str]:
        kept = current()
        turns = ((e, " ".join(s.text for s in kept if s.episode is e)) for e in talk)
        return [f"[{e.said_at.date()}] {e.speaker}: {text}" for e, text in turns if text]

    def extract() -> Semantic | None:
        chosen = _central(current())
        quotes = (f"{say.person(s.episode.speaker)}: {clipped(s.text, _SENTENCE_CHARACTERS)}" for s in chosen)
        return node(titled(" / ".join(quotes)), [s.episode for s in chosen]) if len(chosen) > 1 else None

    return summariser.summary(node("", talk), records, titled, extract)


def _current_sentences(episode: Episode, facts: list[Fact], state: UserState) -> Iterator[_Sentence]:
    """The message's sentences, less those that state what has since ended."""
    said = [(fact, content(fact.object)) for fact in facts]
    for text in sentences(episode.text[:_READ_CHARACTERS]):
        words = content(text)
        own = [fact for fact, named in said if named & words]
        if not any(fact.valid_from and fact.status_at(state.moment) == "ended" for fact in own):
            weight = _FACT_WEIGHT if own else 0.5 if has_cue("question", text) else 1
            yield _Sentence(episode, text, words, weight)


def _central(all_said: list[_Sentence]) -> list[_Sentence]:
    """The people's sentences whose words the whole conversation uses most. A word counts only once."""
    uses = Counter(word for sentence in all_said for word in sentence.words)
    candidates = {at: s for at, s in enumerate(all_said) if s.episode.from_person and len(s.words) * s.weight > 1}
    chosen, covered = [], set[str]()
    for _ in range(_SENTENCES):
        scores = {
            at: s.weight * sum(sqrt(uses[word]) for word in sorted(s.words - covered)) / sqrt(len(s.words))
            for at, s in candidates.items()
            if len(s.words - covered) > len(s.words) / 2
        }
        if scores:
            chosen.append(max(scores, key=scores.__getitem__))
            covered |= candidates[chosen[-1]].words
    return [candidates[at] for at in sorted(chosen)]
