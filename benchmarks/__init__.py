"""Measures of kgmem. Run one with `python -m benchmarks.<name> --help`."""
