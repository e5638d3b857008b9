"""Turns search scores into each record's worth to a context, and picks its companions."""

from dataclasses import dataclass, field
from itertools import islice
from math import exp

import numpy as np

from kgmem.lifecycle.retention import Decay
from kgmem.model import Episode, Fact, Recalled, Semantic, is_from_person
from kgmem.prompt.repeats import gist
from kgmem.retrieve.hits import Scored
from kgmem.retrieve.index import EPISODE, FACT
from kgmem.retrieve.network import NEUTRAL
from kgmem.retrieve.scan import Scan
from kgmem.retrieve.subgraph import Subgraph

# A record is left out if both its log odds and its relevance are below these.
_LEAST_ODDS, _RELATED = -3.5, 0.75
# A plan whose date has passed needs these log odds, unless the query names it.
_LAPSED_ODDS = 0.5
# The most that fading takes from the log odds.
_FADED = 0.5
# The most of a hit's worth that passes to its question or its reply.
_OTHER_HALF = 0.15
_SURE_UPDATE = 0.65
# Taken from a fact's log odds: its message competes for the same room, and usually says more of what is needed.
_FACT_DISCOUNT = 1.5
_SHORT_MESSAGE, _LONGEST_COMPARED = 40, 400


@dataclass(slots=True)
class Candidate:
    record: Recalled
    worth: float
    """The odds that the query needs it. 0 for one that only comes as a companion."""
    companions: list[Recalled] = field(default_factory=list)


def candidates(scored: Scored, decay: Decay, count: int) -> list[Candidate]:
    """Those of the best `count` records that are worth a line, with their companions. Best first."""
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
            is_meant = odds[node] >= _LAPSED_ODDS or _is_named(record, node, graph)
            is_wanted = is_meant and not graph.scan.query.looks_ahead
        else:
            is_wanted = odds[node] >= _LEAST_ODDS or scored.relevance[node] >= _RELATED
        if is_wanted:
            # Fading lowers a relevant record's rank, but never excludes it.
            worth = exp(odds[node] - _FADED * (1 - decay.retention(record)))
            found[graph.rows.item(node)] = Candidate(record, worth)
    _drop_repeats(found, keep_latest=not graph.scan.query.times)
    _add_exchanges(found, graph.scan)
    stating = [c for c in found.values() if isinstance(c.record, Fact) or is_from_person(c.record)]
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
    """Whether the fact constrains an answer: a safety fact, a fear or a dislike."""
    return scan.working_set.catalogue[fact.predicate].safety or fact.predicate in ("fears", "dislikes")


def _is_named(record: Recalled, node: int, graph: Subgraph) -> bool:
    """Whether the query shares a word with the record, or names its time."""
    scan, text = graph.scan, record.object if isinstance(record, Fact) else record.text
    return bool(scan.query.words & gist(text).terms or scan.timely[graph.rows[node]])


def _says_something_new(record: Recalled) -> bool:
    """False for filler ("ok thanks"), and for nodes that only repeat other records: extracts, sums and the profile."""
    if isinstance(record, Semantic):
        return record.kind == "pattern" or bool(record.data.get("author"))
    return isinstance(record, Fact) or len(record.text) > _SHORT_MESSAGE or bool(gist(record.text).terms)


def _drop_repeats(found: dict[int, Candidate], *, keep_latest: bool) -> None:
    """Keeps one of each set of near-duplicate messages. `keep_latest` picks the latest, as a value may change back."""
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
    """Adds each message's question or reply as a candidate, and makes a reply's question its companion.

    The higher a hit's worth, the more of it passes to that neighbour.
    """
    index, total = scan.index, 1 + sum(candidate.worth for candidate in found.values())
    for row, message, worth in [(row, c.record, c.worth) for row, c in found.items()]:
        if not isinstance(message, Episode):
            continue
        before, after = index.sittings.previous.data.item(row), index.sittings.next.data.item(row)
        is_answered = _asks(message) or (message.from_person and not is_from_person(index.records[after]))
        passed_on = _OTHER_HALF * worth * worth / total
        for other, belongs in ((before, _asks(index.records[before])), (after, is_answered)):
            if belongs and other != row and scan.visible[other] and passed_on >= exp(_LEAST_ODDS):
                half = found.setdefault(other, Candidate(index.records[other], 0.0))
                half.worth = max(half.worth, passed_on)
    for row, candidate in list(found.items()):
        # An agent may reply in several turns.
        before = row
        while not is_from_person(index.records[before]) and index.sittings.place.data[before]:
            before = index.sittings.previous.data.item(before)
        if before != row and is_from_person(index.records[before]) and _says_something_new(index.records[before]):
            candidate.companions.append(found.setdefault(before, Candidate(index.records[before], 0.0)).record)


def _asks(record: Recalled) -> bool:
    return isinstance(record, Episode) and record.text.rstrip().endswith(("?", "？"))
