// What a connection asks when it opens.

// name: server_version
CALL dbms.components() YIELD name, versions
WHERE name = 'Neo4j Kernel'
RETURN versions[0];

// name: format
// No index hint, since an empty database has no index yet.
OPTIONAL MATCH (n:MemoryFormat {id: 'kgmem'})
RETURN coalesce(max(n.format), 0);

// name: await_indexes
CALL db.awaitIndexes($seconds);

// name: record_format
MERGE (n:MemoryFormat {id: 'kgmem'})
SET n.format = CASE WHEN n.format > $format THEN n.format ELSE $format END;
