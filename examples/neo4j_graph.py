"""Keep a memory in Neo4j and question it with Cypher.

    kgmem neo4j start
    python examples/neo4j_graph.py [bolt://127.0.0.1:7687]

The example works under a user id of its own, and erases that user at the end.
"""

import sys
import uuid

from kgmem import Memory

DIALOGUE = {
    "2023-02-11": "I live in Leeds and I work at Harbour Books.",
    "2023-05-20": "My sister Wren lives in Oslo.",
    "2023-09-03": "I moved to Porto last week.",
    "2024-06-15": "I moved to Lisbon.",
}
CHAIN = """
MATCH chain = (newest:Fact {user_id: $user_id, predicate: $predicate})-[:SUPERSEDES*]->(oldest)
WHERE NOT ()-[:SUPERSEDES]->(newest) AND NOT (oldest)-[:SUPERSEDES]->()
RETURN [fact IN reverse(nodes(chain)) | fact.object] AS homes
"""

url = sys.argv[1] if len(sys.argv) > 1 else "bolt://127.0.0.1:7687"
user = f"example-{uuid.uuid4().hex[:8]}"

with Memory(url) as memory:
    try:
        for day, text in DIALOGUE.items():
            memory.add(text, user_id=user, at=day)

        for row in memory.cypher(CHAIN, user_id=user, predicate="lives_in"):
            print("Homes:", " -> ".join(row["homes"]))

        print("\nAt the end of 2023:")
        for row in memory.cypher("as_of", user_id=user, as_of="2023-12-31"):
            print(f"  {row['subject']} {row['predicate']} {row['object']}")

        print("\nHow it knows:")
        for row in memory.cypher("sources", user_id=user, subject="user", predicate="lives_in"):
            print(f"  {row['object']}: {row['role']} on {row['said_at']:%Y-%m-%d} by {row['text']!r}")
    finally:
        memory.erase_user(user)
