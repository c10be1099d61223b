from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db.models import Q
from django.utils import timezone

from marketplace.site.accounts import sign_ups
from marketplace.site.accounts.models import RENEWAL_PERIOD, DeviceRequest, Token
from marketplace.site.common.rates import forget_ended_windows
from marketplace.site.common.tasks import app


@app.task
def clean_up() -> None:
    """Delete expired sessions, device codes, tokens, rate windows and sign-ups."""
    now = timezone.now()
    forget_ended_windows()
    SessionStore.clear_expired()
    # A day late, so that a client that still polls hears that its code expired.
    DeviceRequest.objects.filter(expires_at__lt=now - timedelta(days=1)).delete()
    long_ago = now - RENEWAL_PERIOD
    Token.objects.filter(Q(revoked_at__lt=long_ago) | Q(expires_at__lt=long_ago)).delete()
    if settings.EMAIL_URL:  # without mail, nobody is waiting to verify
        for user in sign_ups.unfinished().filter(date_joined__lt=now - sign_ups.TIME_TO_VERIFY):
            sign_ups.discard(user)
