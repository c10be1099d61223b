"""Two versions side by side: first what they do, then their files."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe

from marketplace.core.drawing.svg import inline_diagram
from marketplace.site.artwork.store import layout_for
from marketplace.site.catalog.comparing import compare
from marketplace.site.catalog.lookup import find_package, version_of
from marketplace.site.common.caching import public
from marketplace.site.pages.package.file_diffs import file_diffs

VERSIONS_OFFERED = 200


@public
def compare_page(
    request: HttpRequest, kind: str, author: str, slug: str, before: str, after: str
) -> HttpResponse:
    package = find_package(kind, author, slug)
    old, new = version_of(package, before), version_of(package, after)
    numbers = package.versions.filter(blocked=False).newest_first().values_list("number", flat=True)
    context = {
        "package": package,
        "old": old,
        "new": new,
        "numbers": dict.fromkeys([*numbers[:VERSIONS_OFFERED], old.number, new.number]),
        "comparison": compare(old, new),
        "diffs": list(file_diffs(old, new)),
    }
    if old.graph != new.graph:
        context["diagrams"] = [
            (v, mark_safe(inline_diagram(layout_for(v), {}))) for v in (old, new)
        ]
    return render(request, "pages/package/compare.html", context)


@public
def choose_versions(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    """Where the page's form lands."""
    package = find_package(kind, author, slug)
    old, new = (version_of(package, request.GET.get(side)) for side in ("old", "new"))
    return redirect(f"{package.get_absolute_url()}/compare/{old.number}...{new.number}")
