"""Moves memories in and out: whole stores, and other programs' files."""
