"""Instants, periods and calendar arithmetic."""
