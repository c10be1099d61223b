"""How a trusted CI job is recognised: by its ID token, or by the token that it got for that."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from django.http import HttpRequest, HttpResponse
from ninja import Router
from ninja.security import HttpBearer
from pydantic import BaseModel, Field

from marketplace.core.base import limits
from marketplace.core.base.wire import JobGranted, Problem
from marketplace.site.api.base import JSON_BYTES, json_reply, read_body
from marketplace.site.catalog.models.package import handle_of
from marketplace.site.common import rates
from marketplace.site.common.access import open_to_strangers
from marketplace.site.common.converters import NameConverter
from marketplace.site.common.http import body_size
from marketplace.site.publishing.trusted import jobs

router = Router(tags=["publishing"])


class JobBearer(HttpBearer):
    """The token that a trusted CI job got from `/auth/job`."""

    def authenticate(self, request: HttpRequest, token: str) -> jobs.JobActor | None:
        return jobs.actor_for_job(token.strip())


class IdTokenBearer(HttpBearer):
    """Gives the token, unverified, if it claims to be from a CI service that the site accepts."""

    def authenticate(self, request: HttpRequest, token: str) -> str | None:
        return token.strip() if jobs.claimed_service(token.strip()) else None


job_bearer = JobBearer()
id_token_bearer = IdTokenBearer()


class JobRequest(BaseModel):
    idToken: str = Field(description="The job's OpenID token. Its audience is the site's address.")
    kind: Literal["workflow", "deck"]
    author: str = Field(pattern=f"^{NameConverter.regex}$", description="A namespace or a scope.")
    slug: str = Field(pattern=f"^{NameConverter.regex}$")


# Described by hand: ninja's own refusal of a body would repeat the token in it.
_CONTENT = {"application/json": {"schema": JobRequest.model_json_schema()}}


@router.post(
    "/auth/job",
    response={200: JobGranted, frozenset({400, 401, 403, 429}): Problem},
    openapi_extra={"requestBody": {"required": True, "content": _CONTENT}},
)
@open_to_strangers
def exchange_id_token(request: HttpRequest) -> HttpResponse:
    """Exchange a trusted CI job's ID token, once, for a token that publishes one package."""
    wanted = read_body(request, JobRequest)
    with counting_refusals(request):
        identity = jobs.verify(wanted.idToken.strip())
        secret = jobs.grant(identity, handle_of(wanted.kind, wanted.author, wanted.slug))
    granted = JobGranted(token=secret, expiresIn=int(jobs.LIFETIME.total_seconds()))
    return json_reply(granted, headers={"Cache-Control": "no-store"})


@contextmanager
def counting_refusals(request: HttpRequest) -> Iterator[None]:
    """Limits how often one address may present an ID token in vain."""
    name, address = "id-token", rates.client_address(request)
    rates.spend(name, address, limits.REFUSED_ID_TOKENS_PER_HOUR, rates.HOUR)
    yield
    rates.refund(name, address)


def may_be_job(request: HttpRequest) -> bool:
    """From the headers alone. An ID token is not verified here, so it earns only a small body."""
    is_small = body_size(request) <= JSON_BYTES
    return bool(job_bearer(request) or (is_small and id_token_bearer(request)))
