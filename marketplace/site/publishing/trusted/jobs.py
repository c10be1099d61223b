"""From a CI job's ID token to the right to publish one package."""

import logging
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

import jwt
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from marketplace.core.base import limits, wire
from marketplace.core.base.text import one_line, shortened
from marketplace.core.base.token_proof import digest_of
from marketplace.install.client.addresses import base_url
from marketplace.site.accounts import issuers
from marketplace.site.accounts.models import Token
from marketplace.site.accounts.rights import Actor
from marketplace.site.accounts.tokens import PREFIX, new_secret
from marketplace.site.common import audit, rates
from marketplace.site.common.refusals import BadToken, TryLater
from marketplace.site.publishing.models import JobToken, SpentIdToken, Trust, TrustQuerySet
from marketplace.site.publishing.trusted.services import (
    GitHubActions,
    Job,
    Service,
    service_of,
    services,
)

LIFETIME = timedelta(minutes=limits.JOB_TOKEN_MINUTES)
# A spent token is remembered this long past its expiry, for the leeway and for our own clocks.
_REMEMBERED = timedelta(hours=1)
_SPENT = "it was used before. On GitLab, give each package a job of its own."

logger = logging.getLogger(__name__)


class BadIdToken(BadToken):
    def __init__(self, reason: str) -> None:
        self.args = (one_line(shortened(f"The job's ID token was refused: {reason}", 300)),)


class IssuerDown(TryLater):
    retry_after = issuers.KEYS_KEPT_SECONDS


@dataclass(frozen=True)
class Identity:
    """A verified ID token."""

    job: Job
    digest: str  # of its issuer and `jti`
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class JobActor(Actor):
    """A job acts as the maker of its trust would, with a token limited to one package."""

    granted: JobToken

    def require_trusted(self) -> None:
        """For after a slow check, during which the trust may have ended."""
        if not JobToken.objects.usable().filter(pk=self.granted.pk).exists():
            raise PermissionDenied("This job's token has expired, or its trust has ended.")


def audience() -> str:
    """The site's address, spelt as the command line spells it."""
    return base_url(settings.SITE_URL)


def claimed_service(id_token: str) -> Service | None:
    """The accepted service that a token says it is from. Nothing is verified yet."""
    try:
        claims = jwt.decode(id_token.encode(errors="replace"), options={"verify_signature": False})
    except jwt.InvalidTokenError:
        return None
    return service_of(claims.get("iss"))


def verify(id_token: str) -> Identity:
    """Raises `BadIdToken`, `IssuerDown`, or `PermissionDenied` for a job that may never publish."""
    if not services():
        raise PermissionDenied(
            "This site has no trusted publishing. Whoever runs it must set SITE_URL, "
            "and leave a CI service on."
        )
    if not (service := claimed_service(id_token)):
        accepted = " or ".join(service.issuer for service in services())
        raise BadIdToken(f"it is not from {accepted}.")
    try:
        claims = issuers.verified_claims(id_token, service.issuer, audience())
        # Any other service that the token names could bring it here.
        if claims["aud"] not in (audience(), [audience()]):
            raise jwt.InvalidAudienceError
        if not claims.get("jti"):
            raise jwt.MissingRequiredClaimError("jti")
        job = service.job(claims)
    except jwt.InvalidAudienceError:
        raise BadIdToken(f"its audience must be {audience()}, and nothing else.") from None
    except (jwt.InvalidTokenError, wire.SchemaError) as problem:
        raise BadIdToken(f"{str(problem).rstrip('.')}.") from None
    except issuers.Unreachable as problem:
        logger.warning("A CI job's ID token could not be verified: %s", problem)
        raise IssuerDown(f"This site cannot get the keys of {service.issuer}.") from None
    digest = digest_of(f"{service.issuer} {claims['jti']}")
    if SpentIdToken.objects.filter(pk=digest).exists():
        raise BadIdToken(_SPENT)
    return Identity(job, digest, datetime.fromtimestamp(int(claims["exp"]), UTC))


def require_any_trust(job: Job, wanted: str) -> Trust:
    """For before any work on behalf of a job whose package is not known yet."""
    return _matching(job, Trust.objects.all(), wanted)


def grant(identity: Identity, handle: str) -> str:
    """Spends the ID token, and returns the secret of a token that publishes this package.

    The job names the package. Anyone can trust any repository, so choosing for it could send its
    code to a stranger's namespace.
    """
    trust = _matching(identity.job, Trust.objects.covering(handle), handle)
    rates.spend("job-token", trust.maker_id, limits.PUBLISH_ATTEMPTS_PER_HOUR, rates.HOUR)
    secret, now = PREFIX + new_secret(), timezone.now()
    SpentIdToken.objects.filter(expires_at__lt=now - _REMEMBERED).delete()
    JobToken.objects.filter(expires_at__lt=now).delete()
    with transaction.atomic():
        _, is_new = SpentIdToken.objects.get_or_create(
            digest=identity.digest, defaults={"expires_at": identity.expires_at}
        )
        if not is_new:  # by a request that came at the same moment
            raise BadIdToken(_SPENT)
        if not Trust.objects.filter(pk=trust.pk).update(last_used_at=now):
            raise _untrusted(identity.job, handle)
        trust.job_tokens.create(
            digest=digest_of(secret),
            handle=handle,
            provenance=asdict(identity.job.provenance),
            expires_at=now + LIFETIME,
        )
    return secret


def actor_for_job(secret: str) -> JobActor | None:
    """Only publishing asks here, so a job's token opens nothing else."""
    found = JobToken.objects.usable().filter(digest=digest_of(secret))
    granted = found.select_related("trust__maker", "trust__namespace").first()
    if not granted:
        return None
    job, trust = granted.provenance, granted.trust
    name = f"{job['repositoryUrl']} {job['workflow']} run {job['run']}"
    audit.note_credential(audit.How.CI, name)
    limited = Token(user=trust.maker, namespace=trust.namespace, handle=granted.handle)
    return JobActor(trust.maker, limited, granted=granted)


def _matching(job: Job, among: TrustQuerySet, wanted: str) -> Trust:
    said = job.provenance
    candidates = among.in_force().filter(
        issuer=job.issuer,
        repository_id=job.repository_id,
        owner_id=job.owner_id,
        repository__iexact=said.repository,
        workflow=said.workflow,
    )
    # Letter case tells environments apart on GitLab, but not on GitHub.
    fold = str.lower if said.service == GitHubActions.name else str
    for trust in candidates.order_by("-handle", "pk"):
        in_environment = fold(trust.environment) in ("", fold(job.environment))
        if in_environment and fnmatchcase(said.ref, trust.refs or "*"):
            return trust
    raise _untrusted(job, wanted)


def _untrusted(job: Job, wanted: str) -> PermissionDenied:
    """It repeats what the caller said and no more, so it tells nothing of what exists."""
    said = job.provenance
    environment = f"environment {job.environment}" if job.environment else "no environment"
    return PermissionDenied(
        one_line(
            f"No trust in force lets this job publish {wanted}. It is {said.workflow} of "
            f"{said.repository} (id {job.repository_id}, owner id {job.owner_id}), on {said.ref}, "
            f"with {environment}. An owner can trust it, or renew a trust that has lapsed, "
            "under Trusted publishing."
        )
    )
