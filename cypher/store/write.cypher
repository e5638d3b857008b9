// Writing one user's nodes. Their edges are drawn afterwards, by the statements in link.cypher.

// name: put
// All kinds in one round trip. Extra labels let Browser colour a node by its state.
CALL () {
  UNWIND $rows.Episode AS row
  MERGE (n:Episode {user_id: $user_id, id: row.properties.id})
  SET n = row.properties
  REMOVE n:Erased
  SET n:$(row.labels)
}
CALL () {
  UNWIND $rows.Fact AS row
  MERGE (n:Fact {user_id: $user_id, id: row.properties.id})
  SET n = row.properties
  REMOVE n:Superseded:Retracted:Contested
  SET n:$(row.labels)
}
CALL () {
  UNWIND $rows.Claim AS row
  MERGE (n:Claim {user_id: $user_id, id: row.properties.id})
  SET n = row.properties
}
CALL () {
  UNWIND $rows.Semantic AS row
  MERGE (n:Semantic {user_id: $user_id, id: row.properties.id})
  SET n = row.properties
}
CALL () {
  UNWIND $rows.Vector AS row
  MERGE (n:Vector {user_id: $user_id, id: row.properties.id})
  SET n = row.properties
}
CALL () {
  UNWIND $rows.Entry AS row
  MERGE (n:Entry {user_id: $user_id, id: row.properties.id})
  SET n = row.properties
};

// name: delete
// `Record` stands for a record's label. Returns each node's neighbours, which must be linked again.
UNWIND $keys AS key
MATCH (n:Record {user_id: $user_id, id: key}) USING INDEX SEEK n:Record(user_id, id)
WITH n, [(n)--(other {user_id: $user_id}) | [labels(other), other.id]] AS neighbours
DETACH DELETE n
RETURN neighbours;
