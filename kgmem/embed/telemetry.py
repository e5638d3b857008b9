"""Turns off the telemetry of the libraries that run models."""

import os


def opt_out() -> None:
    """Call it before importing them, since they read these as they load. A user's own setting stands."""
    # ONNX Runtime's own switch comes too late: by then it has made a device id and queued an event.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
