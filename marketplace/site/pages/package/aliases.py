"""A package's address as the command line spells it, such as `/w/acme/gate@^1.2`."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from marketplace.core.base import versions
from marketplace.core.base.text import escape_controls
from marketplace.core.decks.constraints import satisfies
from marketplace.core.workflows.ranges import satisfying
from marketplace.site.catalog.kinds import DECK
from marketplace.site.catalog.lookup import find_package, version_of
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.visibility import PUBLIC
from marketplace.site.common.caching import public


@public
def alias(
    request: HttpRequest, kind: str, author: str, slug: str, wanted: str = "latest"
) -> HttpResponse:
    """Leads to the version that `sandmarket add` would choose today."""
    package = find_package(kind, author, slug, request.user)
    if wanted == "latest":
        return redirect(package)
    exact = wanted.removeprefix("v")
    number = exact if versions.is_version(exact) else _highest_match(package, wanted)
    return redirect(version_of(package, number, request.user))


def _highest_match(package: Package, wanted: str) -> str:
    offered = package.versions.visible_to(PUBLIC).filter(yanked=False)
    numbers = list(offered.values_list("number", flat=True))
    if package.kind == DECK.name:
        matches = [number for number in numbers if satisfies(number, wanted)]
    else:
        matches = satisfying(numbers, wanted)
    if not matches:
        raise Http404(escape_controls(f"No version of {package} matches {wanted}."))
    return max(matches, key=versions.precedence)
