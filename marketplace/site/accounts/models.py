import re
from datetime import datetime, timedelta
from typing import Any, Self

from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models, transaction
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from marketplace.site.common import audit

NAMESPACE_CHARACTERS = 64
TOKEN_NAME_CHARACTERS = 80
# How long after it expires a login can still be renewed with its refresh token.
RENEWAL_PERIOD = timedelta(days=30)

_NAMESPACE = re.compile(r"[a-z0-9](?:-?[a-z0-9])*", re.ASCII | re.IGNORECASE)


class User(AbstractUser):
    # Sessions and reset links are signed with this number, so raising it ends them all.
    credentials_version = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    # Until when the company's provider vouches for the person. Empty where it is not connected.
    verified_until = models.DateTimeField(null=True, editable=False)

    @transaction.atomic
    def save(self, *args: Any, **options: Any) -> None:
        """Deactivating ends every credential. So does reactivating, for an account that was
        deactivated without this method, as by SQL."""
        stored = User.objects.select_for_update().filter(pk=self.pk).first() if self.pk else None
        if stored:
            # A stale copy must not bring back what has ended.
            self.credentials_version = stored.credentials_version
            self.verified_until = stored.verified_until
        super().save(*args, **options)
        if stored and User.objects.filter(pk=self.pk).exclude(is_active=stored.is_active).exists():
            self.end_credentials(reason="reactivated" if self.is_active else "deactivated")

    @property
    def needs_provider(self) -> bool:
        """Whether company sign-in is the only way in."""
        return self.verified_until is not None or not settings.PASSWORDS

    @property
    def has_lapsed(self) -> bool:
        """Whether its tokens wait for a company sign-in. Nobody has ever signed in to a service
        account, so its tokens are the operator's, and wait for nobody."""
        if self.verified_until:
            return self.verified_until <= timezone.now()
        return not settings.PASSWORDS and self.last_login is not None

    @transaction.atomic
    def end_credentials(self, by: "User | None" = None, reason: str = "") -> None:
        """End every session, token, login, approved device code and mailed link, for good."""
        User.objects.filter(pk=self.pk).update(credentials_version=F("credentials_version") + 1)
        self.refresh_from_db(fields=["credentials_version"])
        # Codes before tokens, so that a login being collected at this moment is revoked too.
        DeviceRequest.objects.filter(approved_by=self).update(approved_by=None, denied=True)
        Token.objects.filter(user=self).revoke(by, reason)
        EmailAddress.objects.filter(user=self, verified=False, primary=False).delete()

    def get_session_auth_hash(self) -> str:
        of_password = super().get_session_auth_hash()
        if not (self.credentials_version or self.needs_provider):
            return of_password
        # Needing the provider ends the sessions that began without it.
        salt = f"session {self.credentials_version}{' company' if self.needs_provider else ''}"
        return salted_hmac(salt, of_password, algorithm="sha256").hexdigest()


class Namespace(models.Model):
    """A workflow's author, and a deck's scope. One that the operator imported has no owner."""

    class Kind(models.TextChoices):
        USER = "user", "Personal"
        ORG = "org", "Team"

    name = models.CharField(max_length=NAMESPACE_CHARACTERS, unique=True)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.ORG)
    # The primary owner is among the owners too.
    owners = models.ManyToManyField(User, related_name="namespaces", blank=True)
    primary_owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("author", args=[self.name])


class TokenQuerySet(models.QuerySet["Token"]):
    def unrevoked(self) -> Self:
        return self.filter(revoked_at=None, user__is_active=True)

    def usable(self) -> Self:
        return self.unrevoked().filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))

    @transaction.atomic
    def revoke(self, by: User | None = None, reason: str = "") -> int:
        """Each gets an audit record. Returns how many were not revoked already."""
        live = self.filter(revoked_at=None).select_related("user", "namespace")
        tokens = list(live.select_for_update(of=["self"]))
        for token in tokens:
            Token.objects.filter(pk=token.pk).update(revoked_at=timezone.now())
            audit.record(by, "revoke token", token, f"{token.summary}; {reason}".rstrip("; "))
        return len(tokens)


class Token(models.Model):
    """A token made on the dashboard, or a command line's login. Only digests are kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=TOKEN_NAME_CHARACTERS)
    digest = models.CharField(max_length=64, unique=True)
    refresh_digest = models.CharField(max_length=64, blank=True, db_index=True)
    namespace = models.ForeignKey(
        Namespace, models.CASCADE, null=True, blank=True, related_name="+"
    )
    # Not a foreign key, so that a token can be made before a package's first release.
    handle = models.CharField(max_length=130, blank=True)
    read_only = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)

    objects = TokenQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def is_login(self) -> bool:
        return bool(self.refresh_digest)

    @property
    def limit(self) -> str:
        """The one package or namespace that it may change, if there is one."""
        return self.handle or (self.namespace.name if self.namespace else "")

    @property
    def summary(self) -> str:
        """What it may do, for the audit log."""
        limit = f"only {self.limit}" if self.limit else "whole account"
        kind = "terminal login" if self.is_login else "read-only" if self.read_only else limit
        return f"#{self.pk}, {kind}"

    @property
    def works_until(self) -> datetime | None:
        """Its expiry, or its owner's next company sign-in, whichever is due first."""
        return min(filter(None, [self.expires_at, self.user.verified_until]), default=None)

    @property
    def ends_at(self) -> datetime | None:
        """When it can be neither used nor renewed."""
        if self.expires_at and self.is_login and not self.user.needs_provider:
            return self.expires_at + RENEWAL_PERIOD
        return self.expires_at

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def has_ended(self) -> bool:
        return self.ends_at is not None and self.ends_at <= timezone.now()


class DeviceRequest(models.Model):
    """A command line that waits for someone to approve its login in a browser."""

    digest = models.CharField(max_length=64, unique=True)
    user_code = models.CharField(max_length=9, unique=True)
    name = models.CharField(max_length=TOKEN_NAME_CHARACTERS)
    expires_at = models.DateTimeField()
    polled_at = models.DateTimeField(null=True)
    approved_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    denied = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.user_code


def namespace_name(text: str) -> str:
    """The one spelling of a namespace's name, or ValueError."""
    if len(text) > NAMESPACE_CHARACTERS or not _NAMESPACE.fullmatch(text):
        raise ValueError(
            f"A name has up to {NAMESPACE_CHARACTERS} letters, digits and single inner hyphens."
        )
    return text.lower()
