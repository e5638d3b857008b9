"""Instants, periods and the time expressions of English and Chinese."""
