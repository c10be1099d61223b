from dataclasses import dataclass
from datetime import date, timedelta

from django import template
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone

from marketplace.site.accounts.models import User
from marketplace.site.catalog.models import Package
from marketplace.site.popularity.models import DailyInstalls, Star

register = template.Library()

DAYS = 30
BAR_PITCH = 10
HEIGHT = 40


@dataclass(frozen=True)
class Bar:
    day: date
    count: int
    x: int
    height: int

    @property
    def y(self) -> int:
        return HEIGHT - self.height


@register.simple_tag
def install_chart(package: Package) -> dict[str, object]:
    today = timezone.now().date()
    days = [today - timedelta(days=ago) for ago in reversed(range(DAYS))]
    rows = DailyInstalls.objects.filter(package=package, day__gte=days[0])
    counts = dict(rows.values_list("day", "count"))
    most = max([1, *counts.values()])
    bars = [
        Bar(day, counts.get(day, 0), n * BAR_PITCH, max(2, HEIGHT * counts.get(day, 0) // most))
        for n, day in enumerate(days)
    ]
    return {"bars": bars, "recent": sum(counts.values())}


@register.simple_tag
def stars_of(package: Package, user: User | AnonymousUser) -> dict[str, object]:
    """Whoever can star sees the count as of now, their own star included."""
    if not isinstance(user, User):
        return {"count": package.stars}
    stars = Star.objects.filter(package=package)
    return {"count": stars.count(), "mine": stars.filter(user=user).exists()}
