"""What a scorer knows of each node: scalars near the range -1 to 3 that mean the same under any embedder.

Those from `kgmem.embed.probes` are neutral under an embedder that has none.

Stored weights name their features, so one may be added, but none may change its meaning.
"""

from collections.abc import Mapping

import numpy as np

from kgmem.engine.arrays import Array, greatest
from kgmem.model import Episode
from kgmem.query import DAY
from kgmem.retrieve.importance import Importances
from kgmem.retrieve.index import EPISODE, FACT, SEMANTIC
from kgmem.retrieve.scan import PRIOR
from kgmem.retrieve.subgraph import RELATIONS, Graph, Subgraph
from kgmem.retrieve.traits import TRAITS

INTENTS = ("past", "present", "future", "when", "amount", "name", "reason", "several", "advice", "own")
FEATURES = (
    *("match", "similarity", "closeness", "meaning", "like_best", "distinctness", "rank", "behind_best"),
    *("keywords", "coverage", "rarest_word", "fresh_coverage", "exchange_coverage", "window_coverage"),
    *("sitting_coverage", "sitting_match", "sitting_mean", "leads_sitting", "domain"),
    *("speaker_meant", "speaker_other", "assistant", "same_speaker_before", "same_speaker_after"),
    *("said_then", "said_soon_after", "said_just_before", "speaks_of_then", "held_then", "age"),
    *("length", "opens_sitting", "early", "closes_sitting", *TRAITS, "answers_when", "answers_amount"),
    *("fact", "semantic", "asked", "about", "asked_domain", "bridge", "confidence", "ended", "formerly"),
    *("outdated", "importance", "feedback"),
    *("query_length", "query_dated", "query_names_speaker", "monologue"),
    *(f"query_{name}" for name in INTENTS),
    *("lasting", "change", "lasting_rank", "follows_up", "followed_up", "repeats_earlier", "echoed_later"),
    *("query_needs_memory", "query_best_match", "query_best_closeness", "query_best_coverage", "query_assistant"),
    *("need", "need_rank", "memory_size", "lasting_share", "read_as_lasting"),
)  # fmt: skip
COLUMN = {name: column for column, name in enumerate(FEATURES)}
_PASSES_RELEVANCE = np.array([name in ("answers", "states", "stated_in") for name in RELATIONS])
_SUMMED_UP = ("match", "closeness", "coverage")
_ENDED_BY_A_SPEAKER = ("superseded", "retracted", "corrected")

Features = Mapping[str, Array | float]


def graph_of(subgraph: Subgraph) -> Graph:
    features = np.empty((len(FEATURES), len(subgraph.rows)), dtype=np.float32)
    parts = (_meaning, _history, _words, _sitting, _speakers, _times, _form, _knowledge, _query)
    values = {name: value for part in parts for name, value in part(subgraph).items()}
    counted = subgraph.kinds != SEMANTIC
    values |= {f"query_best_{name}": np.max(values[name], where=counted, initial=0) for name in _SUMMED_UP}
    for column, name in enumerate(FEATURES):
        features[column] = values[name]
    edges = subgraph.edges(features[COLUMN["asks"]] > 0)
    return Graph(np.ascontiguousarray(features.T), edges, subgraph.kinds)


def _meaning(g: Subgraph) -> Features:
    scan, counted = g.scan, g.kinds != SEMANTIC
    meaning = g.vectors @ g.centring.query
    exemplars, resemblance = g.exemplars
    # Pseudo-relevance feedback: similarity to the best messages other than the node itself.
    weights = np.exp(g.match[exemplars] - g.match[exemplars].max(initial=0)) * (
        np.arange(len(g.rows))[:, None] != exemplars
    )
    need = g.vectors @ g.need
    ranked = np.sort(g.match[g.kinds == EPISODE])
    return {
        "match": g.match / 2,
        "similarity": np.clip(scan.similarity[g.rows], -3, 7) / 2,
        "closeness": np.clip(scan.scale.closeness(scan.vector, g.centring.plain(g.rows)), -1, 2),
        "meaning": meaning
        / np.sqrt((np.square(meaning[counted]).sum() + PRIOR * 0.01) / (counted.sum() + PRIOR))
        / 1.5,
        "like_best": 3 * (resemblance * weights).sum(axis=1) / (weights.sum(axis=1) + 0.1),
        "distinctness": np.clip(
            4 * np.log(g.distinctness / (g.distinctness[counted].mean() if counted.any() else 1)), -2, 2
        ),
        "need": 4 * need,
        "need_rank": _standing(need, need[g.kinds == EPISODE]),
        "rank": _standing(g.match, ranked),
        "behind_best": np.minimum(ranked.max(initial=0) - g.match, 6) / 3,
    }


def _standing(values: Array, rivals: Array) -> Array:
    """A rank feature: 1 for a value that no rival exceeds, falling with the log of the number that do."""
    return np.asarray(1 - np.log1p(len(rivals) - np.searchsorted(np.sort(rivals), values, side="right")) / 4)


def _history(g: Subgraph) -> Features:
    """Features for whether a message says something lasting, and for earlier and later messages on its subject."""
    index, size = g.scan.index, len(g.rows)
    lasting, change = np.tanh(index.odds.data[g.rows].T / 3)
    old, new, chance = g.updated
    # Where most messages are impersonal tasks, the best match about the user may rank low, so rank those apart.
    rivals = g.match[lasting > 0]
    weight = np.exp(np.minimum(0, g.match - rivals.max(initial=0)))
    exemplars, resemblance = g.exemplars
    estimates = (record.lasting if isinstance(record, Episode) else None for record in g.records)
    gap = index.said.data[g.rows, None] - index.said.data[g.rows[exemplars]]
    return {
        "lasting": lasting,
        "change": change,
        "lasting_rank": _standing(g.match, rivals),
        "follows_up": 3 * greatest(new, np.sqrt(chance * weight[old]), size),
        "followed_up": 2 * greatest(old, chance, size),
        "repeats_earlier": 2 * resemblance.max(axis=1, where=gap > DAY / 2, initial=0),
        "echoed_later": 2 * resemblance.max(axis=1, where=gap < -DAY / 2, initial=0),
        "read_as_lasting": np.array([0.0 if p is None else 2 * p - 1 for p in estimates]),
        "lasting_share": np.log1p(len(rivals)) / 2 - 1,
    }


def _words(g: Subgraph) -> Features:
    scan, sittings, matches = g.scan, g.scan.index.sittings, g.scan.matches
    before, after = sittings.previous.data[g.rows], sittings.next.data[g.rows]
    window = np.stack([g.rows, before, sittings.previous.data[before], after, sittings.next.data[after]])
    window = np.where(scan.visible[window], window, g.rows)
    rows, places = np.unique(window, return_inverse=True)
    seen = scan.visible[matches.rows]
    which, found = matches.which[seen], matches.rows[seen]
    holds = _holding(rows, found, which, len(matches.words), len(scan.visible))[places.reshape(window.shape)]
    in_sitting = _holding(g.openings, sittings.opening.data[found], which, len(matches.words), len(scan.visible))
    own, earlier = holds[0], (holds[1:3] & (window[1:3] != g.rows)[..., None]).any(axis=0)
    covered = np.stack([own, own & ~earlier, own | holds[1], holds.any(axis=0), in_sitting[g.sitting]])
    coverage = covered @ (2 * matches.weights)
    names = ("coverage", "fresh_coverage", "exchange_coverage", "window_coverage", "sitting_coverage")
    rarest = (own * matches.rarity * [scan.query.keywords.get(word, 1.0) for word in matches.words]).max(
        axis=1, initial=0
    )
    return {
        **dict(zip(names, coverage, strict=True)),
        "keywords": np.minimum(scan.keywords(g.rows), 1.5),
        "rarest_word": rarest,
    }


def _holding(wanted: Array, rows: Array, which: Array, words: int, size: int) -> Array:
    """For each wanted row, which of the query's words it holds."""
    place = np.zeros(size, dtype=np.int32)
    place[wanted] = np.arange(len(wanted)) + 1
    holds = np.zeros((len(wanted) + 1, words), dtype=bool)
    holds[place[rows], which] = True
    return holds[1:]


def _sitting(g: Subgraph) -> Features:
    scan, sittings = g.scan, g.scan.index.sittings
    is_near = np.zeros(len(scan.visible), dtype=bool)
    is_near[g.openings] = True
    near = np.flatnonzero(is_near.take(sittings.opening.data) & scan.messages)
    sitting, match, size = np.searchsorted(g.openings, sittings.opening.data[near]), scan.match[near], len(g.openings)
    # Rounded, so that the order of the sum cannot matter.
    mean = np.bincount(sitting, np.rint(1024 * match), size) / 1024 / (np.bincount(sitting, minlength=size) + 1)
    is_message, after = g.kinds == EPISODE, sittings.next.data[g.rows]
    return {
        "sitting_match": np.where(is_message, greatest(sitting, match, size)[g.sitting], g.match) / 2,
        "sitting_mean": np.where(is_message, mean[g.sitting], g.match / 2) / 2,
        "leads_sitting": g.sitting_lead == np.arange(len(g.rows)),
        "domain": g.domain,
        "opens_sitting": is_message & (sittings.place.data[g.rows] == 0),
        "early": is_message / (1 + sittings.place.data[g.rows] / 4),
        "closes_sitting": is_message & ((after == g.rows) | ~scan.visible[after]),
    }


def _speakers(g: Subgraph) -> Features:
    scan, index = g.scan, g.scan.index
    voice = index.voice.data[g.rows]
    meant, before, after = (
        scan.voice_meant[voice],
        index.sittings.previous.data[g.rows],
        index.sittings.next.data[g.rows],
    )
    return {
        "speaker_meant": meant > 0,
        "speaker_other": meant < 0,
        "assistant": scan.voice_is_machine[voice] * (meant <= 0),
        "same_speaker_before": (before != g.rows) & (index.voice.data[before] == voice),
        "same_speaker_after": (after != g.rows) & (index.voice.data[after] == voice) & scan.visible[after],
    }


def _times(g: Subgraph) -> Features:
    scan, index = g.scan, g.scan.index
    said = index.said.data[g.rows]
    # Age is counted from the newest memory and not from today, so a long silence changes no ranking.
    age = np.log1p(np.maximum(0, scan.last_said - said) / DAY) / 6
    then, after, before, spoken, held = np.zeros((5, len(said)))
    if scan.periods:
        start, end, weight = np.array([(p.start, p.end, p.weight) for p in scan.periods]).T[..., None]
        then = (weight * ((start <= said) & (said < end))).max(axis=0)
        after = (weight * (said >= end) * np.exp(-np.abs(said - end) / (7 * DAY))).max(axis=0)
        before = (weight * (said < start) * np.exp(-np.abs(start - said) / (4 * DAY))).max(axis=0)
        priority = g.match + 3 * scan.timely[g.rows]
        spoken = scan.overlap(index.traits.periods(g.rows, priority, index.records, scan.working_set.settings)).max(
            axis=1
        )
        facts = g.kinds == FACT
        places = np.searchsorted(index.facts.row.data, g.rows[facts])
        spoken[facts] = scan.overlap(index.facts.dated.data[places])
        valid = index.facts.valid.data[places]
        held[facts] = ((valid[:, 0] < end) & (start < valid[:, 1]) & (weight == weight.max())).any(axis=0)
    return {
        "said_then": then,
        "said_soon_after": after,
        "said_just_before": before,
        "speaks_of_then": spoken,
        "held_then": held,
        "age": age,
    }


def _form(g: Subgraph) -> Features:
    traits, intents = dict(zip(TRAITS, g.traits.T, strict=True)), g.scan.query.intents
    length, is_message = np.log(g.scan.index.postings.lengths.data[g.rows] + 2), g.kinds == EPISODE
    return {
        **traits,
        "length": np.clip(length - length[is_message].mean(), -2, 1.5) * is_message if is_message.any() else 0.0,
        "answers_when": traits["has_time"] * ("when" in intents),
        "answers_amount": traits["has_number"] * ("amount" in intents),
    }


def _knowledge(g: Subgraph) -> Features:
    scan, intents = g.scan, g.scan.query.intents
    confidence, ended, replaced, bridge = np.zeros((4, len(g.rows)), dtype=np.float32)
    outdated: list[int] = []
    for node, fact in g.facts:
        confidence[node] = fact.confidence
        if fact.status_at(scan.moment) == "ended":
            ended[node] = 1
            if (fact.end_reason in _ENDED_BY_A_SPEAKER or not fact.valid_from) and "past" not in intents:
                outdated += scan.index.sources[int(g.rows[node])]
    for rows, marks in ((outdated, replaced), (scan.walk.bridges, bridge)):
        nodes = g.node[rows]
        marks[nodes[nodes >= 0]] = 1
    about = scan.about[g.rows]
    asked = scan.asked[g.rows] * (0.25 + 0.75 * about)
    return {
        "fact": g.kinds == FACT,
        "semantic": g.kinds == SEMANTIC,
        "asked": asked,
        "about": about,
        "asked_domain": asked * g.domain,
        "bridge": bridge,
        "confidence": confidence,
        "ended": ended,
        "formerly": ended * ("former" in intents),
        "outdated": replaced,
        "importance": np.array(scan.working_set.view(Importances).of(g.rows, scan.working_set, scan.moment)),
        "feedback": np.array([g.verdicts.get(record.id, 0.0) for record in g.records]) if g.verdicts else 0.0,
    }


def _query(g: Subgraph) -> Features:
    scan = g.scan
    return {
        "query_length": np.log1p(sum(scan.query.keywords.values())) / 2 - 1,
        "query_dated": bool(scan.periods),
        "query_names_speaker": bool(scan.speaker_names),
        "monologue": np.count_nonzero(scan.voice_counts[2:]) == 1,
        "query_needs_memory": np.tanh(scan.probes.needs_memory(scan.vector) / 3),
        "query_assistant": "reply" in scan.query.intents,
        "memory_size": np.log1p(np.count_nonzero(scan.messages)) / 3 - 1.5,
        **{f"query_{name}": name in scan.query.intents for name in INTENTS},
    }


def relevance(graph: Graph) -> Array:
    """Each node's absolute relevance to the query, from 0 to 1. From 0.5 up it counts as related."""
    f = dict(zip(FEATURES, graph.features.T, strict=True))
    own = 0.8 * f["closeness"] + 0.3 * f["coverage"] + 0.15 * f["rarest_word"]
    asked = f["asked"] * np.where(f["query_advice"] > 0, 0.25 + 0.5 * f["domain"], 0.6)
    own += asked + 0.5 * f["bridge"] + 0.5 * np.maximum(f["said_then"], f["speaks_of_then"]) + f["feedback"]
    source, target, relation = graph.edges
    passed_on = _PASSES_RELEVANCE[relation]
    own = np.maximum(own, 0.8 * greatest(target[passed_on], own[source[passed_on]], len(own)))
    return np.asarray(1 / (1 + np.exp(-6 * (own - 0.5))))
