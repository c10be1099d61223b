"""Reading a version of a package, and counting its installs."""

from typing import Annotated

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema
from ninja.decorators import decorate_view

from marketplace.core.base import changelog, limits
from marketplace.core.base.text import escape_controls
from marketplace.core.base.wire import FileInfo, NotFound, Problem, Provenance, VersionInfo, convert
from marketplace.core.workflows.summary import with_summary
from marketplace.site.api.base import json_reply
from marketplace.site.catalog.derived import bring_up_to_date
from marketplace.site.catalog.kinds import DECK, WORKFLOW
from marketplace.site.catalog.lookup import find_by_handle, find_version
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.status import status_of
from marketplace.site.catalog.visibility import PUBLIC, visible_sql
from marketplace.site.common.caching import public
from marketplace.site.common.links import absolute
from marketplace.site.common.refusals import BadInput
from marketplace.site.popularity.counting import count_install

router = Router(tags=["packages"])

RESPONSES = {200: VersionInfo, 404: NotFound, 410: Problem}

_NUMBERS = (
    "SELECT id, number, yanked, approved FROM catalog_version "
    f"WHERE package_id = %s AND {visible_sql(PUBLIC)} ORDER BY precedence DESC"
)
_FILES = (
    "SELECT path, blob_id, size, executable, installed FROM catalog_storedfile "
    "WHERE version_id = %s"
)


@router.get("/workflows/{author}/{slug}", response=RESPONSES)
@decorate_view(public)
def latest_workflow(request: HttpRequest, author: str, slug: str) -> HttpResponse:
    """A workflow's latest version."""
    return _reply(request, find_version(WORKFLOW.name, author, slug))


@router.get("/workflows/{author}/{slug}/{version}", response=RESPONSES)
@decorate_view(public)
def workflow_version(request: HttpRequest, author: str, slug: str, version: str) -> HttpResponse:
    """One version of a workflow."""
    return _reply(request, find_version(WORKFLOW.name, author, slug, version))


@router.get("/decks/{author}/{slug}", response=RESPONSES)
@decorate_view(public)
def latest_deck(request: HttpRequest, author: str, slug: str) -> HttpResponse:
    """A deck's latest version. `author` is its scope."""
    return _reply(request, find_version(DECK.name, author.removeprefix("@"), slug))


@router.get("/decks/{author}/{slug}/{version}", response=RESPONSES)
@decorate_view(public)
def deck_version(request: HttpRequest, author: str, slug: str, version: str) -> HttpResponse:
    """One version of a deck."""
    return _reply(request, find_version(DECK.name, author.removeprefix("@"), slug, version))


class Install(Schema):
    handle: str | None = Field(None, max_length=200)
    handles: list[Annotated[str, Field(max_length=200)]] = Field(
        [], max_length=limits.RESOLVED_DECKS
    )


@router.post("/installs", response={204: None, 404: NotFound, 410: Problem})
def record_install(request: HttpRequest, body: Install) -> HttpResponse:
    """Count an install of `handle`, or of each of `handles`. Only package and day are kept."""
    if body.handle is None and not body.handles:
        raise BadInput("Give handle or handles.")
    if body.handle is not None:
        count_install(request, find_by_handle(body.handle))
    handles = [escape_controls(handle).lower() for handle in body.handles]
    for package in Package.objects.visible_to(PUBLIC).filter(handle__in=handles):
        count_install(request, package)
    return HttpResponse(status=204)


def _reply(request: HttpRequest, version: Version) -> HttpResponse:
    package, status = version.package, status_of(version)
    # Plain SQL: every install asks, and the ORM would take longer than all the rest.
    with connection.cursor() as cursor:
        cursor.execute(_NUMBERS, [package.pk])
        numbers = cursor.fetchall()
        cursor.execute(_FILES, [version.pk])
        rows = sorted(cursor.fetchall())
    files = {path: FileInfo(path, sha, size, bool(mode)) for path, sha, size, mode, _ in rows}
    if package.kind_info.has_run_summary:
        bring_up_to_date(version)  # or `update` would compare the output of two analysers
        analysis = with_summary(version.manifest, version.analysis)
    else:
        analysis = version.analysis
    info = VersionInfo(
        handle=package.handle,
        version=version.number,
        # The latest may have been blocked since the package was read.
        latest=next((n for pk, n, *_ in numbers if pk == package.latest_id), version.number),
        versions=[number for _, number, *_ in numbers],
        yanked=[number for _, number, yanked, _ in numbers if yanked],
        approved=status.approved,
        approvedVersions=[number for _, number, _, approved in numbers if approved],
        publishedAt=DjangoJSONEncoder().default(version.created_at),
        provenance=convert(version.provenance, Provenance) if version.provenance else None,
        yankReason=status.yank_reason or None,
        deprecation=status.deprecation or None,
        successor=status.successor,
        url=absolute(request, version.get_absolute_url()),
        manifest=version.manifest,
        analysis=analysis,
        files=[files[path] for path, *_, installed in rows if installed],
        changelog=files.get(changelog.path_among(files) or ""),
    )
    return json_reply(info)
