"""What a suggestion must respect. "Recommend a sight" shares no word with "I'm afraid of heights"."""

from datetime import datetime

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lifecycle import tiers
from kgmem.lifecycle.index import FactIndex
from kgmem.lifecycle.language import content, has_cue, topics_in, widened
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
    """The fears, other people's allergies and the dislikes that bear on the query, the gravest first.

    A limit that is left out does harm, so talk of a topic brings that topic's limits even without a request.
    """
    if not (query.is_request or (query.topics and not query.recalls and not has_cue("sum", query.text))):
        return []
    people = _people(memory, moment, query)
    near, unplaced, far = by_topic(_held(memory, moment, people, ["fears"]), memory, query)
    harmless = bool(query.topics) and all(widened([name]) & _HARMLESS for name in query.topics)
    any_fear = query.goes_out or (query.is_request and not harmless)
    found: list[Recalled] = [*(near + unplaced + far if any_fear else near)[:_MOST_LIMITS]]
    if query.is_request:
        found += _others_limits(memory, moment, query, people)[:_MOST_LIMITS]
    if query.is_request or query.goes_out:
        found += unread.cautions(memory, moment, query)
    near, unplaced, far = by_topic(_held(memory, moment, people, ["dislikes", "avoids"]), memory, query)
    perhaps = [] if not query.is_request else unplaced if query.topics else unplaced + far
    return [*found, *near[:_MOST_DISLIKES], *perhaps[:_MOST_UNPLACED]]


def _others_limits(memory: WorkingSet, moment: datetime, query: Query, people: list[str]) -> list[Fact]:
    """The health of those whom a request names, and the allergies and diet of anyone who may share a meal."""
    owner, eats = entity_key(memory.settings.owner), not query.topics or "food" in widened(query.topics)
    facts = tiers.current(memory.view(FactIndex).of([*tiers.safety_predicates(memory), "diet"]), moment)
    others = (fact for fact in facts if fact.subject_key != owner)
    return [fact for fact in others if fact.subject_key in people or (eats and _limits_a_meal(fact))]


def _limits_a_meal(fact: Fact) -> bool:
    return fact.predicate in ("allergic_to", "diet") or has_cue("dietary", fact.object)


def tastes(memory: WorkingSet, moment: datetime, query: Query) -> list[Fact]:
    """What is liked, and has not gone cold, in the topic of a request."""
    if not query.is_request:
        return []
    liked = _held(memory, moment, _people(memory, moment, query), ["favorite", "likes"])
    near, unplaced, far = by_topic(liked, memory, query)
    open_ended = query.topics <= {"gifts", "leisure", "outings"} and len(query.words) <= (3 if query.topics else 1)
    decay, chosen = Decay(memory, moment), near + (unplaced + far if open_ended else [])[:_MOST_UNPLACED]
    return [fact for fact in chosen[: 2 * _MOST_TASTES] if decay.tier(fact) != "cold"][:_MOST_TASTES]


def _people(memory: WorkingSet, moment: datetime, query: Query) -> list[str]:
    """The keys of the owner and of anyone whom the query names, by name or as a relative."""
    owner, index = entity_key(memory.settings.owner), memory.view(FactIndex)
    family = [p.name for p in memory.catalogue if p.category == "family"]
    relatives = tiers.owners_facts(memory, family, moment)
    named = [f.object_key for f in relatives if content(f"{f.object} {f.qualifier or ''}") & query.words]
    subjects = index.subjects(["likes", "dislikes", "favorite", "fears", "diet", *tiers.safety_predicates(memory)])
    named += sorted(key for key in subjects if (name := content(key.removeprefix("user's "))) and name <= query.words)
    # Where all messages have a name and no owner is set, "user" is nobody and any speaker may be asking.
    return list(dict.fromkeys([*named, owner] if named or owner in subjects else [owner, *sorted(subjects)[:2]]))


def _held(memory: WorkingSet, moment: datetime, people: list[str], predicates: list[str]) -> list[Fact]:
    index = memory.view(FactIndex)
    return [fact for key in people for fact in tiers.current(index.about(key, predicates), moment)]


def by_topic(facts: list[Fact], memory: WorkingSet, query: Query) -> tuple[list[Fact], list[Fact], list[Fact]]:
    """The facts of the query's topics, those of no known topic, and the rest."""
    wanted, placed = _field(query.topics), memory.view(_Placed)
    if "travel" in wanted or "outings" in wanted:
        wanted |= {"travel", "outings"}
    if "outings" in query.topics:
        wanted |= {"drinks"}
    exact, near, unplaced, far = (list[Fact]() for _ in range(4))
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
