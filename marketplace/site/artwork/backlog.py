"""The versions that lack artwork or have outdated artwork, shared out among workers.

A worker claims a version before it draws. The claim outlives a crash, and each further one lasts
longer, so a version that cannot be drawn is tried ever more rarely.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from marketplace.site.artwork.models import Artwork, DrawingAttempt
from marketplace.site.artwork.store import current_marks
from marketplace.site.catalog.models import Version

FIRST_WAIT = timedelta(seconds=10)
LONGEST_WAIT = timedelta(days=1)


def size() -> int:
    """How many versions have no artwork.

    Two counts read only an index each, where a join would read every version.
    """
    drawn = Artwork.objects.count()
    return Version.objects.count() - drawn


def failing() -> int:
    return DrawingAttempt.objects.filter(failed=True, version__artwork__isnull=True).count()


def unclaimed(most: int) -> list[int]:
    """Ids of versions to draw, the newest first. Outdated artwork waits until none is missing."""
    drawn_meanwhile = DrawingAttempt.objects.filter(version__artwork__drawn_by__in=current_marks())
    if drawn_meanwhile.exists():
        drawn_meanwhile.delete()
    claimed = DrawingAttempt.objects.filter(retry_at__gt=timezone.now())
    waiting: QuerySet[Any, tuple[int]]
    if size() > claimed.filter(version__artwork__isnull=True).count():
        waiting = Version.objects.filter(artwork__isnull=True).order_by("-pk").values_list("pk")
    else:
        # In the order of an index, which spares reading each card.
        outdated = Artwork.objects.exclude(drawn_by__in=current_marks())
        waiting = outdated.order_by("drawn_by", "-version_id").values_list("pk")
    return [pk for (pk,) in waiting.exclude(pk__in=claimed.values("pk"))[:most]]


def claim(version_id: int) -> bool:
    """Whether this worker, and no other, is to draw it now."""
    if Artwork.objects.filter(pk=version_id, drawn_by__in=current_marks()).exists():
        return False
    attempt, is_first = DrawingAttempt.objects.get_or_create(
        version_id=version_id, defaults={"retry_at": _retry_at(0)}
    )
    if is_first:
        return True
    lapsed = DrawingAttempt.objects.filter(pk=version_id, retry_at__lte=timezone.now())
    # A claim that lapsed is a failure too: its worker died.
    return bool(lapsed.update(count=F("count") + 1, failed=True, retry_at=_retry_at(attempt.count)))


def record_failure(version_id: int) -> None:
    DrawingAttempt.objects.filter(pk=version_id).update(failed=True)


def _retry_at(earlier_attempts: int) -> datetime:
    return timezone.now() + min(FIRST_WAIT * (4 ** min(earlier_attempts, 10)), LONGEST_WAIT)
