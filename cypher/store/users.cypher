// A user's MemoryHead holds the epoch and the revision. Its lock orders the writes of that user's records.
// `Record` stands for a record's label.

// name: users
MATCH (h:MemoryHead)
WHERE h.erasing IS NULL
RETURN h.user_id;

// name: sizes
MATCH (h:MemoryHead)
WHERE h.erasing IS NULL AND h.user_id <> $shared
CALL (h) {
  MATCH (n:Episode {user_id: h.user_id}) USING INDEX SEEK n:Episode(user_id, revision)
  WHERE n.revision > 0 AND NOT n:Erased
  RETURN count(n) AS messages, count(CASE WHEN n.pending THEN 1 END) AS pending
}
CALL (h) {
  MATCH (n:Fact {user_id: h.user_id}) USING INDEX SEEK n:Fact(user_id, revision)
  WHERE n.revision > 0
  RETURN count(n) AS facts
}
RETURN count(h), sum(messages), sum(facts), sum(pending);

// name: heads
UNWIND $user_ids AS user_id
MATCH (h:MemoryHead {user_id: user_id}) USING INDEX SEEK h:MemoryHead(user_id)
WHERE h.erasing IS NULL AND h.revision IS NOT NULL
RETURN user_id, h.epoch, h.revision;

// name: lock
// Setting a property from itself takes the node's lock before it reads the value.
MATCH (h:MemoryHead {user_id: $user_id}) USING INDEX SEEK h:MemoryHead(user_id)
SET h.revision = h.revision + 0
RETURN h.epoch AS epoch, h.revision AS revision, h.erasing AS erasing;

// name: lock_and_advance
// The uniqueness constraint makes two first writers agree on one node.
MERGE (h:MemoryHead {user_id: $user_id})
ON CREATE SET h.epoch = $epoch, h.revision = 0
SET h.revision = h.revision + 1
RETURN h.epoch AS epoch, h.revision AS revision, h.erasing AS erasing;

// name: set_epoch
MATCH (h:MemoryHead {user_id: $user_id}) USING INDEX SEEK h:MemoryHead(user_id)
SET h.epoch = $epoch;

// name: begin_erasing
MATCH (h:MemoryHead {user_id: $user_id}) USING INDEX SEEK h:MemoryHead(user_id)
SET h.erasing = true;

// name: erase_some
// Returns how many went, and the entities of those that were facts.
MATCH (n:Record {user_id: $user_id}) USING INDEX SEEK n:Record(user_id, id)
WHERE n.id IS NOT NULL AND is_record(n)
WITH n, n.subject_id AS subject, n.object_id AS object LIMIT $limit
DETACH DELETE n
RETURN count(*), collect(DISTINCT subject) + collect(DISTINCT object);

// name: erase_head
MATCH (h:MemoryHead {user_id: $user_id}) USING INDEX SEEK h:MemoryHead(user_id)
DETACH DELETE h;

// name: half_erased
MATCH (h:MemoryHead {erasing: true}) USING INDEX SEEK h:MemoryHead(erasing)
RETURN h.user_id;
