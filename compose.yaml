# Neo4j for kgmem, from the official image:
#   export KGMEM_NEO4J_PASSWORD=... KGMEM_URL=bolt://127.0.0.1:7687
#   docker compose up --wait
services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    ports:
      - 127.0.0.1:7687:7687 # Bolt
      - 127.0.0.1:7474:7474 # Browser
    environment:
      NEO4J_AUTH: neo4j/${KGMEM_NEO4J_PASSWORD:?set it to a password of at least 8 characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      # Transaction logs hold erased text, so keep no more of them than recovery needs.
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, http://127.0.0.1:7474]
      interval: 5s
      retries: 30

volumes:
  neo4j-data:
