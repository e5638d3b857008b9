"""The ways in besides the Python API. Each is a thin layer on `Memory`."""
