// Graph of recent facts
// The newest 100, with their entities and what they supersede or contest.
MATCH (f:Fact {user_id: $user_id}) USING INDEX SEEK f:Fact(user_id, id)
WHERE f.id IS NOT NULL AND f.record IS NOT NULL
WITH f ORDER BY f.affirmed_at[-1] DESC, f.id LIMIT 100
MATCH path = (f)-[:SUBJECT|OBJECT|SUPERSEDES|CONTESTS]->()
RETURN path
