"""Keeps Ctrl-C out of the driver's commit and rollback.

Both clean up over the same connection whatever happens, and so can fail or hang on one that stopped in mid-message.
"""

import signal
import threading
from collections.abc import Callable


def uninterrupted(action: Callable[[], object]) -> None:
    """Runs the action, and only then raises the `KeyboardInterrupt` of a Ctrl-C. A second one is raised at once."""
    usual = signal.default_int_handler
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is not usual:
        action()
        return
    try:
        signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
        action()
    finally:
        if signal.signal(signal.SIGINT, usual) is usual:
            raise KeyboardInterrupt
