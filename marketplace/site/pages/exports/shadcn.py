"""A workflow as a shadcn registry item, so that it installs with no tool of ours."""

import shlex
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.kinds import WORKFLOW
from marketplace.site.catalog.lookup import find_version
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.status import status_of
from marketplace.site.common.links import absolute
from marketplace.site.common.rates import RateLimited, client_address, spend
from marketplace.site.pages.exports.markdown import what_it_runs
from marketplace.site.popularity.counting import count_install


def shadcn_command(request: HttpRequest, version: Version, pinned: bool) -> str:
    """Empty where shadcn cannot install this version, or would need a token to."""
    package = version.package
    if settings.PRIVATE_SITE or package.kind_info.has_archive or version.shadcn_obstacle:
        return ""
    args = [package.author, package.slug, *([version.number] if pinned else [])]
    item_url = absolute(request, reverse("shadcn_item", args=args))
    return shlex.join(["npx", "shadcn@latest", "add", item_url])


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
    return JsonResponse(_item(version, page_url))


def _item(version: Version, page_url: str) -> dict[str, object]:
    """Only for a version with no `shadcn_obstacle`."""
    installed = version.files.filter(installed=True).order_by("path")
    texts = {file.path: file.blob.content.decode() for file in installed.select_related("blob")}
    # It names no dependencies: shadcn would install them, which runs their scripts.
    status = status_of(version)
    docs = [*status.warnings, f"{version}: {page_url}", *what_it_runs(version)]
    if notes := version.manifest.get("postInstallNotes"):
        docs += ["## The author's notes", notes]
    return {
        "$schema": "https://ui.shadcn.com/schema/registry-item.json",
        "name": version.package.slug,
        "type": "registry:item",
        "title": escape_controls(status.marked(version.name)),
        "description": escape_controls(version.description),
        "author": version.package.author,
        "docs": escape_controls("\n\n".join(docs)),
        "files": [
            {"path": path, "type": "registry:file", "target": f"~/{path}", "content": text}
            for path, text in texts.items()
        ],
        "meta": {
            "version": version.number,
            "yanked": status.yanked,
            "deprecated": bool(status.deprecation),
        },
    }
