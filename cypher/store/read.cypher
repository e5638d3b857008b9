// Reading one user's records. `Record` stands for a record's label, and `is_record(n)` for the test that
// kgmem wrote the node: see kgmem/store/neo4j/statements.py.
// Each statement names its index: a plan made while the graph was small would otherwise scan a whole label.

// name: get
UNWIND $keys AS key
MATCH (n:Record {user_id: $user_id, id: key}) USING INDEX SEEK n:Record(user_id, id)
WHERE is_record(n)
RETURN n.id, n.record, n.data;

// name: since
MATCH (n:Record {user_id: $user_id}) USING INDEX SEEK n:Record(user_id, revision)
WHERE is_record(n) AND n.revision > $after
RETURN n.id, n.record, n.data;

// name: in_slots
UNWIND $keys AS prefix
MATCH (n:Record {user_id: $user_id}) USING INDEX SEEK n:Record(user_id, slot)
WHERE is_record(n) AND n.slot STARTS WITH prefix
RETURN n.id, n.record, n.data;

// name: claims_from
UNWIND $keys AS key
MATCH (n:Claim {user_id: $user_id, episode_id: key}) USING INDEX SEEK n:Claim(user_id, episode_id)
WHERE is_record(n)
RETURN n.id, n.record, n.data;

// name: entries
MATCH (n:Entry {user_id: $user_id}) USING INDEX SEEK n:Entry(user_id, id)
WHERE is_record(n) AND n.id STARTS WITH $prefix
RETURN n.id, n.record, n.data;

// name: entries_since
MATCH (n:Entry {user_id: $user_id}) USING INDEX SEEK n:Entry(user_id, revision)
WHERE is_record(n) AND n.revision > $after AND n.id STARTS WITH $prefix
RETURN n.id, n.record, n.data;

// name: tail
// Ordered by the whole key, so that the index is read backwards and no further than the limit.
MATCH (n:Episode {user_id: $user_id, session_id: $session_id})
USING INDEX SEEK n:Episode(user_id, session_id, position)
WHERE is_record(n) AND n.position < $before
WITH n ORDER BY n.user_id DESC, n.session_id DESC, n.position DESC LIMIT $limit
RETURN n.id, n.record, n.data;
