// History of facts
// Every version, oldest first, and what it superseded.
// $subject and $predicate narrow it down; null leaves either open.
MATCH (f:Fact {user_id: $user_id}) USING INDEX SEEK f:Fact(user_id, id)
WHERE f.id IS NOT NULL AND f.record IS NOT NULL
  AND ($subject IS NULL OR toLower(f.subject) = toLower($subject))
  AND ($predicate IS NULL OR f.predicate = $predicate)
RETURN f.subject AS subject, f.predicate AS predicate, f.object AS object, f.valid_from AS valid_from,
  f.valid_to AS valid_to, f.end_reason AS end_reason, [(f)-[:SUPERSEDES]->(old) | old.object] AS supersedes,
  f.id AS id
ORDER BY subject, predicate, valid_from IS NOT NULL, valid_from, valid_to, id
