"""What the API's views share: the bearer token, and reading and writing JSON."""

from typing import Any, TypeVar

import msgspec
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from ninja.security import HttpBearer
from pydantic import BaseModel, ValidationError

from marketplace.core.base import limits
from marketplace.core.base.text import one_line, shortened
from marketplace.site.accounts.rights import Actor
from marketplace.site.accounts.tokens import actor_for
from marketplace.site.common import audit
from marketplace.site.common.http import body_size
from marketplace.site.common.refusals import BadInput, TooLarge

JSON_BYTES = 64 * limits.KIB

Body = TypeVar("Body", bound=BaseModel)


class Bearer(HttpBearer):
    """`auth=bearer` on an operation makes `request.auth` an `Actor`.

    It refuses a read-only token for every method but GET and HEAD, so no write can forget to.
    """

    def __init__(self, *, allow_read_only: bool = False) -> None:
        super().__init__()
        self.allow_read_only = allow_read_only

    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        actor = actor_for(token.strip())
        if actor and (held := actor.token):
            if held.read_only and not (self.allow_read_only or request.method in ("GET", "HEAD")):
                raise PermissionDenied("This token is read-only. Use one that can publish.")
            how = audit.How.LOGIN if held.is_login else audit.How.TOKEN
            audit.note_credential(how, f"{held.name} (#{held.pk})")
        return actor


class AuthorisedRequest(HttpRequest):
    """For annotating an operation's request."""

    auth: Actor


bearer = Bearer()
any_bearer = Bearer(allow_read_only=True)


class BadBody(BadInput):
    """Its message is the first of the problems."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(problems[0])
        self.problems = problems


def read_body(request: HttpRequest, shape: type[Body]) -> Body:
    """For views that cannot let ninja read the body, since they refuse a bad one differently."""
    if body_size(request) > JSON_BYTES:
        raise TooLarge(f"The request is over the limit of {JSON_BYTES // limits.KIB} KiB for JSON.")
    try:
        return shape.model_validate_json(request.body.decode("utf-8-sig", errors="replace"))
    except ValidationError as invalid:
        problems = (
            f"{'.'.join(map(str, e['loc'])) or 'body'}: {e['msg']}." for e in invalid.errors()
        )
        raise BadBody([one_line(shortened(problem, 200)) for problem in problems]) from None


def json_reply(reply: object, **options: Any) -> HttpResponse:
    """A wire shape as a response, without ninja's slower second validation of it."""
    content_type = "application/json; charset=utf-8"
    return HttpResponse(msgspec.json.encode(reply), content_type=content_type, **options)
