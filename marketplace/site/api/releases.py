"""Publishing a version, from an archive or from a repository, and yanking it."""

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema
from pydantic import BaseModel

from marketplace.core.base import limits
from marketplace.core.base.checked import refusal
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.core.base.wire import Findings, NotFound, Problem, Published, YankState
from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.rights import Actor
from marketplace.site.api.base import AuthorisedRequest, BadBody, bearer, json_reply, read_body
from marketplace.site.api.jobs import job_bearer
from marketplace.site.catalog.lookup import find_by_handle, version_of
from marketplace.site.common.access import open_to_strangers
from marketplace.site.common.http import body_size
from marketplace.site.common.links import absolute
from marketplace.site.common.refusals import TooLarge, http_status
from marketplace.site.moderation import actions
from marketplace.site.moderation.models import REASON_CHARACTERS
from marketplace.site.publishing import releases
from marketplace.site.publishing.checking import check_archive, check_repository
from marketplace.site.publishing.preparing import Prepared

router = Router(tags=["publishing"], auth=bearer)


class GitSource(BaseModel, extra="forbid"):
    repository: str = Field(max_length=limits.URL_CHARACTERS, description="A public https address.")
    ref: str | None = Field(
        None, max_length=limits.NAME_CHARACTERS, description="A branch, a tag or a commit."
    )
    directory: str | None = Field(None, description="The package's folder in the repository.")


class NamedVersion(Schema):
    handle: str = Field(max_length=200, examples=["acme/review-loop", "@acme/text"])
    version: str = Field(max_length=200)


class Yank(NamedVersion):
    reason: str = Field("", max_length=REASON_CHARACTERS)


REFUSED = dict.fromkeys((401, 403, 409, 429), Problem)
RESPONSES = {201: Published, 413: Findings, 422: Findings, **REFUSED}
YANK_RESPONSES = {200: YankState, 401: Problem, 403: Problem, 404: NotFound, 410: Problem}
# Described by hand: a declared body would be read whole, and only as JSON.
BODY = {
    "required": True,
    "content": {
        "application/gzip": {"schema": {"type": "string", "format": "binary"}},
        "application/json": {"schema": GitSource.model_json_schema()},
    },
}


@router.post(
    "/releases", auth=[bearer, job_bearer], response=RESPONSES, openapi_extra={"requestBody": BODY}
)
@open_to_strangers  # a CI job is no member; without a token the answer is still 401
def create_release(request: AuthorisedRequest, author: str = "") -> HttpResponse:
    """Publish a package's `.tar.gz`, or a commit of a public repository.

    `author` is the namespace, by default the token's. A deck names its own scope.
    """
    actor = request.auth
    releases.count_attempt(actor)
    try:
        prepared, namespace = _check(request, actor, author)
        version = releases.release(actor, prepared, namespace)
    except InvalidPackage as invalid:
        return json_reply(Findings(invalid.findings), status=http_status(invalid))
    published = Published(
        handle=version.package.handle,
        version=version.number,
        url=absolute(request, version.get_absolute_url()),
        installUrl=absolute(request, version.install_url()),
        findings=prepared.warnings,
    )
    return json_reply(published, status=201)


@router.post("/yank", response=YANK_RESPONSES)
def yank(request: AuthorisedRequest, body: Yank) -> YankState:
    """Withdraw a version. Installs that pin it keep working.

    Yanking it again with no reason keeps the one that it has.
    """
    version = version_of(find_by_handle(body.handle), body.version)
    actions.yank(request.auth, version, body.reason)
    return YankState(handle=version.package.handle, version=version.number, yanked=True)


@router.post("/unyank", response=YANK_RESPONSES)
def unyank(request: AuthorisedRequest, body: NamedVersion) -> YankState:
    """Undo a yank."""
    version = version_of(find_by_handle(body.handle), body.version)
    actions.unyank(request.auth, version)
    return YankState(handle=version.package.handle, version=version.number, yanked=False)


def _check(request: HttpRequest, actor: Actor, author: str) -> tuple[Prepared, Namespace]:
    if request.content_type != "application/json":
        return check_archive(actor, author, request, body_size(request))
    try:
        source = read_body(request, GitSource)
    except TooLarge as too_large:
        raise refusal([error("file-too-large", str(too_large))]) from None
    except BadBody as invalid:
        raise refusal([error("bad-request", problem) for problem in invalid.problems]) from None
    return check_repository(
        actor, author, source.repository, source.ref or "", source.directory or ""
    )
