from django.db import models

from marketplace.site.accounts.models import User
from marketplace.site.catalog.models import Package, Version
from marketplace.site.indexing.models import Repository

REASON_CHARACTERS = 500
DETAILS_CHARACTERS = 4_000


class Report(models.Model):
    class Reason(models.TextChoices):
        HARMFUL = "harmful", "It does something harmful or hidden"
        SECRET = "secret", "It exposes a secret or personal data"
        RIGHTS = "rights", "It is someone else's work or name"
        SPAM = "spam", "It is spam"
        OTHER = "other", "Something else"

    class Status(models.TextChoices):
        OPEN = "open"
        UPHELD = "upheld"
        DISMISSED = "dismissed"

    created_at = models.DateTimeField(auto_now_add=True)
    # It is of one of these two.
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="+")
    reporter = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reason = models.CharField(max_length=16, choices=Reason)
    details = models.TextField(max_length=DETAILS_CHARACTERS)
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN, db_index=True)
    # The blocks that rest on this report. Dismissing the last report under a block lifts it.
    blocks_version = models.BooleanField(default=False, editable=False)  # or the repository
    blocks_package = models.BooleanField(default=False, editable=False)

    class Meta:
        permissions = [("approve_version", "Can approve a version")]  # see accounts/roles.py

    def __str__(self) -> str:
        return f"Report of {self.subject}"

    @property
    def subject(self) -> Version | Repository:
        subject = self.version or self.repository
        assert subject
        return subject

    @property
    def whole_subject(self) -> Package | Repository:
        subject = self.subject
        return subject.package if isinstance(subject, Version) else subject
