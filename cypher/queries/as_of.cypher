// Facts as of a date
// $as_of is a datetime or an ISO string; null means now.
// Times are compared as numbers: Cypher orders two spellings of one instant by their offsets.
WITH coalesce(datetime($as_of), datetime()).epochMillis AS moment
MATCH (f:Fact {user_id: $user_id}) USING INDEX SEEK f:Fact(user_id, id)
WHERE f.id IS NOT NULL AND f.record IS NOT NULL AND f.contests IS NULL
  AND f.valid_from.epochMillis <= moment AND (f.valid_to IS NULL OR moment < f.valid_to.epochMillis)
RETURN f.subject AS subject, f.predicate AS predicate, f.object AS object, f.valid_from AS valid_from,
  f.valid_to AS valid_to, f.id AS id
ORDER BY subject, predicate, valid_from, id
