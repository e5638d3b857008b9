"""Facts in a store: folding claims into them, reading them, and amending them."""
