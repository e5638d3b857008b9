"""The learned reader: a small multilingual encoder with our adapter and heads. `docs/extraction.md` has the steps."""
