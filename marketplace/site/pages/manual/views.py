from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from marketplace.core.decks import reference as decks
from marketplace.core.workflows import reference as workflows
from marketplace.site.common.caching import public
from marketplace.site.pages.manual import pages

SCHEMAS = {"workflow": workflows.json_schema, "deck": decks.json_schema}
OVERVIEW = pages.Page("Documentation", "README", "How to use, publish to and host Sandmarket.")


@public
def manual_page(request: HttpRequest, name: str | None = None) -> HttpResponse:
    page = next((p for p in pages.contents() if p.name == name), None) if name else OVERVIEW
    if page is None:
        raise Http404
    context = {"page": page, "contents": pages.contents(), "html": pages.html(page.name)}
    return render(request, "pages/manual/page.html", context)


@public
def schema(request: HttpRequest, kind: str) -> HttpResponse:
    # Editors that run in a browser fetch it from their own origin.
    headers = {"Access-Control-Allow-Origin": "*"}
    return JsonResponse(SCHEMAS[kind](), json_dumps_params={"indent": 2}, headers=headers)
