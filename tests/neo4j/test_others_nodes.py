"""The database's owner may have nodes with kgmem's labels and a `user_id`. kgmem neither reads nor changes them."""

import pytest

from kgmem import StoreError
from kgmem.store.neo4j.inspection import named_queries
from tests.safety.victim import batch, opened

LABELS = ("Entity", "Fact", "Episode", "Claim", "Semantic", "Vector", "Entry")
EDGES = "SUBJECT OBJECT SAID_IN ENDED_IN MENTIONS NEXT SUPERSEDES SUPPORTED_BY EXTRACTED_FROM DERIVED_FROM"


@pytest.fixture
def theirs(neo4j_graph):
    """Makes nodes that every lookup of kgmem's would find, and returns a function that lists them."""
    neo4j_graph.run(
        "UNWIND $labels AS label CREATE (n:$(label) {user_id: 'ada', id: 'pin:theirs', theirs: true, name: 'user', "
        "revision: 999, session_id: '0', position: 6, episode_id: '0.0', slot: '', subject: 'Theirs', object: 'Theirs',"
        " valid_from: datetime('2000')})",
        labels=LABELS,
    )
    neo4j_graph.run("MATCH (a {theirs: true}), (b {theirs: true}) CREATE (a)-[:SUBJECT]->(b), (a)-[:NEXT]->(b)")
    return lambda: neo4j_graph.run(
        "MATCH (n {theirs: true}) RETURN labels(n), properties(n), COUNT { (n)--() } ORDER BY labels(n)"
    )


def test_no_call_reads_or_changes_them(theirs, neo4j_graph):
    alone = theirs()
    with opened(neo4j_graph.url) as memory:
        memory.erase_user("ada")
        memory.add(batch(0) + batch(1), user_id="ada")
        memory.consolidate(user_id="ada")
        assert theirs() == alone
        neo4j_graph.run(
            "MATCH (a {theirs: true}), (b:Fact|Episode|Claim|Semantic|Entity) WHERE b.theirs IS NULL "
            "UNWIND $kinds AS kind CREATE (a)-[:$(kind)]->(b), (b)-[:$(kind)]->(a)",
            kinds=EDGES.split(),
        )
        linked = theirs()
        memory.add(batch(2), user_id="ada")
        memory.reextract(user_id="ada")
        assert theirs() == linked
        assert [message.position for message in memory.messages(user_id="ada")] == list(range(9))
        assert memory.check(user_id="ada").sound
        for name in named_queries().keys() - {"graph", "neighbourhood", "sources", "history"}:
            assert "Theirs" not in str(memory.cypher(name, user_id="ada"))
        memory.erase(user_id="ada", matching="Porto")
        assert neo4j_graph.run("MATCH (e:Entity) WHERE e.name IN ['Porto', 'Theirs'] RETURN e") == []
        memory.erase_user("ada")
    assert theirs() == alone
    assert neo4j_graph.run("MATCH (n {user_id: 'ada'}) RETURN count(*)") == [[len(LABELS)]]


def test_a_record_with_the_id_of_one_is_refused(theirs, neo4j_url):
    before = theirs()
    with opened(neo4j_url) as memory:
        with pytest.raises(StoreError, match=r"did not write.*Nothing was written"):
            memory.add([*batch(0), {"id": "pin:theirs", "content": "Hello."}], user_id="ada")
        assert memory.users() == []
    assert theirs() == before
