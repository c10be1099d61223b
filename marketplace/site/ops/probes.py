"""Probes and /metrics. Monitors call by address over HTTP, so any host and scheme will do."""

import logging

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from marketplace.site.common.errors import RETRY_SECONDS
from marketplace.site.common.http import View
from marketplace.site.common.revision import Revision

logger = logging.getLogger(__name__)


def is_probe(request: HttpRequest) -> bool:
    return request.path_info in ("/healthz", "/readyz", "/metrics")


def probes(get_response: View) -> View:
    views: dict[str, View] = {"/healthz": _alive, "/readyz": _ready}
    if settings.METRICS_TOKEN:
        from marketplace.site.ops import metrics  # prometheus_client is slow to load

        views["/metrics"] = metrics.scrape

    def middleware(request: HttpRequest) -> HttpResponseBase:
        view = views.get(request.path_info)
        if not view:
            return get_response(request)
        response = view(request)
        response["Cache-Control"] = "no-store"
        return response

    return middleware


def _alive(request: HttpRequest) -> HttpResponse:
    """Liveness ignores the database, which restarting the site would not mend."""
    return HttpResponse("ok\n", content_type="text/plain")


def _ready(request: HttpRequest) -> HttpResponse:
    """Readiness ignores Redis, since the site serves without it."""
    try:
        Revision.current()
    except Error:
        logger.exception("Not ready")
        headers = {"Retry-After": str(RETRY_SECONDS)}
        return HttpResponse("no database\n", "text/plain", status=503, headers=headers)
    return _alive(request)
