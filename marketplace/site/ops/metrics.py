"""Prometheus metrics. Latency is this host's; the rest is read afresh, and is the whole site's."""

import os
from collections.abc import Callable, Iterator

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from marketplace.site.artwork import backlog
from marketplace.site.common.tasks import queue_depth

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

LATENCY = Histogram(
    "sandmarket_request_duration_seconds",
    "Time taken to answer a request.",
    ["route", "method", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=None,
)


class _SiteState(Collector):
    """A gauge whose service is down is left out, not reported as zero."""

    def collect(self) -> Iterator[Metric]:
        depth = queue_depth()
        undrawn = _ask_database(backlog.size)
        failing = None if undrawn is None else _ask_database(backlog.failing)
        for name, meaning, value in [
            ("database_up", "Whether the database answers.", undrawn is not None),
            ("broker_up", "Whether the task queue answers.", depth is not None),
            ("queue_depth", "Tasks that wait for a worker.", depth),
            ("artwork_backlog", "Versions that have no diagram and card yet.", undrawn),
            ("render_failures", "Versions of the backlog that could not be drawn.", failing),
        ]:
            if value is not None:
                yield GaugeMetricFamily(f"sandmarket_{name}", meaning, value)


def scrape(request: HttpRequest) -> HttpResponse:
    offered = request.headers.get("Authorization", "")
    if not constant_time_compare(offered, f"Bearer {settings.METRICS_TOKEN}"):
        headers = {"WWW-Authenticate": "Bearer"}
        return HttpResponse("Send METRICS_TOKEN.\n", "text/plain", status=401, headers=headers)
    registry = CollectorRegistry()
    registry.register(_SiteState())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(LATENCY)
    return HttpResponse(generate_latest(registry), CONTENT_TYPE)


def _ask_database(count: Callable[[], int]) -> int | None:
    try:
        return count()
    except Error:
        return None
