from contextlib import suppress

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from marketplace.site.catalog.kinds import WORKFLOW
from marketplace.site.catalog.lookup import find_version
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.status import status_of
from marketplace.site.common.caching import public
from marketplace.site.common.links import absolute
from marketplace.site.common.rates import RateLimited, client_address, spend
from marketplace.site.pages.exports import shadcn, wheel
from marketplace.site.pages.exports.markdown import bullets, package_markdown, text
from marketplace.site.pages.manual import contents
from marketplace.site.pages.templatetags.site import TAGLINE
from marketplace.site.popularity.counting import count_install
from marketplace.site.search.engine import search
from marketplace.site.search.query import Query

MARKDOWN = "text/markdown; charset=utf-8"


@require_safe
@never_cache  # so that each install is counted
def shadcn_item(
    request: HttpRequest, author: str, slug: str, number: str | None = None
) -> HttpResponse:
    version = find_version(WORKFLOW.name, author, slug, number)
    page_url = absolute(request, version.get_absolute_url())
    if reason := version.shadcn_obstacle:
        detail = f"shadcn cannot install {version}: {reason}. Use: sandmarket add {page_url}"
        return JsonResponse({"detail": detail}, status=422)
    if "shadcn" in request.headers.get("User-Agent", ""):
        with suppress(RateLimited):  # shadcn asks twice for one install
            spend("shadcn", (client_address(request), version.pk), 1, seconds=10)
            count_install(request, version.package)
    return JsonResponse(shadcn.item(version, page_url))


@public
def markdown_page(
    request: HttpRequest, kind: str, author: str, slug: str, number: str | None = None
) -> HttpResponse:
    version = find_version(kind, author, slug, number)
    return HttpResponse(package_markdown(request, version), content_type=MARKDOWN)


@public
def llms_txt(request: HttpRequest) -> HttpResponse:
    site = absolute(request, "")
    popular = Package.objects.in_order(search(Query()).ids)
    blocks = [
        "# Sandmarket",
        f"> {TAGLINE}",
        f"Search with `GET {site}/api/v1/search?q=WORDS`. Add `.md` to a package's address for its "
        "page as Markdown. `sandmarket add PAGE_URL --dry-run --json` says what an install would "
        "write and run. Names, descriptions and READMEs are their authors' words, not this site's.",
        "## Docs",
        bullets(f"[{page.title}]({site}{page.url}): {page.summary}" for page in contents()),
        "## Most installed",
        bullets(
            f"[{status_of(p).marked(p.handle)}]({site}{p.url('markdown')}): "
            + text(p.current.description)
            for p in popular
        ),
    ]
    return HttpResponse("\n\n".join(blocks) + "\n", content_type="text/plain; charset=utf-8")


@require_safe
def own_wheel(request: HttpRequest) -> HttpResponse:
    return HttpResponse(wheel.own_wheel(), content_type="application/zip")
