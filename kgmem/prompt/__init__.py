"""Chooses memories for a prompt, words them and packs them into a token budget."""
