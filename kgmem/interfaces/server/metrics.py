"""Prometheus metrics. Their only labels are a route and a status, so they hold no user's id or text."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from time import monotonic

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from kgmem.errors import StoreError
from kgmem.interfaces.server.access import Refusal
from kgmem.interfaces.server.guard import log
from kgmem.interfaces.server.shared import Granted
from kgmem.memory import Memory

_WORKERS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
# Sizes are kept for this many times as long as they took to count, so scraping costs a store little at any size.
_KEPT_FOR = 100
_MOST_SECONDS_KEPT = 300


class Metrics:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._registry = memory, CollectorRegistry()
        self._counting, self._stale_at, self._sizes = threading.Lock(), -math.inf, list[GaugeMetricFamily]()
        self._seconds = Histogram(
            "kgmem_request_duration_seconds",
            "How long requests took.",
            ("route", "status"),
            buckets=_BUCKETS,
            registry=None,
        )
        if _WORKERS_FOLDER in os.environ:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        else:
            self._registry.register(self._seconds)
        self._registry.register(self)

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._seconds.labels(route, status).observe(seconds)

    def scrape(self, grant: Granted) -> Response:
        """The latency of each route and the store's sizes, in Prometheus's text format."""
        if not grant.may_scrape:
            raise Refusal(403, "The metrics are about all users. Use a token made with --metrics.")
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    def collect(self) -> list[GaugeMetricFamily]:
        """The store's gauges. If it is down the scrape still succeeds, since that is when latency matters most."""
        with self._counting:
            try:
                if (began := monotonic()) >= self._stale_at:
                    self._sizes = self._counted()
                    self._stale_at = began + min(_KEPT_FOR * (monotonic() - began), _MOST_SECONDS_KEPT)
            except StoreError as error:
                log.error("%s", error)
                self._sizes = []
            return [*self._sizes, GaugeMetricFamily("kgmem_store_up", "1 if the last count worked.", bool(self._sizes))]

    def _counted(self) -> list[GaugeMetricFamily]:
        sizes = self._memory.sizes()
        return [
            GaugeMetricFamily("kgmem_users", "Memories in the store.", sizes.users),
            GaugeMetricFamily("kgmem_messages", "Messages and passages of documents.", sizes.messages),
            GaugeMetricFamily("kgmem_facts", "Versions of facts.", sizes.facts),
            GaugeMetricFamily("kgmem_pending_messages", "Messages that await extraction.", sizes.pending),
        ]


@contextmanager
def summed_over_workers() -> Iterator[None]:
    """Processes that start meanwhile keep their counts in one folder, so that any of them can report the sum."""
    with TemporaryDirectory(prefix="kgmem-metrics-") as folder:
        os.environ[_WORKERS_FOLDER] = folder
        yield
