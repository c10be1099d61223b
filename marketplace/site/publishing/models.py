"""Drafts: uploads that await confirmation, kept in the database for every web process."""

import uuid
from dataclasses import asdict
from datetime import timedelta
from typing import Self

from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone

from marketplace.core.base import limits
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.files import File
from marketplace.core.check import check_upload
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.publishing.pipeline import Origin


class DraftQuerySet(models.QuerySet["Draft"]):
    def live(self) -> Self:
        return self.filter(expires_at__gt=timezone.now())

    def keep(
        self, user: User, checked: CheckedPackage, namespace: Namespace, origin: Origin | None
    ) -> "Draft":
        """Store a new draft. Expired ones go, and so do the author's oldest past the limit."""
        with transaction.atomic():
            User.objects.select_for_update().get(pk=user.pk)  # one at a time, so the limit holds
            newest = self.filter(user=user).order_by("-expires_at").values_list("pk", flat=True)
            self.filter(pk__in=list(newest[limits.DRAFTS_PER_ACCOUNT - 1 :])).delete()
            self.filter(expires_at__lte=timezone.now()).delete()
            draft = self.create(
                user=user,
                namespace=namespace,
                source=origin and asdict(origin),
                warnings=[asdict(finding) for finding in checked.warnings],
                expires_at=timezone.now() + timedelta(minutes=limits.DRAFT_MINUTES),
            )
            DraftFile.objects.bulk_create(
                DraftFile(draft=draft, path=path, content=file.content, executable=file.executable)
                for path, file in checked.files.items()
            )
        return draft


class Draft(models.Model):
    """A draft never changes, so what is confirmed is what was previewed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    namespace = models.ForeignKey(Namespace, models.CASCADE, related_name="+")
    source = models.JSONField(null=True)
    warnings = models.JSONField()
    expires_at = models.DateTimeField(db_index=True)

    objects = DraftQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.id)

    def get_absolute_url(self) -> str:
        return reverse("draft", args=[self.id])

    @property
    def origin(self) -> Origin | None:
        return Origin(**self.source) if self.source else None

    def checked(self) -> CheckedPackage:
        files = self.files.order_by("pk")
        return check_upload({f.path: File(bytes(f.content), f.executable) for f in files})


class DraftFile(models.Model):
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="files")
    path = models.CharField(max_length=limits.PATH_CHARACTERS)
    content = models.BinaryField()
    executable = models.BooleanField()

    def __str__(self) -> str:
        return self.path
