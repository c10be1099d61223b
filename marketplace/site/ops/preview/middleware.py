"""Every page of the preview follows the folder, and reloads when it changes."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from marketplace.site.common.http import View, is_api
from marketplace.site.ops.preview.mirror import Mirror, State

_STATE = "sandmarket.preview"


def follow_folder(get_response: View) -> View:
    """Comes first, so that pages and the API alike see the folder as it is now."""
    mirror = Mirror(settings.PREVIEW_FOLDER)  # type: ignore[misc]

    def middleware(request: HttpRequest) -> HttpResponseBase:
        is_static = request.path.startswith(settings.STATIC_URL)
        request.META[_STATE] = mirror.state if is_static else mirror.refresh()
        return get_response(request)

    return middleware


def show_state(get_response: View) -> View:
    """Adds the findings to each page. Comes last, where a page is not yet compressed."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if is_api(request):
            return get_response(request)
        state: State = request.META[_STATE]
        if request.path == "/preview/fingerprint":
            return HttpResponse(state.fingerprint, content_type="text/plain")
        response: HttpResponseBase
        if not state.url and not request.path.startswith("/docs"):
            response = render(request, "ops/preview/invalid.html", status=422)
        elif request.path == "/":
            return redirect(state.url)
        else:
            response = get_response(request)
            if response.status_code == 404 and request.path.startswith(("/w/", "/d/")):
                return redirect(state.url)  # the slug or the version was edited
        if isinstance(response, HttpResponse) and "text/html" in response.get("Content-Type", ""):
            main = b'<main id="Main" class="container">'
            banner = render_to_string("ops/preview/banner.html", {"state": state}).encode()
            response.content = response.content.replace(main, main + banner, 1)
        response["Cache-Control"] = "no-store"
        return response

    return middleware
