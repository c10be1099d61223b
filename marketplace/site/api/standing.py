from ninja import Field, Router, Schema

from marketplace.site.api.auth import AuthorisedRequest, bearer
from marketplace.site.api.problems import NotFound, Problem
from marketplace.site.catalog.lookup import find_by_handle, version_of
from marketplace.site.moderation import actions
from marketplace.site.moderation.models import REASON_CHARACTERS

router = Router(tags=["publishing"], auth=bearer)


class NamedVersion(Schema):
    handle: str = Field(max_length=200, examples=["acme/review-loop", "@acme/text"])
    version: str = Field(max_length=200)


class Yank(NamedVersion):
    reason: str = Field("", max_length=REASON_CHARACTERS)


class Standing(NamedVersion):
    yanked: bool


RESPONSES = {200: Standing, 401: Problem, 403: Problem, 404: NotFound, 410: Problem}


@router.post("/yank", response=RESPONSES)
def yank(request: AuthorisedRequest, body: Yank) -> Standing:
    """Withdraw a version. Installs that pin it keep working.

    Yanking it again with no reason keeps the one that it has.
    """
    version = version_of(find_by_handle(body.handle), body.version)
    actions.yank(request.auth, version, body.reason)
    return Standing(handle=version.package.handle, version=version.number, yanked=True)


@router.post("/unyank", response=RESPONSES)
def unyank(request: AuthorisedRequest, body: NamedVersion) -> Standing:
    """Undo a yank."""
    version = version_of(find_by_handle(body.handle), body.version)
    actions.unyank(request.auth, version)
    return Standing(handle=version.package.handle, version=version.number, yanked=False)
