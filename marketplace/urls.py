from django.urls import include, path

from marketplace.site.api.router import api
from marketplace.site.common import errors
from marketplace.site.pages.errors import not_found

urlpatterns = [
    path("api/v1/", api.urls),  # first: patterns are tried in turn, and it is asked most
    path("", include("marketplace.site.pages.urls")),
    path("", include("marketplace.site.api.jennifer.urls")),
]

handler400 = errors.bad_request
handler404 = not_found
handler500 = errors.server_error
