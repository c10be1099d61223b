"""`/api/v1`: its parts, and how it answers errors."""

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError
from ninja.operation import Operation

from marketplace.core.base.wire import NotFound
from marketplace.site.api import accounts, jobs, packages, releases, search
from marketplace.site.api.base import json_reply
from marketplace.site.common.refusals import BadToken, Gone, as_json
from marketplace.site.search.suggestions import near_misses


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods by this, so it leaves out the module's path."""
        return operation.view_func.__name__


api = Api(
    title="Sandmarket",
    version="1",
    description="Search the catalogue, read its packages, and publish.",
    docs_url=None,  # that page would load its script from a third party
)
ROUTERS = [part.router for part in (search, packages, releases, jobs, accounts)]
for router in ROUTERS:
    api.add_router("", router)


@api.exception_handler(Http404)
def not_found(request: HttpRequest, problem: Http404) -> HttpResponse:
    if isinstance(problem, Gone):
        return as_json(problem)
    named = request.resolver_match.kwargs if request.resolver_match else {}
    wanted = "/".join(named[part] for part in ("author", "slug") if part in named)
    near = [package.handle for package in near_misses(wanted)]
    return json_reply(NotFound(str(problem), near), status=404)


@api.exception_handler(AuthenticationError)
def unauthorised(request: HttpRequest, problem: AuthenticationError) -> HttpResponse:
    return as_json(BadToken())
