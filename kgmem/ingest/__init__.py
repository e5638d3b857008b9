"""The write path: messages are checked, deduplicated, extracted, embedded and saved."""
