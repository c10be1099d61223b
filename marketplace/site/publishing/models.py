"""Drafts, which are uploads that await confirmation, and each account's storage quota."""

import uuid
from dataclasses import replace
from functools import cached_property
from typing import Self

import msgspec
from django.db import models
from django.urls import reverse
from django.utils import timezone

from marketplace.site.accounts.models import Namespace, User
from marketplace.site.catalog.compression import Packed
from marketplace.site.catalog.derived import code_version
from marketplace.site.publishing.preparing import Prepared


class DraftQuerySet(models.QuerySet["Draft"]):
    def live(self) -> Self:
        """An upgrade ends a draft too, since today's checks have not seen it."""
        return self.filter(expires_at__gt=timezone.now(), checked_by=code_version())


class Draft(models.Model):
    """A draft never changes, so what is confirmed is what was previewed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    namespace = models.ForeignKey(Namespace, models.CASCADE, related_name="+")
    checked = models.JSONField(default=dict)  # a `Prepared`, but for its contents
    checked_by = models.CharField(max_length=16, default="")  # a `code_version`
    size = models.PositiveIntegerField(default=0)  # as the quota counts it
    expires_at = models.DateTimeField(db_index=True)

    objects = DraftQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("draft", args=[self.id])

    @cached_property
    def prepared(self) -> Prepared:
        """Without its contents."""
        return msgspec.convert(self.checked, Prepared)

    def with_contents(self) -> Prepared:
        contents = {blob.sha256: blob.packed for blob in self.blobs.all()}
        return replace(self.prepared, contents=contents)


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
