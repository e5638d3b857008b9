"""Extractors turn messages into statements."""
