"""Recognising a write with a bad token from its headers, so that the gateway can skip its body."""

from functools import cache

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from marketplace.site.api.base import bearer
from marketplace.site.api.jobs import may_be_job
from marketplace.site.api.router import api


def lacks_valid_token(request: HttpRequest) -> bool:
    path = request.path_info
    needs_token = path.startswith("/jennifer/") or (request.method, path) in _secured_operations()
    try:
        return needs_token and not (bearer(request) or may_be_job(request))
    except PermissionDenied:  # a read-only token
        return True


@cache
def _secured_operations() -> set[tuple[str, str]]:
    """The methods and paths of `/api/v1` that declare a token in its OpenAPI document."""
    return {
        (method.upper(), path)
        for path, operations in api.get_openapi_schema()["paths"].items()
        for method, operation in operations.items()
        if operation.get("security")
    }
