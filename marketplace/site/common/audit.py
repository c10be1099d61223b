"""The audit log."""

from django.db import models


class AuditRecord(models.Model):
    """Who did what. Written in the transaction that did it, and never changed."""

    created_at = models.DateTimeField(auto_now_add=True)
    user = models.ForeignKey("accounts.User", models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=32)
    subject = models.TextField(help_text="A handle, a version or a namespace.")
    detail = models.TextField(blank=True)
    package = models.ForeignKey(
        "catalog.Package",
        models.CASCADE,
        null=True,
        related_name="history",
    )

    class Meta:
        app_label = "moderation"  # migrations, tables and backups hold this label
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"


def record(
    user: models.Model | None,
    action: str,
    subject: models.Model,
    detail: str = "",
    package: models.Model | None = None,
) -> None:
    """Naming the package puts the record in its history."""
    AuditRecord.objects.create(
        user_id=user.pk if user else None,
        action=action,
        subject=str(subject),
        detail=detail,
        package_id=package.pk if package else None,
    )
