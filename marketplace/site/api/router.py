"""`/api/v1`: its parts, and how it answers errors."""

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError

from marketplace.site.api import accounts, installs, packages, releases, search, standing
from marketplace.site.api.auth import BAD_TOKEN
from marketplace.site.catalog.lookup import Gone
from marketplace.site.common.guards import json_refusal
from marketplace.site.search.engine import near_misses

api = NinjaAPI(
    title="Sandmarket",
    version="1",
    description="Search the catalogue, read its packages, and publish.",
    docs_url=None,  # that page would load its script from a third party
)
for part in (search, packages, installs, releases, standing, accounts):
    api.add_router("", part.router)


@api.exception_handler(Http404)
def not_found(request: HttpRequest, problem: Http404) -> HttpResponse:
    if isinstance(problem, Gone):
        return api.create_response(request, {"detail": str(problem)}, status=410)
    named = request.resolver_match.kwargs if request.resolver_match else {}
    wanted = "/".join(named[part] for part in ("author", "slug") if part in named)
    near = [package.handle for package in near_misses(wanted)]
    return api.create_response(request, {"detail": str(problem), "near": near}, status=404)


@api.exception_handler(AuthenticationError)
def unauthorised(request: HttpRequest, problem: AuthenticationError) -> HttpResponse:
    response = json_refusal(BAD_TOKEN, 401)
    response["WWW-Authenticate"] = "Bearer"
    return response
