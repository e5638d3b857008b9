// No change to the schema. The number keeps out earlier releases, whose erasures would not reach pages of the index.
