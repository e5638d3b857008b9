// Format 1. Migrations are append-only: never edit a released one, add the next.
// Each runs in one transaction and must be safe to repeat.
// Every index on records starts with user_id, so one user's work never reads another's entries.

CREATE CONSTRAINT kgmem_format IF NOT EXISTS FOR (n:MemoryFormat) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT kgmem_head IF NOT EXISTS FOR (n:MemoryHead) REQUIRE n.user_id IS UNIQUE;
CREATE INDEX kgmem_head_erasing IF NOT EXISTS FOR (n:MemoryHead) ON (n.erasing);

CREATE CONSTRAINT kgmem_episode IF NOT EXISTS FOR (n:Episode) REQUIRE (n.user_id, n.id) IS UNIQUE;
CREATE CONSTRAINT kgmem_claim IF NOT EXISTS FOR (n:Claim) REQUIRE (n.user_id, n.id) IS UNIQUE;
CREATE CONSTRAINT kgmem_fact IF NOT EXISTS FOR (n:Fact) REQUIRE (n.user_id, n.id) IS UNIQUE;
CREATE CONSTRAINT kgmem_semantic IF NOT EXISTS FOR (n:Semantic) REQUIRE (n.user_id, n.id) IS UNIQUE;
CREATE CONSTRAINT kgmem_vector IF NOT EXISTS FOR (n:Vector) REQUIRE (n.user_id, n.id) IS UNIQUE;
CREATE CONSTRAINT kgmem_entry IF NOT EXISTS FOR (n:Entry) REQUIRE (n.user_id, n.id) IS UNIQUE;
CREATE CONSTRAINT kgmem_entity IF NOT EXISTS FOR (n:Entity) REQUIRE (n.user_id, n.id) IS UNIQUE;

// What a worker's copy has missed.
CREATE INDEX kgmem_episode_revision IF NOT EXISTS FOR (n:Episode) ON (n.user_id, n.revision);
CREATE INDEX kgmem_claim_revision IF NOT EXISTS FOR (n:Claim) ON (n.user_id, n.revision);
CREATE INDEX kgmem_fact_revision IF NOT EXISTS FOR (n:Fact) ON (n.user_id, n.revision);
CREATE INDEX kgmem_semantic_revision IF NOT EXISTS FOR (n:Semantic) ON (n.user_id, n.revision);
CREATE INDEX kgmem_vector_revision IF NOT EXISTS FOR (n:Vector) ON (n.user_id, n.revision);
CREATE INDEX kgmem_entry_revision IF NOT EXISTS FOR (n:Entry) ON (n.user_id, n.revision);

CREATE INDEX kgmem_episode_session IF NOT EXISTS FOR (n:Episode) ON (n.user_id, n.session_id, n.position);
CREATE INDEX kgmem_claim_episode IF NOT EXISTS FOR (n:Claim) ON (n.user_id, n.episode_id);
CREATE INDEX kgmem_claim_slot IF NOT EXISTS FOR (n:Claim) ON (n.user_id, n.slot);
CREATE INDEX kgmem_fact_slot IF NOT EXISTS FOR (n:Fact) ON (n.user_id, n.slot);
