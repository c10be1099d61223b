"""Drafts that await confirmation, each account's storage quota, and trusted CI workflows."""

import uuid
from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce
from django.db.models.signals import m2m_changed
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from marketplace.site.accounts.models import Namespace, User
from marketplace.site.catalog.compression import Packed

# How long a trust outlasts its maker's company sign-in: beyond a holiday, but not for ever.
TRUST_GRACE = timedelta(days=30)


class Draft(models.Model):
    """A draft never changes, so what is confirmed is what was previewed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    namespace = models.ForeignKey(Namespace, models.CASCADE, related_name="+")
    checked = models.JSONField(default=dict)  # a `Prepared`, but for its contents
    checked_by = models.CharField(max_length=16, default="")  # a `code_version`
    size = models.PositiveIntegerField(default=0)  # as the quota counts it
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("draft", args=[self.id])


class DraftBlob(models.Model):
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="blobs")
    sha256 = models.CharField(max_length=64)
    full_size = models.PositiveIntegerField(null=True)
    stored = models.BinaryField()

    def __str__(self) -> str:
        return self.sha256

    @property
    def packed(self) -> Packed:
        return Packed(self.stored, self.full_size)


class Quota(models.Model):
    """In bytes. A version is never deleted, so `published` only grows."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    published = models.PositiveBigIntegerField(default=0)
    limit = models.PositiveBigIntegerField(null=True)  # None for the default

    def __str__(self) -> str:
        return str(self.user)


class TrustQuerySet(models.QuerySet["Trust"]):
    def with_sign_in(self) -> Self:
        """Adds `signed_in_until`, which is empty where `User.has_lapsed` can never hold."""
        vouched = F("maker__verified_until")
        return self.annotate(
            signed_in_until=vouched
            if settings.PASSWORDS
            else Coalesce(vouched, "maker__last_login")
        )

    def in_force(self) -> Self:
        recently = timezone.now() - TRUST_GRACE
        return self.with_sign_in().filter(
            Q(signed_in_until=None) | Q(signed_in_until__gt=recently),
            maker__is_active=True,
            maker__namespaces=F("namespace"),
            maker__credentials_version=F("maker_credentials"),
        )

    def covering(self, handle: str) -> Self:
        namespace = handle.removeprefix("@").partition("/")[0]
        return self.filter(namespace__name=namespace, handle__in=["", handle])


class Trust(models.Model):
    """A CI workflow that may publish one package, or with no handle, all of a namespace's.

    It rests on its maker's rights. It lapses when they stop being an owner or their credentials
    are ended, and stays so until an owner renews it. It also lapses while company sign-in has not
    vouched for them in `TRUST_GRACE`, since that is all that the site learns of a leaver.
    """

    signed_in_until: datetime | None  # see `with_sign_in`

    namespace = models.ForeignKey(Namespace, models.CASCADE, related_name="+")
    # Not a foreign key, so that a package can be trusted before its first release.
    handle = models.CharField(max_length=130, blank=True)

    issuer = models.TextField()
    forge_url = models.TextField()
    repository = models.TextField()
    # A name can pass to someone else. These numbers cannot.
    repository_id = models.CharField(max_length=20, db_index=True)
    owner_id = models.CharField(max_length=20)
    workflow = models.TextField()  # a path in the repository
    environment = models.TextField(blank=True)
    refs = models.TextField(blank=True)  # a pattern, such as refs/tags/*

    maker = models.ForeignKey(User, models.CASCADE, related_name="+")
    maker_credentials = models.PositiveIntegerField(null=True)  # their `credentials_version` then
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    objects = TrustQuerySet.as_manager()

    def __str__(self) -> str:
        return self.handle or self.namespace.name

    @property
    def repository_url(self) -> str:
        return f"{self.forge_url}/{self.repository}"


@receiver(m2m_changed, sender=Namespace.owners.through)
def _lapse_trusts_of_former_owners(instance: Namespace | User, action: str, **_: Any) -> None:
    """Otherwise they would be in force again if their maker were added back."""
    if action in ("post_remove", "post_clear"):
        column = "namespace" if isinstance(instance, Namespace) else "maker"
        trusts = Trust.objects.filter(**{column: instance})
        kept = trusts.filter(maker__namespaces=F("namespace"))
        trusts.exclude(pk__in=kept).update(maker_credentials=None)


class JobTokenQuerySet(models.QuerySet["JobToken"]):
    def usable(self) -> Self:
        return self.filter(expires_at__gt=timezone.now(), trust__in=Trust.objects.in_force())


class JobToken(models.Model):
    """What a trusted job gets for its ID token. It publishes one package, for a few minutes."""

    digest = models.CharField(max_length=64, primary_key=True)
    trust = models.ForeignKey(Trust, models.CASCADE, related_name="job_tokens")
    handle = models.CharField(max_length=130)
    provenance = models.JSONField()  # a `wire.Provenance`
    expires_at = models.DateTimeField(db_index=True)

    objects = JobTokenQuerySet.as_manager()

    def __str__(self) -> str:
        return self.handle


class SpentIdToken(models.Model):
    """An ID token works once. This outlives the trust that it was spent on."""

    digest = models.CharField(max_length=64, primary_key=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
