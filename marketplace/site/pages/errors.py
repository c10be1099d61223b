"""The 404 and 410 pages, which offer what the visitor may have meant."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import is_valid_path

from marketplace.site.common.refusals import Gone
from marketplace.site.search.suggestions import near_misses


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, Gone):
        return render(request, "410.html", {"message": str(exception)}, status=410)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "No such endpoint. See /api/v1/openapi.json."}, status=404)
    if request.path.endswith("/") and is_valid_path(request.path_info.rstrip("/")):
        path, mark, query = request.get_full_path().partition("?")
        return redirect(path.rstrip("/") + mark + query)
    section, *names = request.path_info.strip("/").split("/")
    wanted = "/".join(names[:2]) if section in ("w", "d", "u", "tags") else ""
    return render(request, "404.html", {"near": near_misses(wanted)}, status=404)
