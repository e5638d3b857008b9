// Writing one user's nodes. Their edges are drawn afterwards, by the statements in link.cypher.

// name: put
// All kinds in one round trip. Extra labels let Browser colour a node by its state.
// Returns how many were written, which is too few if someone else's node has a record's label, user and id.
CALL () {
  UNWIND $rows.Episode AS row
  MERGE (n:Episode {user_id: $user_id, id: row.properties.id}) ON CREATE SET n.revision = 0, n.record = ''
  WITH n, row WHERE is_record(n)
  SET n = row.properties
  REMOVE n:Erased
  SET n:$(row.labels)
  RETURN count(*) AS episodes
}
CALL () {
  UNWIND $rows.Fact AS row
  MERGE (n:Fact {user_id: $user_id, id: row.properties.id}) ON CREATE SET n.revision = 0, n.record = ''
  WITH n, row WHERE is_record(n)
  SET n = row.properties
  REMOVE n:Superseded:Retracted:Contested
  SET n:$(row.labels)
  RETURN count(*) AS facts
}
CALL () {
  UNWIND $rows.Claim AS row
  MERGE (n:Claim {user_id: $user_id, id: row.properties.id}) ON CREATE SET n.revision = 0, n.record = ''
  WITH n, row WHERE is_record(n)
  SET n = row.properties
  RETURN count(*) AS claims
}
CALL () {
  UNWIND $rows.Semantic AS row
  MERGE (n:Semantic {user_id: $user_id, id: row.properties.id}) ON CREATE SET n.revision = 0, n.record = ''
  WITH n, row WHERE is_record(n)
  SET n = row.properties
  RETURN count(*) AS semantics
}
CALL () {
  UNWIND $rows.Vector AS row
  MERGE (n:Vector {user_id: $user_id, id: row.properties.id}) ON CREATE SET n.revision = 0, n.record = ''
  WITH n, row WHERE is_record(n)
  SET n = row.properties
  RETURN count(*) AS vectors
}
CALL () {
  UNWIND $rows.Entry AS row
  MERGE (n:Entry {user_id: $user_id, id: row.properties.id}) ON CREATE SET n.revision = 0, n.record = ''
  WITH n, row WHERE is_record(n)
  SET n = row.properties
  RETURN count(*) AS entries
}
RETURN episodes + facts + claims + semantics + vectors + entries;

// name: delete
// `Record` stands for a record's label. Returns each node's neighbours, which must be linked again.
UNWIND $keys AS key
MATCH (n:Record {user_id: $user_id, id: key}) USING INDEX SEEK n:Record(user_id, id)
WHERE is_record(n)
WITH n, [(n)--(other {user_id: $user_id}) WHERE is_record(other) | [labels(other), other.id]] +
  [entity IN [n.subject_id, n.object_id] WHERE entity IS NOT NULL | [['Entity'], entity]] AS neighbours
DETACH DELETE n
RETURN neighbours;
