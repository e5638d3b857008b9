"""What the speed benchmarks share."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def milliseconds(seconds: Sequence[float], percentile: int = 50) -> float:
    return 1000 * float(np.percentile(seconds, percentile))
