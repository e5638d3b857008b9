"""What a suggestion must respect. "Recommend a sight" shares no word with "I'm afraid of heights"."""

from datetime import datetime

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lifecycle import tiers
from kgmem.lifecycle.index import FactIndex
from kgmem.lifecycle.language import content, has_cue, topic, topics_in, widened
from kgmem.lifecycle.retention import Decay, Recalled
from kgmem.model import Fact
from kgmem.prompt import unread
from kgmem.prompt.query import Query
from kgmem.text import entity_key

_MOST_LIMITS, _MOST_DISLIKES, _MOST_UNPLACED, _MOST_TASTES = 8, 10, 4, 14
# Topics whose kinds are too unlike for a taste in one to bear on another.
_MIXED = frozenset({"leisure", "shopping"})
# Requests on which a fear bears only if it is of that very topic.
_HARMLESS = frozenset({"food", "music", "shopping", "education"})
_SHORT_MESSAGE = 400


def limits(memory: WorkingSet, moment: datetime, query: Query) -> list[Recalled]:
    """The fears, other people's allergies and the dislikes that bear on a request, the gravest first."""
    found: list[Recalled] = []
    people = _people(memory, moment, query)
    goes_out = any(topic(name).get("outing") for name in widened(query.topics))
    if query.is_request or (goes_out and not query.recalls and not has_cue("sum", query.text)):
        harmless = bool(query.topics) and not goes_out and all(widened([t]) & _HARMLESS for t in query.topics)
        near, unplaced, far = by_topic(_held(memory, moment, people, ["fears"]), memory, query)
        found += (near if harmless else near + unplaced + far)[:_MOST_LIMITS]
    if not query.is_request:
        return found
    predicates, owner = [*tiers.safety_predicates(memory), "diet"], entity_key(memory.settings.owner)
    others = tiers.current(memory.view(FactIndex).of(predicates), moment)
    eats = not query.topics or "food" in widened(query.topics)
    others = [
        f for f in others if f.subject_key in people or (eats and f.predicate in ("allergic_to", "diet"))
    ]
    found += [fact for fact in others if fact.subject_key != owner][:_MOST_LIMITS]
    found += unread.cautions(memory, moment, query)
    near, unplaced, far = by_topic(_held(memory, moment, people, ["dislikes"]), memory, query)
    return found + near[:_MOST_DISLIKES] + (unplaced if query.topics else unplaced + far)[:_MOST_UNPLACED]


def tastes(memory: WorkingSet, moment: datetime, query: Query) -> list[Fact]:
    """What is liked, and has not gone cold, in the topic of a request."""
    if not query.is_request:
        return []
    liked = _held(memory, moment, _people(memory, moment, query), ["favorite", "likes"])
    near, unplaced, far = by_topic(liked, memory, query)
    open_ended = query.topics <= {"gifts", "leisure", "outings"} and len(query.words) <= 3
    decay, chosen = Decay(memory, moment), near + (unplaced + far if open_ended else [])[:_MOST_UNPLACED]
    return [fact for fact in chosen[: 2 * _MOST_TASTES] if decay.tier(fact) != "cold"][:_MOST_TASTES]


def _people(memory: WorkingSet, moment: datetime, query: Query) -> list[str]:
    """The keys of the owner and of anyone whom the query names, by name or as a relative."""
    owner, index = entity_key(memory.settings.owner), memory.view(FactIndex)
    family = [p.name for p in memory.catalogue if p.category == "family"]
    relatives = tiers.owners_facts(memory, family, moment)
    named = [f.object_key for f in relatives if content(f"{f.object} {f.qualifier or ''}") & query.words]
    subjects = index.subjects(
        ["likes", "dislikes", "favorite", "fears", "diet", *tiers.safety_predicates(memory)]
    )
    named += sorted(
        key for key in subjects if (name := content(key.removeprefix("user's "))) and name <= query.words
    )
    # Where all messages have a name and no owner is set, "user" is nobody and any speaker may be asking.
    return list(
        dict.fromkeys([*named, owner] if named or owner in subjects else [owner, *sorted(subjects)[:2]])
    )


def _held(memory: WorkingSet, moment: datetime, people: list[str], predicates: list[str]) -> list[Fact]:
    index = memory.view(FactIndex)
    return [fact for key in people for fact in tiers.current(index.about(key, predicates), moment)]


def by_topic(
    facts: list[Fact], memory: WorkingSet, query: Query
) -> tuple[list[Fact], list[Fact], list[Fact]]:
    """The facts of the query's topics, those of no known topic, and the rest."""
    wanted, placed = _field(query.topics), memory.view(_Placed)
    if "travel" in wanted or "outings" in wanted:
        wanted |= {"travel", "outings"}
    exact, near, unplaced, far = [], [], [], []
    for fact in facts:
        topics, words = placed.of(fact, memory)
        if words & query.words or topics & query.topics:
            exact.append(fact)
        else:
            (near if _field(topics) & wanted else far if topics else unplaced).append(fact)
    return exact + near, unplaced, far


def _field(topics: frozenset[str]) -> frozenset[str]:
    return widened(topics) - _MIXED


class _Placed:
    """The topics and terms of the tastes that have been looked at."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[frozenset[str], frozenset[str]]] = {}

    def update(self, memory: WorkingSet, changes: Changes) -> None:
        for key in changes.facts:
            self._known.pop(key, None)

    def of(self, fact: Fact, memory: WorkingSet) -> tuple[frozenset[str], frozenset[str]]:
        if fact.id not in self._known:
            # A name says nothing of its topic, but the message around it may.
            around = (memory.episodes[key].text for key in fact.sources if key in memory.episodes)
            topics = topics_in(f"{fact.object}, {fact.qualifier or ''}") or topics_in(
                " ".join(text for text in around if len(text) <= _SHORT_MESSAGE)
            )
            self._known[fact.id] = (topics, content(fact.object))
        return self._known[fact.id]
