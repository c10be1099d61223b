"""A refusal gets one status, whichever surface it is raised on."""

import pytest
from django.core.exceptions import PermissionDenied
from django.http import Http404, JsonResponse
from django.urls import path

from marketplace import urls
from marketplace.site.common import refusals
from marketplace.site.common.rates import HOUR, RateLimited

CASES = {
    400: refusals.BadInput("Malformed."),
    401: refusals.BadToken(),
    403: PermissionDenied("Not yours."),
    404: Http404("Unknown."),
    409: refusals.Conflict("Taken."),
    410: refusals.Gone("Blocked."),
    413: refusals.TooLarge("Too large."),
    429: RateLimited(5, HOUR, 90),
}


def refuse(request, status):
    raise CASES[status]


def whoami(request):
    return JsonResponse({"user": request.user.username})


urlpatterns = [
    *(path(f"{prefix}refuse/<int:status>", refuse) for prefix in ("", "api/", "jennifer/")),
    *(path(f"{prefix}whoami", whoami) for prefix in ("", "api/", "jennifer/")),
    *urls.urlpatterns,
]
handler404 = urls.handler404
pytestmark = [pytest.mark.urls(__name__), pytest.mark.django_db]


@pytest.mark.parametrize("status", CASES)
def test_pages_and_both_apis_agree(client, status):
    page, *apis = (client.get(f"{at}/refuse/{status}") for at in ("", "/api", "/jennifer"))
    assert page["Content-Type"].startswith("text/html")
    for response in (page, *apis):
        assert response.status_code == status
        assert response.get("Retry-After") == ("90" if status == 429 else None)
        assert response.get("WWW-Authenticate") == ("Bearer" if status == 401 else None)
    for response in apis:
        assert response.json() == dict.fromkeys(("detail", "error"), str(CASES[status]))


def test_only_pages_honour_a_cookie(client, owner):
    client.force_login(owner)
    assert client.get("/whoami").json() == {"user": owner.username}
    for prefix in ("/api", "/jennifer"):
        response = client.get(f"{prefix}/whoami")
        assert (response.json(), bool(response.cookies)) == ({"user": ""}, False)
