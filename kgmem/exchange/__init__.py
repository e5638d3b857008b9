"""Import and export: files, other stores, graph tools and Neo4j Browser."""
