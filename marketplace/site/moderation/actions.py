"""Changes to a package's status. Each checks its caller's rights and leaves an audit record."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from marketplace.core.base.text import escape_controls
from marketplace.site.accounts.models import User
from marketplace.site.accounts.rights import Actor, require_owner
from marketplace.site.accounts.roles import is_moderator
from marketplace.site.artwork.tasks import queue_dependants
from marketplace.site.catalog.models import Package, Version
from marketplace.site.common import audit
from marketplace.site.common.refusals import Conflict
from marketplace.site.common.revision import Revision
from marketplace.site.indexing import actions as listings
from marketplace.site.indexing.models import Repository
from marketplace.site.moderation.models import Report

Blockable = Package | Version | Repository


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
    with Revision.advancing():  # which locks, so that two owners cannot close a circle together
        _refuse_circle(package, successor)
        _change(actor.user, "deprecate", package, detail, deprecation=reason, successor=successor)


def _refuse_circle(package: Package, successor: Package | None) -> None:
    seen: set[int] = set()
    step = successor.pk if successor else None
    while step and step not in seen:
        if step == package.pk:
            raise Conflict(f"{successor} already leads back to {package}. Choose another.")
        seen.add(step)
        step = Package.objects.values_list("successor", flat=True).get(pk=step)


def undeprecate(actor: Actor, package: Package) -> None:
    require_maintainer(actor, package)
    _change(actor.user, "undeprecate", package, deprecation="", successor=None)


def set_unlisted(actor: Actor, package: Package, unlisted: bool) -> None:
    """Out of search, feeds and the sitemap, but still there for whoever has its address."""
    require_maintainer(actor, package)
    _change(actor.user, "unlist" if unlisted else "relist", package, unlisted=unlisted)


# Moderators' decisions each read other reports, so they take turns under the revision's lock.
@Revision.advancing()
def set_blocked(moderator: User, subject: Blockable, blocked: bool) -> bool:
    """False if it was so already. Either way, its state no longer rests on any report."""
    _require_moderator(moderator)
    changed = _set_blocked(moderator, subject, blocked)
    _reports_under(subject).update(**{_flag_for(subject): False})
    return changed


@Revision.advancing()
def unblock(moderator: User, subject: Blockable) -> list[Blockable]:
    """Lift its own block or, for a package that has none, its versions'. Returns those lifted.

    A version that was blocked by itself may be harmful, so it does not return with its package.
    """
    if set_blocked(moderator, subject, False):
        return [subject]
    versions = blocked_versions(subject) if isinstance(subject, Package) else []
    return [version for version in versions if set_blocked(moderator, version, False)]


def blocked_versions(package: Package) -> list[Version]:
    return list(package.versions.filter(blocked=True).brief().newest_first())


@transaction.atomic
def file_report(
    reporter: User | None, subject: Version | Repository, reason: str, details: str
) -> None:
    about = {"version" if isinstance(subject, Version) else "repository": subject}
    Report.objects.create(**about, reporter=reporter, reason=reason, details=details)
    audit.record(reporter, "report", subject, reason)


@Revision.advancing()
def uphold_report(moderator: User, report: Report, subject: Blockable) -> bool:
    """Block what was reported, or its package. False if that was blocked already."""
    _require_moderator(moderator)
    _close(moderator, report, Report.Status.UPHELD, "uphold report")
    changed = _set_blocked(moderator, subject, True, _name_of(report))
    if changed or _reports_under(subject).exists():
        Report.objects.filter(pk=report.pk).update(**{_flag_for(subject): True})
    return changed


@Revision.advancing()
def dismiss_report(moderator: User, report: Report) -> list[Blockable]:
    """Returns what it unblocked: whatever was blocked for this report and no other."""
    _require_moderator(moderator)
    _close(moderator, report, Report.Status.DISMISSED, "dismiss report")
    lifted = []
    subjects: list[Blockable] = [report.whole_subject, report.subject]
    for subject in subjects:
        reports = _reports_under(subject)
        rested_on_it = reports.filter(pk=report.pk).update(**{_flag_for(subject): False})
        if rested_on_it and not reports.exists():
            _set_blocked(moderator, subject, False, _name_of(report))
            lifted.append(subject)
    return lifted


def _close(moderator: User, report: Report, status: Report.Status, action: str) -> None:
    if Report.objects.filter(pk=report.pk).exclude(status=status).update(status=status):
        audit.record(moderator, action, report.subject, _name_of(report))


def _name_of(report: Report) -> str:
    return f"report {report.pk}: {report.reason}"


def _flag_for(subject: Blockable) -> str:
    return "blocks_package" if isinstance(subject, Package) else "blocks_version"


def _reports_under(subject: Blockable) -> QuerySet[Report]:
    """Those that its block rests on."""
    if isinstance(subject, Version):
        return Report.objects.filter(version=subject, blocks_version=True)
    if isinstance(subject, Repository):
        return Report.objects.filter(repository=subject, blocks_version=True)
    return Report.objects.filter(version__package=subject, blocks_package=True)


def _set_blocked(moderator: User, subject: Blockable, blocked: bool, why: str = "") -> bool:
    if isinstance(subject, Repository):
        return listings.set_blocked(subject, blocked, moderator, why)
    return _change(moderator, "block" if blocked else "unblock", subject, why, blocked=blocked)


def require_maintainer(actor: Actor, package: Package) -> None:
    require_owner(actor, package.author, package.handle)


def _require_moderator(user: User) -> None:
    if not is_moderator(user):
        raise PermissionDenied("Only a moderator can do that.")


def _change(
    user: User, action: str, subject: Package | Version, detail: str = "", **fields: object
) -> bool:
    """A change that alters nothing is not recorded, and returns False."""
    package = subject.package if isinstance(subject, Version) else subject
    with Revision.advancing() as revision:
        if not type(subject).objects.filter(pk=subject.pk).exclude(**fields).update(**fields):
            return False
        package.refresh_from_db()
        package.refresh_latest(revision)
        queue_dependants(package)
        audit.record(user, action, subject, detail)
    return True
