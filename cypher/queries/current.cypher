// Current facts
// Intervals decide, since a stored label cannot know today's date. A contested fact does not hold.
MATCH (f:Fact {user_id: $user_id}) USING INDEX SEEK f:Fact(user_id, id)
WHERE f.id IS NOT NULL AND f.record IS NOT NULL AND f.contests IS NULL
  AND f.valid_from <= datetime() AND (f.valid_to IS NULL OR datetime() < f.valid_to)
RETURN f.subject AS subject, f.predicate AS predicate, f.object AS object, f.valid_from AS valid_from,
  f.confidence AS confidence, f.id AS id
ORDER BY subject, predicate, valid_from, id
