// Open conflicts
// Hedged claims that stand against firm facts.
MATCH (doubt:Fact {user_id: $user_id}) USING INDEX SEEK doubt:Fact(user_id, id)
WHERE doubt.id IS NOT NULL AND doubt.record IS NOT NULL AND (doubt.valid_to IS NULL OR datetime() < doubt.valid_to)
WITH DISTINCT doubt
MATCH (doubt)-[:CONTESTS]->(firm:Fact)
RETURN firm.subject AS subject, firm.predicate AS predicate, firm.object AS standing, doubt.object AS contested,
  doubt.confidence AS confidence, doubt.affirmed_at[-1] AS said_at, doubt.id AS id
ORDER BY said_at, id
