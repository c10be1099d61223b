"""Changes to a package's status. Each checks its caller's rights and leaves an audit record."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from marketplace.core.base.text import escape_controls
from marketplace.site.accounts.models import User
from marketplace.site.accounts.rights import Actor, require_owner
from marketplace.site.accounts.roles import is_moderator
from marketplace.site.artwork.tasks import queue_dependants
from marketplace.site.catalog.models import Package, Version
from marketplace.site.common import audit
from marketplace.site.common.revision import Revision
from marketplace.site.moderation.models import Report


def yank(actor: Actor, version: Version, reason: str = "") -> None:
    """It stops being the latest and matching ranges. Pinned installs keep working."""
    require_maintainer(actor, version.package)
    reason = escape_controls(reason) or version.yank_reason  # a repeat keeps the reason first given
    _change(actor.user, "yank", version, reason, yanked=True, yank_reason=reason)


def unyank(actor: Actor, version: Version) -> None:
    require_maintainer(actor, version.package)
    _change(actor.user, "unyank", version, yanked=False, yank_reason="")


def deprecate(actor: Actor, package: Package, reason: str, successor: Package | None) -> None:
    require_maintainer(actor, package)
    detail = f"{reason} (use {successor})" if successor else reason
    _change(actor.user, "deprecate", package, detail, deprecation=reason, successor=successor)


def undeprecate(actor: Actor, package: Package) -> None:
    require_maintainer(actor, package)
    _change(actor.user, "undeprecate", package, deprecation="", successor=None)


def set_unlisted(actor: Actor, package: Package, unlisted: bool) -> None:
    """Out of search, feeds and the sitemap, but still there for whoever has its address."""
    require_maintainer(actor, package)
    _change(actor.user, "unlist" if unlisted else "relist", package, unlisted=unlisted)


def set_blocked(moderator: User, subject: Package | Version, blocked: bool, why: str = "") -> None:
    _require_moderator(moderator)
    _change(moderator, "block" if blocked else "unblock", subject, why, blocked=blocked)


@transaction.atomic
def file_report(reporter: User | None, version: Version, reason: str, details: str) -> None:
    Report.objects.create(version=version, reporter=reporter, reason=reason, details=details)
    audit.record(reporter, "report", version, reason, version.package)


@transaction.atomic
def close_report(moderator: User, report: Report, block: Package | Version | None) -> None:
    """Uphold it by blocking something, or else dismiss it."""
    _require_moderator(moderator)
    why = f"report {report.pk}: {report.reason}"
    if block:
        set_blocked(moderator, block, True, why)
    else:
        audit.record(moderator, "dismiss report", report.version, why, report.version.package)
    report.status = Report.Status.UPHELD if block else Report.Status.DISMISSED
    report.save(update_fields=["status"])


def require_maintainer(actor: Actor, package: Package) -> None:
    require_owner(actor, package.author, package.handle)


def _require_moderator(user: User) -> None:
    if not is_moderator(user):
        raise PermissionDenied("Only a moderator can do that.")


def _change(
    user: User, action: str, subject: Package | Version, detail: str = "", **fields: object
) -> None:
    package = subject.package if isinstance(subject, Version) else subject
    with Revision.advancing() as revision:
        # A change that alters nothing is not recorded.
        if type(subject).objects.filter(pk=subject.pk).exclude(**fields).update(**fields):
            package.refresh_from_db()
            package.refresh_latest(revision)
            queue_dependants(package)
            audit.record(user, action, subject, escape_controls(detail), package)
