from collections import Counter

from django.db.models import Aggregate, Count, F, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from marketplace.core.base import limits
from marketplace.site.catalog.models import Package
from marketplace.site.common.rates import HOUR, RateLimited, spend
from marketplace.site.common.revision import Revision
from marketplace.site.common.tasks import app
from marketplace.site.popularity.models import DailyInstalls, PendingInstall, Restarred, Star

# Small, since a roll-up's transaction holds up publishers.
BATCH = 200


@app.task
def roll_up() -> None:
    """Bring packages' totals, and so pages and the order of results, up to date."""
    # Later installs wait for the next roll-up, or a busy site would keep dropping its caches.
    waiting = max(PendingInstall.objects.count(), Restarred.objects.count())
    for _ in range(0, waiting, BATCH):
        with Revision.advancing() as revision:
            restarred = list(Restarred.objects.values_list("pk", flat=True)[:BATCH])
            Restarred.objects.filter(pk__in=restarred).delete()
            Package.objects.filter(pk__in=[*restarred, *_add_pending_installs()]).update(
                installs=_total(DailyInstalls.objects.all(), Sum("count")),
                stars=_total(Star.objects.all(), Count("pk")),
                revision=revision,
            )


def _add_pending_installs() -> set[int]:
    """Returns the packages whose counts rose."""
    pending = list(PendingInstall.objects.order_by("pk")[:BATCH])
    PendingInstall.objects.filter(pk__in=[install.pk for install in pending]).delete()
    counts = Counter((it.package_id, it.day) for it in pending if _within_limit(it.sender))
    for (package_id, day), count in counts.items():
        today = DailyInstalls.objects.filter(package_id=package_id, day=day)
        if not today.update(count=F("count") + count):
            DailyInstalls.objects.create(package_id=package_id, day=day, count=count)
    return {package_id for package_id, _ in counts}


def _within_limit(sender: str) -> bool:
    try:
        spend("install", sender, limits.COUNTED_INSTALLS_PER_HOUR, HOUR)
    except RateLimited:
        return False
    return True


def _total(rows: "QuerySet[DailyInstalls] | QuerySet[Star]", how: Aggregate) -> Coalesce:
    of_package = rows.filter(package=OuterRef("pk")).values("package")
    return Coalesce(Subquery(of_package.annotate(total=how).values("total")), 0)
