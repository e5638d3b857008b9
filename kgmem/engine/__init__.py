"""The runtime that every call works in: transactions, working sets, settings and embedders."""
