"""`auth=bearer` on an operation makes `request.auth` an `Actor`."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from marketplace.site.accounts.rights import Actor
from marketplace.site.accounts.tokens import actor_for

BAD_TOKEN = "The token is missing, wrong, expired or revoked. Log in again."


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        return actor_for(token.strip())


class AuthorisedRequest(HttpRequest):
    """For annotating an operation's request."""

    auth: Actor


bearer = Bearer()
