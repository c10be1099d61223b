from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema

from marketplace.site.api.problems import NotFound, Problem
from marketplace.site.catalog.lookup import find_by_handle
from marketplace.site.popularity.counting import count_install

router = Router(tags=["packages"])


class Install(Schema):
    handle: str = Field(max_length=200)


@router.post("/installs", response={204: None, 404: NotFound, 410: Problem})
def installs(request: HttpRequest, body: Install) -> HttpResponse:
    """Count an install. Only the package and the day are kept."""
    count_install(request, find_by_handle(body.handle))
    return HttpResponse(status=204)
