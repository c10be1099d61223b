"""Recording each request in the log and the metrics."""

import logging
from http import HTTPMethod

from django.conf import settings
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from marketplace.site.ops.logs import without_secrets
from marketplace.site.ops.probes import is_probe

LOGGED_PATH_CHARACTERS = 500

logger = logging.getLogger("marketplace.requests")


def observe(request: HttpRequest, status: int, seconds: float) -> None:
    if is_probe(request):
        return
    if settings.LOG_FORMAT == "json":
        _log(request, status, seconds)
    if settings.METRICS_TOKEN:
        _measure(request, status, seconds)


def _measure(request: HttpRequest, status: int, seconds: float) -> None:
    from marketplace.site.ops.metrics import LATENCY  # prometheus_client is slow to load

    # Every label comes from a fixed set, so that no visitor can add series without end.
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    LATENCY.labels(_route_of(request), method, status).observe(seconds)


def _log(request: HttpRequest, status: int, seconds: float) -> None:
    """Without the query, headers or body, where secrets travel."""
    fields = {
        "method": request.method,
        "path": without_secrets(request.path[:LOGGED_PATH_CHARACTERS]),
        "status": status,
        "milliseconds": round(seconds * 1000, 1),
    }
    logger.info("request", extra={"fields": fields})


def _route_of(request: HttpRequest) -> str:
    if request.path_info.startswith(settings.STATIC_URL):
        return str(settings.STATIC_URL)
    try:  # an answer from the cache has not been resolved
        return "/" + (request.resolver_match or resolve(request.path_info)).route
    except Resolver404:
        return "unknown"
