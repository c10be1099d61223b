"""Who may publish what. The API, the web form and the deck protocol all release through here."""

from django.core.exceptions import PermissionDenied

from marketplace.core.base import limits
from marketplace.core.base.checked import CheckedPackage
from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.rights import Actor, require_owner
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import handle_of
from marketplace.site.common.rates import HOUR, spend
from marketplace.site.publishing import pipeline
from marketplace.site.publishing.pipeline import Origin


def release(
    actor: Actor, checked: CheckedPackage, author: str = "", origin: Origin | None = None
) -> Version:
    """Raises what `destination` does, or `RateLimited`."""
    namespace = destination(actor, checked, author)
    spend("publish", actor.user.pk, limits.PUBLISHES_PER_HOUR, HOUR)
    return pipeline.publish(checked, namespace, origin, actor.user)


def destination(actor: Actor, checked: CheckedPackage, author: str = "") -> Namespace:
    """Where the package would go. Raises `PermissionDenied` or `VersionExists`."""
    name = checked.namespace or author or default_author(actor)
    handle = handle_of(checked.kind, name, checked.slug)
    namespace = require_owner(actor, name, handle)
    if package := Package.objects.filter(handle=handle).first():
        if package.blocked:
            raise PermissionDenied(f"{handle} was blocked by a moderator, and takes no releases.")
        pipeline.refuse_republishing(package, checked.version)
    return namespace


def default_author(actor: Actor) -> str:
    if actor.token and actor.token.limit:
        return actor.token.limit.removeprefix("@").partition("/")[0]
    return actor.user.username


def count_attempt(actor: Actor) -> None:
    """Call it before reading a package. A refused upload costs work, so it has its own limit."""
    spend("publish-attempt", actor.user.pk, limits.PUBLISH_ATTEMPTS_PER_HOUR, HOUR)
