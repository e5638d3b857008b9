// An entity's neighbourhood
// The facts around it, and the entities at their other ends.
// $entity is any part of a name; null means the entity "user".
MATCH (e:Entity {user_id: $user_id}) USING INDEX SEEK e:Entity(user_id, id)
WHERE e.id IS NOT NULL
  AND CASE WHEN $entity IS NULL THEN e.name = 'user' ELSE toLower(e.name) CONTAINS toLower($entity) END
WITH DISTINCT e
MATCH path = (e)<-[:SUBJECT|OBJECT]-(f:Fact)-[:SUBJECT|OBJECT]->(:Entity)
WHERE f.record IS NOT NULL
RETURN path
ORDER BY e.name, f.predicate, f.valid_from, f.id
