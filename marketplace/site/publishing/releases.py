"""Who may publish what. The API, the web form and the deck protocol all release through here."""

from dataclasses import replace
from uuid import UUID

from django.core.exceptions import PermissionDenied

from marketplace.core.base import limits
from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.rights import Actor, require_owner
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import handle_of
from marketplace.site.common.rates import HOUR, spend
from marketplace.site.publishing import pipeline
from marketplace.site.publishing.preparing import Coordinates, Prepared
from marketplace.site.publishing.trusted.jobs import JobActor


def release(
    actor: Actor, prepared: Prepared, namespace: Namespace, from_draft: UUID | None = None
) -> Version:
    """Raises what `destination` does, `RateLimited`, or `InvalidPackage` past the quota."""
    destination(actor, prepared.coordinates, namespace.name)  # rights may have changed meanwhile
    provenance = None
    if isinstance(actor, JobActor):
        actor.require_trusted()
        provenance = actor.granted.provenance
        prepared = _from_jobs_commit(prepared, provenance)
    spend("publish", actor.user.pk, limits.PUBLISHES_PER_HOUR, HOUR)
    return pipeline.store(prepared, namespace, actor.user, from_draft, provenance)


def destination(actor: Actor, named: Coordinates, author: str = "") -> Namespace:
    """Where the package would go. Raises `PermissionDenied` or `VersionExists`."""
    name = named.namespace or author or default_author(actor)
    handle = handle_of(named.kind, name, named.slug)
    namespace = require_owner(actor, name, handle)
    if package := Package.objects.filter(handle=handle).first():
        if package.blocked:
            raise PermissionDenied(f"{handle} was blocked by a moderator, and takes no releases.")
        pipeline.refuse_republishing(package, named.version)
    return namespace


def default_author(actor: Actor) -> str:
    if actor.token and actor.token.limit:
        return actor.token.limit.removeprefix("@").partition("/")[0]
    return actor.user.username


def count_attempt(actor: Actor) -> None:
    """Call it before reading a package. A refused upload costs work, so it has its own limit."""
    spend("publish-attempt", actor.user.pk, limits.PUBLISH_ATTEMPTS_PER_HOUR, HOUR)


def _from_jobs_commit(prepared: Prepared, job: dict[str, str]) -> Prepared:
    """A job that has the site fetch its package must name the commit that it runs on."""
    if not (origin := prepared.origin):
        return prepared
    if origin.commit != job["commit"]:
        raise PermissionDenied(
            f"This job runs on commit {job['commit'][:7]}, and cannot publish {origin.commit[:7]}."
        )
    is_own = origin.repository.removesuffix(".git").lower() == job["repositoryUrl"].lower()
    return replace(prepared, origin=replace(origin, verified=is_own))
