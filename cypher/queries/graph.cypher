// A picture of the newest 100 facts, their entities and what they superseded
MATCH (f:Fact {user_id: $user_id}) USING INDEX SEEK f:Fact(user_id, id)
WHERE f.id IS NOT NULL
WITH f ORDER BY f.affirmed_at[-1] DESC, f.id LIMIT 100
MATCH path = (f)-[:SUBJECT|OBJECT|SUPERSEDES|CONTESTS]->()
RETURN path
