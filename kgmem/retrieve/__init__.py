"""Search: a scan for candidates, their subgraph, and a scorer that learns from feedback."""
