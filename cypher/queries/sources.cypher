// Sources of facts
// The messages that said or ended each one.
// $fact_id, $subject and $predicate narrow it down; null leaves any of them open.
MATCH (f:Fact {user_id: $user_id}) USING INDEX SEEK f:Fact(user_id, id)
WHERE f.id IS NOT NULL AND f.record IS NOT NULL
  AND ($fact_id IS NULL OR f.id = $fact_id)
  AND ($subject IS NULL OR toLower(f.subject) = toLower($subject))
  AND ($predicate IS NULL OR f.predicate = $predicate)
// The WITH keeps the plan from starting at the edges, which are every user's.
WITH DISTINCT f
MATCH (f)-[link:SAID_IN|ENDED_IN]->(m:Episode)
RETURN f.subject AS subject, f.predicate AS predicate, f.object AS object,
  CASE type(link) WHEN 'SAID_IN' THEN 'said' ELSE 'ended' END AS role,
  m.said_at AS said_at, m.text AS text, m.id AS message_id
ORDER BY subject, predicate, f.valid_from, object, said_at, message_id, role DESC
