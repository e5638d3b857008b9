"""One user's work does not pay for other users, or for the size of their own memory."""

import pytest

from kgmem.store.neo4j.inspection import named_queries
from kgmem.store.neo4j.statements import statement, statements
from tests.store.records import episode, fact, put

# These are about the server or all users by their nature.
ACROSS_USERS = {"users", "sizes", "format", "server_version", "await_indexes", "record_format"}


def steps(plan):
    yield plan
    for child in plan.get("children", ()):
        yield from steps(child)


def summary(graph, query, **parameters):
    with graph.driver.session(database=graph.database) as session:
        return session.run(query, parameters).consume()


def assert_stays_within_the_user(graph, query, **parameters):
    plan = list(steps(summary(graph, f"EXPLAIN {query}", **parameters).plan))
    assert [step["operatorType"] for step in plan if "Scan" in step["operatorType"]] == []
    lookups = [step["args"]["Details"] for step in plan if "Seek" in step["operatorType"]]
    assert lookups
    assert all("user_id = " in lookup or "erasing" in lookup for lookup in lookups)


@pytest.mark.parametrize("name", sorted(statements().keys() - ACROSS_USERS))
def test_no_statement_scans_across_users(store, neo4j_graph, name):
    assert_stays_within_the_user(neo4j_graph, statement(name, "Claim"), limit=1)


@pytest.mark.parametrize("name", named_queries())
def test_no_named_query_scans_across_users(store, neo4j_graph, name):
    assert_stays_within_the_user(neo4j_graph, named_queries()[name].text)


def test_an_addition_costs_the_same_in_a_long_session_and_at_a_busy_entity(store, neo4j_graph):
    def cost(size):
        keys = [f"{n}" for n in range(size)]
        put(store, *(episode(key, int(key)) for key in keys), *(fact(key, key, sources=(key,)) for key in keys))
        [[busy]] = neo4j_graph.run("MATCH (e:Entity {name: 'user'}) RETURN e.id")
        runs = {
            "tail": {"session_id": "s", "before": 2**62, "limit": 5},
            "link_facts": {"keys": ["7"]},
            "link": {"keys": {"Episode": ["7"], "Entity": [busy]}},
        }
        profiles = [
            summary(neo4j_graph, f"PROFILE {statement(name)}", user_id="ada", **parameters).profile
            for name, parameters in runs.items()
        ]
        return sum(step.get("dbHits", 0) for profile in profiles for step in steps(profile))

    small = cost(60)
    assert 0 < cost(180) <= small * 1.1
