"""A real `Memory` beside a naive model of the rules, and its incremental fold beside the whole one."""

from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from kgmem import Memory
from kgmem.facts import folding
from kgmem.model import Fact
from kgmem.time.instants import now
from tests.resolve.claims import claim, day, facts_of, logs

USERS = ("ada", "bo")
users = st.sampled_from(USERS)
predicates = st.sampled_from(["lives_in", "likes", "dislikes", "allergic_to"])
values = st.sampled_from(["Leeds", "Porto"])
days = st.integers(0, 40)
seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def naive(said, as_of):
    """Replays `{day: (kind, predicate, value)}` day by day, keeping only what holds and whether it is firm."""
    firm = {}
    for _, (kind, predicate, value) in sorted(item for item in said.items() if item[0] <= as_of):
        if kind == "retract":
            firm.pop((predicate, value), None)
            continue
        if predicate == "lives_in":
            rivals = [(p, v) for p, v in firm if p == predicate and v != value]
        else:
            rivals = [(p, v) for p, v in firm if {p, predicate} == {"likes", "dislikes"} and v == value]
        if kind == "hedge" and any(firm[rival] for rival in rivals):
            continue
        for rival in rivals:
            del firm[rival]
        firm[predicate, value] = firm.get((predicate, value), False) or kind == "firm"
    return set(firm)


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.memory = Memory(":memory:")
        self.said = {user: {} for user in USERS}
        self.snapshots = []

    def held(self, user, as_of, known_at=None):
        return {(f.predicate, f.object) for f in self.memory.facts(user_id=user, as_of=day(as_of), known_at=known_at)}

    @rule(user=users, at=days, kind=st.sampled_from(["firm", "firm", "hedge", "retract"]), p=predicates, value=values)
    def say(self, user, at, kind, p, value):
        # A day that is taken is replayed instead.
        kind, p, value = self.said[user].setdefault(at, (kind, p, value))
        if kind == "retract":
            self.memory.retract("user", p, value, user_id=user, at=day(at))
        else:
            self.memory.remember("user", p, value, user_id=user, at=day(at), confidence=1 if kind == "firm" else 0.3)

    @rule(user=users)
    def take_snapshot(self, user):
        self.snapshots.append((user, now(), dict(self.said[user])))

    @precondition(lambda self: self.snapshots)
    @rule(as_of=days)
    def known_at_is_what_had_come_by_then(self, as_of):
        for user, moment, said in self.snapshots:
            assert self.held(user, as_of, known_at=moment) == naive(said, as_of)

    @rule(user=users)
    def erasing_is_never_having_added(self, user):
        self.memory.erase(user_id=user, matching="Porto")
        for said in (self.said[user], *(said for owner, _, said in self.snapshots if owner == user)):
            for at in [at for at, (_, _, value) in said.items() if value == "Porto"]:
                del said[at]

    @invariant()
    def agrees_with_the_model(self):
        for user in USERS:
            for as_of in (10, 25, 41):
                assert self.held(user, as_of) == naive(self.said[user], as_of)

    def teardown(self):
        assert all(self.memory.check(user_id=user).sound for user in USERS)
        self.memory.close()


TestAgainstModel = Machine.TestCase
TestAgainstModel.settings = settings(seeded, max_examples=30, stateful_step_count=30)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_retraction_reads_the_same_whichever_claim_arrives_last(order):
    log = [claim(0, "plays", "tennis"), claim(1, "plays", "table tennis"), claim(2, "plays", "tennis", stance="ended")]
    assert folded_one_by_one([log[n] for n in order]) == {fact.id: fact for fact in facts_of(log, links=())}


def folded_one_by_one(claims):
    with Memory(":memory:") as memory:
        for one in claims:
            with memory._engine.write("ada") as transaction:
                folding.append(transaction, [one])
        with memory._engine.read("ada") as reader:
            return {fact.id: fact for fact in reader.since(Fact)}


@settings(seeded, max_examples=150)
@given(logs, st.data())
def test_claims_added_and_withdrawn_one_by_one_give_the_whole_fold(claims, data):
    withdrawn = replace(data.draw(st.sampled_from(claims)), withdrawn_at=day(99))
    stored = folded_one_by_one([*claims, withdrawn])
    assert stored == {fact.id: fact for fact in facts_of([c for c in claims if c.id != withdrawn.id], links=())}
