from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema
from ninja.decorators import decorate_view

from marketplace.site.api.problems import NotFound, Problem
from marketplace.site.api.records import version_record
from marketplace.site.common.caching import public

router = Router(tags=["packages"])


class FileRecord(Schema):
    path: str
    sha256: str
    size: int
    executable: bool


class VersionRecord(Schema):
    handle: str
    version: str
    latest: str
    versions: list[str] = Field(description="Highest first. Blocked versions are left out.")
    yanked: list[str] = Field(description="Those of `versions` that only an exact pin installs.")
    publishedAt: datetime
    yankReason: str | None = Field(description="Why this version was yanked, if the author said.")
    deprecation: str | None = Field(description="Why not to use the package, if it is deprecated.")
    successor: str | None = Field(description="The handle of the package to use instead.")
    url: str = Field(description="This version's page. A file's bytes are at `url/raw/path`.")
    manifest: dict[str, Any]
    analysis: dict[str, Any]
    files: list[FileRecord] = Field(description="What an install writes.")


RESPONSES = {200: VersionRecord, 404: NotFound, 410: Problem}


@router.get("/workflows/{author}/{slug}", response=RESPONSES)
@decorate_view(public)
def latest_workflow(request: HttpRequest, author: str, slug: str) -> HttpResponse:
    """A workflow's latest version."""
    return version_record(request, "workflow", author, slug)


@router.get("/workflows/{author}/{slug}/{version}", response=RESPONSES)
@decorate_view(public)
def workflow_version(request: HttpRequest, author: str, slug: str, version: str) -> HttpResponse:
    """One version of a workflow."""
    return version_record(request, "workflow", author, slug, version)


@router.get("/decks/{author}/{slug}", response=RESPONSES)
@decorate_view(public)
def latest_deck(request: HttpRequest, author: str, slug: str) -> HttpResponse:
    """A deck's latest version. `author` is its scope."""
    return version_record(request, "deck", author.removeprefix("@"), slug)


@router.get("/decks/{author}/{slug}/{version}", response=RESPONSES)
@decorate_view(public)
def deck_version(request: HttpRequest, author: str, slug: str, version: str) -> HttpResponse:
    """One version of a deck."""
    return version_record(request, "deck", author.removeprefix("@"), slug, version)
