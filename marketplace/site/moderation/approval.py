"""Reviewers' decisions on versions. Each checks its caller's rights and leaves an audit record."""

from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import PermissionDenied
from django.db.models import Case, QuerySet, When
from django.utils import timezone

from marketplace.core.base.text import escape_controls
from marketplace.site.accounts.models import User
from marketplace.site.accounts.roles import Role, is_reviewer
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.status import status_of
from marketplace.site.catalog.visibility import PUBLIC
from marketplace.site.common import audit
from marketplace.site.common.refusals import Conflict
from marketplace.site.common.revision import Revision


def approve(reviewer: User, version: Version, note: str = "") -> None:
    require_reviewer(reviewer)
    if is_left_to_others(reviewer, version):
        raise PermissionDenied("This version is your own, so another reviewer must approve it.")
    with Revision.advancing() as revision:
        version = _afresh(version)
        if notices := status_of(version).version_notices:
            raise Conflict(f"{notices[0]} It cannot be approved.")
        if not version.approved:
            _decide(revision, reviewer, "approve", version, note, approved=True)


def withhold(reviewer: User, version: Version, note: str = "") -> None:
    """Withdraw its approval, or decline it. Either way it leaves the queue."""
    require_reviewer(reviewer)
    with Revision.advancing() as revision:
        version = _afresh(version)
        if version.approved or not version.reviewed_at:
            action = "withdraw approval" if version.approved else "decline approval"
            _decide(revision, reviewer, action, version, note, approved=False)


def require_reviewer(user: User) -> None:
    if not is_reviewer(user):
        raise PermissionDenied("Only a reviewer can do that.")


def is_left_to_others(reviewer: User, version: Version) -> bool:
    """No one approves their own version while the site has anyone else who could."""
    if not _is_own(reviewer, version):
        return False
    return ModelBackend().with_perm(Role.REVIEWER.permission).exclude(pk=reviewer.pk).exists()


def waiting() -> QuerySet[Version]:
    """Latest versions that await a decision: updates to approved packages, then the oldest."""
    latest = Version.objects.visible_to(PUBLIC).filter(pk__in=Package.objects.values("latest"))
    is_first = Case(When(package__last_approved="", then=True), default=False)
    undecided = latest.filter(yanked=False, reviewed_at=None)
    return undecided.brief().select_related("package").order_by(is_first, "created_at", "pk")


def baseline(version: Version) -> Version | None:
    """The approved version to compare it with: the nearest below it, or else the nearest above."""
    approved = version.package.versions.visible_to(PUBLIC).filter(approved=True, yanked=False)
    below = approved.filter(precedence__lt=version.precedence).newest_first()
    above = approved.filter(precedence__gt=version.precedence).order_by("precedence")
    return below.first() or above.first()


def _is_own(user: User, version: Version) -> bool:
    """One that no account published, such as a CI job's, is the work of its namespace's owners."""
    if version.publisher_id:
        return version.publisher_id == user.pk
    return version.package.namespace.owners.contains(user)


def _afresh(version: Version) -> Version:
    """As it is now that no other change can come between."""
    return Version.objects.brief().select_related("package").get(pk=version.pk)


def _decide(
    revision: int, reviewer: User, action: str, version: Version, note: str, approved: bool
) -> None:
    note = escape_controls(" ".join(note.split()))
    Version.objects.filter(pk=version.pk).update(
        approved=approved,
        reviewed_at=timezone.now(),
        reviewed_by=reviewer.username,
        review_note=note,
    )
    version.package.refresh_latest(revision)
    detail = f"Own version. {note}".strip() if approved and _is_own(reviewer, version) else note
    audit.record(reviewer, action, version, detail, version.package)
