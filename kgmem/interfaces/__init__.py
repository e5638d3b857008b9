"""The interfaces other than `Memory` itself. Each is a thin layer on it."""
