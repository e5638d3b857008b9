"""What must be true of the fold for every log, and proof that these checks notice a broken one."""

from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import combinations

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kgmem.resolve import fold, timeline, version
from tests.resolve.claims import CATALOGUE, facts_of, logs, logs_without_coexistence

# No shrinking: the tests of broken resolvers only need to see a failure.
seeded = settings(max_examples=250, derandomize=True, deadline=None, database=None, phases=[Phase.generate])


@seeded
@given(logs, st.randoms(use_true_random=False))
def test_arrival_order_does_not_matter(claims, random):
    assert facts_of(random.sample(claims, len(claims))) == facts_of(claims)


@seeded
@given(logs)
def test_a_replay_changes_nothing(claims):
    assert facts_of(claims + claims) == facts_of(claims)


@seeded
@given(logs)
def test_a_second_extractor_adds_no_confidence(claims):
    plain = [replace(c, corrects=False, coexists=False, stance="holds", start=None, end=None) for c in claims]
    plain = list({c.episode_id: c for c in plain}.values())
    twins = [replace(c, id=f"{c.id}-twin", extractor="other") for c in plain]
    assert [(f.id, f.confidence) for f in facts_of(plain + twins)] == [(f.id, f.confidence) for f in facts_of(plain)]


@seeded
@given(logs_without_coexistence)
def test_versions_of_a_slot_never_overlap(claims):
    held = [f for f in facts_of(claims) if f.valid_from and f.valid_from != f.valid_to and not f.contests]
    for a, b in combinations(held, 2):
        if a.slot == b.slot and CATALOGUE[a.predicate].cardinality != "event":
            assert (a.valid_to and a.valid_to <= b.valid_from) or (b.valid_to and b.valid_to <= a.valid_from)


@seeded
@given(logs)
def test_supersedes_has_no_cycle_and_no_loose_end(claims):
    facts = facts_of(claims)
    edges = {fact.id: fact.supersedes for fact in facts}
    assert len(edges) == len(facts)
    assert sorted(TopologicalSorter(edges).static_order()) == sorted(edges)
    assert all(fact.contests in edges for fact in facts if fact.contests)


@seeded
@given(logs)
def test_every_assertion_is_in_some_version_with_a_proper_interval(claims):
    facts = facts_of(claims)
    assert {c.id for c in claims if c.stance == "holds"} <= {key for fact in facts for key in fact.claims}
    assert all(f.valid_from <= f.valid_to for f in facts if f.valid_from and f.valid_to)


@seeded
@given(logs)
def test_a_hedge_never_ends_a_firm_fact(claims):
    claims = [replace(claim, episode_id=claim.id) for claim in claims]
    hedged = {claim.id for claim in claims if claim.hedged}
    for fact in facts_of(claims):
        if not hedged.issuperset(fact.claims) and fact.valid_from:
            assert hedged.isdisjoint(fact.end_sources)


def _rivals_stay_open(patch):
    close = fold._Fold._close
    patch.setattr(fold._Fold, "_close", lambda *a: None if a[3] == "superseded" else close(*a))


def _ties_go_by_arrival(patch):
    patch.setattr(timeline, "_order_said", lambda step: step.claim.said_at)


def _hedges_overturn(patch):
    patch.setattr(fold, "_resists", lambda version: False)


def _every_claim_is_a_witness(patch):
    patch.setattr(version, "_confidence", lambda claims: 1 - 0.5 ** len(claims))


def _ids_come_from_values(patch):
    patch.setattr(version.Version, "id", property(lambda self: self.founder.filed.object_key))


@pytest.mark.parametrize(
    ("sabotage", "check"),
    [
        (_rivals_stay_open, test_versions_of_a_slot_never_overlap),
        (_ties_go_by_arrival, test_arrival_order_does_not_matter),
        (_hedges_overturn, test_a_hedge_never_ends_a_firm_fact),
        (_every_claim_is_a_witness, test_a_second_extractor_adds_no_confidence),
        (_ids_come_from_values, test_supersedes_has_no_cycle_and_no_loose_end),
    ],
)
def test_a_broken_resolver_is_caught(sabotage, check, monkeypatch):
    sabotage(monkeypatch)
    with pytest.raises((AssertionError, ExceptionGroup)):
        check()
