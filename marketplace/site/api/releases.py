"""Publishing a version, from an archive or from a repository."""

from dataclasses import asdict
from typing import Any, Literal

import pydantic
from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema, Status

from marketplace.core.base import limits
from marketplace.core.base.archives import check_packed_size, unpack
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.findings import InvalidPackage, error, report
from marketplace.core.base.text import one_line, shortened
from marketplace.core.base.verdict import refusal
from marketplace.core.check import check_upload
from marketplace.site.accounts.rights import Actor
from marketplace.site.api.auth import AuthorisedRequest, bearer
from marketplace.site.api.problems import Problem
from marketplace.site.common.bodies import body_size
from marketplace.site.common.links import absolute
from marketplace.site.publishing import releases
from marketplace.site.publishing.pipeline import Origin, VersionExists
from marketplace.site.publishing.repositories import Busy, check_repository

router = Router(tags=["publishing"])

JSON_BYTES = 64 * limits.KIB


class GitSource(pydantic.BaseModel, extra="forbid"):
    repository: str = Field(max_length=limits.URL_CHARACTERS, description="A public https address.")
    ref: str | None = Field(
        None, max_length=limits.NAME_CHARACTERS, description="A branch, a tag or a commit."
    )
    directory: str | None = Field(None, description="The package's folder in the repository.")


class FindingRecord(Schema):
    severity: Literal["error", "warning"]
    code: str
    message: str
    file: str | None
    line: int | None


class Release(Schema):
    handle: str
    version: str
    url: str = Field(description="This version's page.")
    installUrl: str = Field(description="What to give `sandmarket add`.")
    findings: list[FindingRecord] = Field(description="Warnings.")


class Findings(Schema):
    ok: bool
    findings: list[FindingRecord]


RESPONSES = {201: Release, 413: Findings, 422: Findings} | dict.fromkeys(
    (401, 403, 409, 429), Problem
)
# Described by hand: a declared body would be read whole, and only as JSON.
BODY = {
    "required": True,
    "content": {
        "application/gzip": {"schema": {"type": "string", "format": "binary"}},
        "application/json": {"schema": GitSource.model_json_schema()},
    },
}


@router.post("/releases", auth=bearer, response=RESPONSES, openapi_extra={"requestBody": BODY})
def create_release(
    request: AuthorisedRequest, response: HttpResponse, author: str = ""
) -> Status[Any]:
    """Publish a package's `.tar.gz`, or a commit of a public repository.

    `author` is the namespace, by default the token's. A deck names its own scope.
    """
    actor = request.auth
    releases.count_attempt(actor)
    try:
        checked, origin = _package(request, actor)
        version = releases.release(actor, checked, author, origin)
    except InvalidPackage as invalid:
        return Status(releases.status_of(invalid), report(invalid.findings))
    except VersionExists as conflict:
        return Status(409, {"detail": str(conflict)})
    except Busy as busy:
        response["Retry-After"] = busy.retry_after
        return Status(429, {"detail": str(busy)})
    published = {
        "handle": version.package.handle,
        "version": version.number,
        "url": absolute(request, version.get_absolute_url()),
        "installUrl": absolute(request, version.install_url),
        "findings": [asdict(finding) for finding in checked.warnings],
    }
    return Status(201, published)


def _package(request: HttpRequest, actor: Actor) -> tuple[CheckedPackage, Origin | None]:
    size = body_size(request)
    if request.content_type == "application/json":
        source = _git_source(request, size)
        ref, directory = source.ref or "", source.directory or ""
        return check_repository(actor.user, source.repository, ref, directory)
    check_packed_size(size)
    return check_upload(unpack(request)), None


def _git_source(request: HttpRequest, size: int) -> GitSource:
    if size > JSON_BYTES:
        message = f"The request is over the limit of {JSON_BYTES // limits.KIB} KiB for JSON."
        raise refusal([error("file-too-large", message)])
    try:
        return GitSource.model_validate_json(request.body.decode("utf-8-sig", errors="replace"))
    except pydantic.ValidationError as invalid:
        problems = (
            f"{'.'.join(map(str, e['loc'])) or 'body'}: {e['msg']}." for e in invalid.errors()
        )
        findings = [error("bad-request", one_line(shortened(said, 200))) for said in problems]
        raise refusal(findings) from None
