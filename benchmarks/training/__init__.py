"""Rebuilds the shipped scorer weights, and measures what each part of search adds."""
