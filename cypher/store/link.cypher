// Makes the edges of the given nodes agree with their properties. Edges are for people and their queries:
// kgmem never reads them. Those that are already right are left alone, as are all edges to the nodes of others.

// name: link_facts
// Returns the entities and episodes that the facts point to, or did until now.
UNWIND $keys AS key
MATCH (f:Fact {user_id: $user_id, id: key}) USING INDEX SEEK f:Fact(user_id, id) WHERE is_record(f)
WITH f, [(f)-[:SUBJECT|OBJECT]->(e) WHERE is_entity(e) | e.id] AS entities,
  [(f)-[:SAID_IN]->(m) WHERE is_record(m) | m.id] AS episodes
CALL (f) {
  MATCH (f)-[r:SUBJECT|OBJECT|SUPERSEDES|CONTESTS|SUPPORTED_BY|SAID_IN|ENDED_IN]->(n)
  WHERE (is_record(n) OR is_entity(n)) AND NOT n.id IN CASE type(r)
    WHEN 'SUBJECT' THEN [coalesce(f.subject_id, '')]
    WHEN 'OBJECT' THEN [coalesce(f.object_id, '')]
    WHEN 'SUPERSEDES' THEN f.supersedes
    WHEN 'CONTESTS' THEN [coalesce(f.contests, '')]
    WHEN 'SUPPORTED_BY' THEN f.claims
    WHEN 'SAID_IN' THEN f.sources
    WHEN 'ENDED_IN' THEN f.end_sources
  END
  DELETE r
}
CALL (f) {
  WITH f WHERE f.subject_id IS NOT NULL
  MERGE (e:Entity {user_id: $user_id, id: f.subject_id})
  MERGE (f)-[:SUBJECT]->(e)
}
CALL (f) {
  WITH f WHERE f.object_id IS NOT NULL
  MERGE (e:Entity {user_id: $user_id, id: f.object_id})
  MERGE (f)-[:OBJECT]->(e)
}
CALL (f) {
  UNWIND f.supersedes AS key
  MATCH (n:Fact {user_id: $user_id, id: key}) USING INDEX SEEK n:Fact(user_id, id) WHERE is_record(n)
  MERGE (f)-[:SUPERSEDES]->(n)
}
CALL (f) {
  MATCH (n:Fact {user_id: $user_id, id: f.contests}) USING INDEX SEEK n:Fact(user_id, id) WHERE is_record(n)
  MERGE (f)-[:CONTESTS]->(n)
}
CALL (f) {
  UNWIND f.claims AS key
  MATCH (n:Claim {user_id: $user_id, id: key}) USING INDEX SEEK n:Claim(user_id, id) WHERE is_record(n)
  MERGE (f)-[:SUPPORTED_BY]->(n)
}
CALL (f) {
  UNWIND f.sources AS key
  MATCH (n:Episode {user_id: $user_id, id: key}) USING INDEX SEEK n:Episode(user_id, id) WHERE is_record(n)
  MERGE (f)-[:SAID_IN]->(n)
}
CALL (f) {
  UNWIND f.end_sources AS key
  MATCH (n:Episode {user_id: $user_id, id: key}) USING INDEX SEEK n:Episode(user_id, id) WHERE is_record(n)
  MERGE (f)-[:ENDED_IN]->(n)
}
WITH f, entities, episodes, [key IN [f.subject_id, f.object_id] WHERE key IS NOT NULL] AS current
// An episode's MENTIONS change only if it joins or leaves the fact, or the fact's entities change.
WITH f, entities, episodes, current,
  all(key IN current WHERE key IN entities) AND all(key IN entities WHERE key IN current) AS same
RETURN entities + current,
  [key IN episodes + f.sources WHERE NOT (same AND key IN episodes AND key IN f.sources)];

// name: link
// Everything but facts, in one round trip.
CALL () {
  UNWIND $keys.Episode AS key
  MATCH (m:Episode {user_id: $user_id, id: key}) USING INDEX SEEK m:Episode(user_id, id) WHERE is_record(m)
  CALL (m) {
    MATCH (m)-[r:NEXT]-(n) WHERE is_record(n)
    WITH r, startNode(r) AS first, endNode(r) AS second
    WHERE first.session_id <> second.session_id OR first.position + 1 <> second.position
    DELETE r
  }
  CALL (m) {
    UNWIND [-1, 1] AS step
    MATCH (n:Episode {user_id: $user_id, session_id: m.session_id, position: m.position + step})
    USING INDEX SEEK n:Episode(user_id, session_id, position) WHERE is_record(n)
    WITH CASE step WHEN 1 THEN m ELSE n END AS first, CASE step WHEN 1 THEN n ELSE m END AS second
    MERGE (first)-[:NEXT]->(second)
  }
  // A message mentions the subjects and objects of the facts that it said.
  WITH m, [(m)<-[:SAID_IN]-(f)-[:SUBJECT|OBJECT]->(e) WHERE is_record(f) AND is_entity(e) | e] AS mentioned
  CALL (m, mentioned) {
    MATCH (m)-[r:MENTIONS]->(e) WHERE is_entity(e) AND NOT e IN mentioned
    DELETE r
  }
  FOREACH (e IN mentioned | MERGE (m)-[:MENTIONS]->(e))
}
CALL () {
  UNWIND $keys.Claim AS key
  MATCH (c:Claim {user_id: $user_id, id: key}) USING INDEX SEEK c:Claim(user_id, id) WHERE is_record(c)
  CALL (c) {
    MATCH (c)-[r:EXTRACTED_FROM]->(m) WHERE is_record(m) AND m.id <> coalesce(c.episode_id, '')
    DELETE r
  }
  MATCH (m:Episode {user_id: $user_id, id: c.episode_id}) USING INDEX SEEK m:Episode(user_id, id) WHERE is_record(m)
  MERGE (c)-[:EXTRACTED_FROM]->(m)
}
CALL () {
  UNWIND $keys.Semantic AS key
  MATCH (s:Semantic {user_id: $user_id, id: key}) USING INDEX SEEK s:Semantic(user_id, id) WHERE is_record(s)
  CALL (s) {
    MATCH (s)-[r:DERIVED_FROM]->(n)
    WHERE is_record(n) AND NOT n.id IN CASE WHEN n:Fact THEN s.facts ELSE s.sources END
    DELETE r
  }
  CALL (s) {
    UNWIND s.sources AS key
    MATCH (n:Episode {user_id: $user_id, id: key}) USING INDEX SEEK n:Episode(user_id, id) WHERE is_record(n)
    MERGE (s)-[:DERIVED_FROM]->(n)
  }
  CALL (s) {
    UNWIND s.facts AS key
    MATCH (n:Fact {user_id: $user_id, id: key}) USING INDEX SEEK n:Fact(user_id, id) WHERE is_record(n)
    MERGE (s)-[:DERIVED_FROM]->(n)
  }
}
// An entity is named by a fact that still points to it, and goes with the last one.
CALL () {
  UNWIND $keys.Entity AS key
  MATCH (e:Entity {user_id: $user_id, id: key}) USING INDEX SEEK e:Entity(user_id, id)
  WITH e, head(
    COLLECT { MATCH (e)<-[:SUBJECT]-(f) WHERE is_record(f) RETURN f.subject LIMIT 1 } +
    COLLECT { MATCH (e)<-[:OBJECT]-(f) WHERE is_record(f) RETURN f.object LIMIT 1 }
  ) AS name
  SET e.name = name
  WITH e WHERE name IS NULL
  DETACH DELETE e
};
