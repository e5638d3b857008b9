"""A summary of each topic in a person's life, found as a community of the entity graph."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from kgmem.lang.keys import entity_key
from kgmem.lang.topics import topics_in
from kgmem.lang.words import content
from kgmem.lifecycle.nodes import UserState
from kgmem.lifecycle.summariser import Summariser
from kgmem.model import USER, Fact, Semantic

_FEWEST_ENTITIES, _MOST_FACTS, _NAMES = 3, 10, 3
# A word in more facts than this ties nothing together.
_COMMON_WORD = 12


def topic_summaries(state: UserState, summariser: Summariser) -> Iterator[Semantic]:
    facts = [
        fact
        for fact in state.facts.values()
        if fact.status_at(state.moment) == "current"
        and state.catalogue[fact.predicate].cardinality != "event"
        and state.catalogue[fact.predicate].category not in ("mood", "style")
    ]
    for community in _communities(sorted(facts, key=lambda f: (f.affirmed_at[0], f.id)), state):
        if len({f.object_key for f in community}) >= _FEWEST_ENTITIES and (
            node := _summary(community, state, summariser)
        ):
            yield node


def _communities(facts: list[Fact], state: UserState) -> Iterator[list[Fact]]:
    """Louvain communities of facts, linked by a shared entity, topic, rare word or message. Speakers link nothing."""
    if len(facts) < _FEWEST_ENTITIES:
        return
    import networkx as nx

    speakers = {USER, *map(entity_key, {e.speaker for e in state.episodes.values()} | {state.settings.owner})}
    meetings: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for at, fact in enumerate(facts):
        topics = topics_in(f"{fact.object}, {fact.qualifier or ''}")
        places = [
            *(("entity", key) for key in {fact.subject_key, fact.object_key} - speakers),
            *(("message", source) for source in fact.sources if not topics),
            *(("topic", name) for name in topics),
            *(("word", word) for word in content(fact.object)),
        ]
        for place in places:
            meetings[place].append(at)
    # Nodes are numbers, since the order of a set of strings differs from one process to the next.
    graph: nx.Graph[int] = nx.Graph()
    for hub, ((kind, _), members) in enumerate(sorted(meetings.items()), len(facts)):
        if len(members) > 1 and (kind != "word" or len(members) <= _COMMON_WORD):
            graph.add_edges_from(((hub, member) for member in members), weight=2 if kind == "entity" else 1)
    for community in nx.community.louvain_communities(graph, seed=0) if graph else ():
        yield [facts[at] for at in sorted(community) if at < len(facts)]


def _summary(community: list[Fact], state: UserState, summariser: Summariser) -> Semantic | None:
    say = state.say
    told_most = sorted(community, key=lambda f: (len(f.affirmed_at), f.affirmed_at[-1], f.id), reverse=True)
    shown = told_most[:_MOST_FACTS]
    objects = {fact.object_key for fact in community}
    subjects = [say.person(fact.subject) for fact in shown if fact.subject_key in objects]
    names = say.listed(name for name, _ in Counter(subjects + [f.object for f in shown]).most_common(_NAMES))
    lines = [state.catalogue.sentence(fact) for fact in shown]

    def titled(text: str) -> str:
        return say("topic", names=names, text=text)

    def node(text: str) -> Semantic:
        return state.node("topic", (community[0].id,), text, facts=shown)

    return summariser.summary(node(""), lambda: lines, titled, lambda: node(titled(say.listed(lines, "semicolon"))))
