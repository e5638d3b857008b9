"""All the semantic nodes that a user's records give. It reads no clock and no store."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from kgmem.lifecycle import totals
from kgmem.lifecycle.amounts import Series
from kgmem.lifecycle.author import Author
from kgmem.lifecycle.communities import topic_summaries
from kgmem.lifecycle.nodes import Material
from kgmem.lifecycle.patterns import patterns
from kgmem.lifecycle.profile import MOOD_LASTS, last_said, profile_of
from kgmem.lifecycle.sessions import session_summaries
from kgmem.lifecycle.validity import Census
from kgmem.model import Fact, Semantic

_FACTS_A_SECTION, _FEWEST_FOR_REFLECTION, _PATTERNS_FOR_REFLECTION = 12, 5, 10


def derive(material: Material, later: list[Fact], series: list[Series], author: Author) -> dict[str, Semantic]:
    """The nodes by id. `later` has the facts that were first said after the material's moment."""
    habits, profile = list(patterns(material)), list(_profile(material))
    nodes = [
        *habits,
        *profile,
        *_sums(material, later, series),
        *session_summaries(material, author),
        *topic_summaries(material, author),
        _reflection(profile + habits[:_PATTERNS_FOR_REFLECTION], material, author),
    ]
    return {node.id: node for node in nodes if node}


def _profile(material: Material) -> Iterator[Semantic]:
    say, moment = material.say, material.moment
    profile = profile_of(material.facts.values(), material.settings.owner, material.catalogue, moment)
    for section, all_facts in profile.sections().items():
        facts = all_facts[:_FACTS_A_SECTION]
        lines, until = [material.catalogue.sentence(fact) for fact in facts], None
        if section == "mood":
            lines = [f"{line} ({last_said(f, moment).date()})" for line, f in zip(lines, facts, strict=True)]
            until = last_said(facts[-1], moment) + MOOD_LASTS
        text = say("profile", section=say(section), text=say.listed(lines, "semicolon"))
        yield material.node("profile", (section,), text, facts=facts, until=until)


def _sums(material: Material, later: list[Fact], series: list[Series]) -> Iterator[Semantic]:
    everything, census = [*material.facts.values(), *later], Census()
    unseen: defaultdict[str | None, list[tuple[datetime, datetime]]] = defaultdict(list)
    for fact in everything:
        census.add(fact)
        start = fact.valid_from if fact.amount is not None else None
        if start and (counted_from := max(start, fact.affirmed_at[0])) > material.moment:
            unseen[fact.unit].append((start, counted_from))
    known = [one.only(a for a in one.amounts if a.fact.id in material.facts) for one in series]
    goals = [fact for fact in material.facts.values() if fact.predicate == "goal"]
    for node, summed, days in totals.periodic(known, goals, material):
        # Consolidated as of an earlier time, a sum holds only until its period's next amount.
        ends = [end for start, end in unseen[summed.unit] if days.first <= start.date() <= days.last]
        yield replace(
            node,
            valid_to=min([*ends, *filter(None, [node.valid_to])], default=None),
            data=node.data | {"census": census.of(summed.unit, days.first.isoformat(), days.last.isoformat())},
        )


def _reflection(basis: list[Semantic], material: Material, author: Author) -> Semantic | None:
    facts = {material.facts[key] for node in basis for key in node.facts}
    if len(facts) < _FEWEST_FOR_REFLECTION:
        return None
    messages = [material.episodes[key] for node in basis for key in node.sources]
    until = min((node.valid_to for node in basis if node.valid_to), default=None)
    whole = material.node("reflection", (), "", facts=facts, messages=messages, until=until)
    return author.reflection(whole, [node.text for node in basis])
