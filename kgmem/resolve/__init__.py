"""From claims to facts, by pure functions: nothing here reads a clock, a store or a model."""
