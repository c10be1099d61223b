"""Rate limits, counted in the database so that every web process agrees."""

import math
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from marketplace.site.common.models import RateWindow
from marketplace.site.common.proxies import parse_address
from marketplace.site.common.refusals import TryLater

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class RateLimited(TryLater):
    def __init__(self, limit: int, seconds: int, retry_after: int) -> None:
        self.retry_after = retry_after
        period = {MINUTE: "a minute", HOUR: "an hour", DAY: "a day"}.get(
            seconds, f"in {seconds:,} seconds"
        )
        super().__init__(f"Too many requests: the limit is {limit:,} {period}.")


def spend(name: str, key: object, limit: int, seconds: int) -> None:
    """Count one use, or raise RateLimited. A window opens with its first use.

    Call it outside any transaction that may roll back, which would undo the count.
    """
    with transaction.atomic():
        now = timezone.now()
        fresh_end = now + timedelta(seconds=seconds)
        window, _ = RateWindow.objects.select_for_update().get_or_create(
            digest=digest(name, key), defaults={"ends_at": fresh_end}
        )
        if window.ends_at <= now:
            window.spent, window.ends_at = 0, fresh_end
        if window.spent >= limit:
            raise RateLimited(limit, seconds, math.ceil((window.ends_at - now).total_seconds()))
        window.spent += 1
        window.save()


def refund(name: str, key: object) -> None:
    """Take back one use, for limits that count only failures."""
    RateWindow.objects.filter(digest=digest(name, key), spent__gt=0).update(spent=F("spent") - 1)


def client_address(request: HttpRequest) -> str:
    """The client's rate-limit key. An IPv6 customer has a whole /64 to choose addresses from."""
    address = parse_address(request.META.get("REMOTE_ADDR", ""))
    if address and address.version == 6:
        return f"{address.exploded[:19]}::/64"
    return str(address or "unknown")


def forget_ended_windows() -> None:
    RateWindow.objects.filter(ends_at__lte=timezone.now()).delete()


def digest(name: str, key: object) -> str:
    # Keyed, because all IPv4 addresses can be tried against a plain hash.
    return salted_hmac(__name__, ascii((name, str(key))), algorithm="sha256").hexdigest()
