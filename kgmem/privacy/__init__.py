"""What must not stay in a store: erasure, and `never_store`."""
