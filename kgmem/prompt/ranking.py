"""What each record is worth to a query, and which others must come with it."""

from dataclasses import dataclass, field
from itertools import islice
from math import exp

import numpy as np

from kgmem.lifecycle.retention import Decay, Recalled
from kgmem.model import Episode, Fact, Semantic
from kgmem.prompt.gist import gist
from kgmem.retrieve.hits import Scored
from kgmem.retrieve.index import EPISODE, FACT
from kgmem.retrieve.network import NEUTRAL
from kgmem.retrieve.scan import Scan
from kgmem.retrieve.subgraph import Subgraph

# A record is left out if its log odds are lower than this and it has nothing to do with the query either.
_LEAST_ODDS, _RELATED = -4.0, 0.75
# The most that fading takes from the log odds.
_FADED = 0.5
# The share of a certain hit's worth that passes to the other half of its exchange.
_OTHER_HALF = 0.15
_SURE_UPDATE = 0.65
# A fact seldom holds all that is needed of its message, which competes for the same room.
_FACT_DISCOUNT = 1.5
_SHORT_MESSAGE, _LONGEST_COMPARED = 40, 400


@dataclass(slots=True)
class Candidate:
    record: Recalled
    worth: float
    """The odds that the query needs it. 0 for one that only comes as a companion."""
    companions: list[Recalled] = field(default_factory=list)


def candidates(scored: Scored, decay: Decay, count: int) -> list[Candidate]:
    """Of the best `count` records those that are worth a line, and their companions. Best first."""
    graph, found = scored.subgraph, dict[int, Candidate]()
    odds = scored.scores - NEUTRAL
    limits = {node for node, fact in graph.facts if _is_a_limit(fact, graph.scan)}
    odds[[node for node, _ in graph.facts if node not in limits]] -= _FACT_DISCOUNT
    if "advice" in graph.scan.query.intents:
        odds[list(limits)] = np.maximum(odds[list(limits)], _LEAST_ODDS)
    ranked = graph.returnable[np.argsort(-odds[graph.returnable], kind="stable")].tolist()
    for node in islice((node for node in ranked if _says_something_new(graph.records[node])), count):
        record = graph.records[node]
        if decay.has_lapsed(record):
            is_wanted = _is_asked_about(record, node, graph)
        else:
            is_wanted = odds[node] >= _LEAST_ODDS or scored.relevance[node] >= _RELATED
        if is_wanted:
            # Fading only orders what bears on the query. It never keeps that out while there is room.
            worth = exp(odds[node] - _FADED * (1 - decay.retention(record)))
            found[graph.rows.item(node)] = Candidate(record, worth)
    _drop_repeats(found, keep_latest=not graph.scan.query.times)
    _add_exchanges(found, graph.scan)
    stating = [c for c in found.values() if isinstance(c.record, Fact) or _is_from_person(c.record)]
    for candidate, later in zip(stating, later_messages([c.record for c in stating], graph, _SURE_UPDATE), strict=True):
        candidate.companions += later
    return sorted(found.values(), key=lambda candidate: -candidate.worth)


def later_messages(records: list[Recalled], graph: Subgraph, least: float) -> list[list[Recalled]]:
    """For each fact or message, the messages that update it with a probability of more than `least`."""
    index, found = graph.scan.index, list[list[Recalled]]([] for _ in records)
    rows = np.array([index.rows[FACT if isinstance(r, Fact) else EPISODE][r.id] for r in records], dtype=np.intp)
    for old, new in np.argwhere(graph.updates.chances(rows) > least).tolist():
        record, later = records[old], index.records[graph.updates.rows[new]]
        if not _says_again(later, record):
            found[old].append(later)
    return found


def _says_again(later: Recalled, record: Recalled) -> bool:
    if isinstance(record, Episode) and isinstance(later, Episode):
        return _says_the_same(record, later)
    return not isinstance(record, Episode) and later.id in record.sources


def _is_a_limit(fact: Fact, scan: Scan) -> bool:
    """Whether an answer that overlooks it does harm or offends."""
    return scan.memory.catalogue[fact.predicate].safety or fact.predicate in ("fears", "dislikes")


def _is_asked_about(record: Recalled, node: int, graph: Subgraph) -> bool:
    """Whether a query that does not look ahead shares a word with the record, or names its time."""
    scan, text = graph.scan, record.object if isinstance(record, Fact) else record.text
    named = scan.query.words & gist(text).terms or scan.timely[graph.rows[node]]
    return bool(named) and not scan.query.looks_ahead


def _says_something_new(record: Recalled) -> bool:
    """Not so "ok thanks", nor extracts, stored sums and the profile, which repeat what is found line by line."""
    if isinstance(record, Semantic):
        return record.kind == "pattern" or bool(record.data.get("author"))
    return isinstance(record, Fact) or len(record.text) > _SHORT_MESSAGE or bool(gist(record.text).terms)


def _drop_repeats(found: dict[int, Candidate], *, keep_latest: bool) -> None:
    """Keeps one of the messages that say the same. Only the latest shows that a value has changed back."""
    messages = [(row, c.record, c) for row, c in found.items() if isinstance(c.record, Episode)]
    if keep_latest:
        messages.sort(key=lambda one: (one[1].said_at, one[1].position), reverse=True)
    kept: list[tuple[Episode, Candidate]] = []
    for row, message, candidate in messages:
        if twin := next((other for said, other in kept if _says_the_same(message, said)), None):
            twin.worth = max(twin.worth, found.pop(row).worth)
        else:
            kept.append((message, candidate))


def _says_the_same(one: Episode, other: Episode) -> bool:
    lengths = sorted((len(one.text), len(other.text)))
    if one.speaker != other.speaker or 2 * lengths[0] < lengths[1]:
        return False
    return one.text == other.text if lengths[1] > _LONGEST_COMPARED else gist(one.text).is_like(gist(other.text))


def _add_exchanges(found: dict[int, Candidate], scan: Scan) -> None:
    """A reply never comes without its question. The surer a hit, the more its other half is worth."""
    index, total = scan.index, 1 + sum(candidate.worth for candidate in found.values())
    for row, message, worth in [(row, c.record, c.worth) for row, c in found.items()]:
        if not isinstance(message, Episode):
            continue
        before, after = index.sittings.previous.data.item(row), index.sittings.next.data.item(row)
        is_answered = _asks(message) or (message.from_person and not _is_from_person(index.records[after]))
        passed_on = _OTHER_HALF * worth * worth / total
        for other, belongs in ((before, _asks(index.records[before])), (after, is_answered)):
            if belongs and other != row and scan.visible[other] and passed_on >= exp(_LEAST_ODDS):
                half = found.setdefault(other, Candidate(index.records[other], 0.0))
                half.worth = max(half.worth, passed_on)
    for row, candidate in list(found.items()):
        # An agent may reply in several turns.
        before = row
        while not _is_from_person(index.records[before]) and index.sittings.place.data[before]:
            before = index.sittings.previous.data.item(before)
        if before != row and _is_from_person(index.records[before]) and _says_something_new(index.records[before]):
            candidate.companions.append(found.setdefault(before, Candidate(index.records[before], 0.0)).record)


def _is_from_person(record: Recalled) -> bool:
    return isinstance(record, Episode) and record.from_person


def _asks(record: Recalled) -> bool:
    return isinstance(record, Episode) and record.text.rstrip().endswith(("?", "？"))
