from django.db import models

from marketplace.site.common import audit, revision  # noqa: F401 (they define models)


class RateWindow(models.Model):
    """How much of one limit one client has used. See `rates.py`."""

    digest = models.CharField(max_length=64, primary_key=True)
    spent = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest


class Submission(models.Model):
    """A form that a browser has sent, and what it was answered. See `submissions.py`."""

    digest = models.CharField(max_length=64, primary_key=True)
    browser = models.CharField(max_length=64, db_index=True, help_text="A hash of its CSRF cookie.")
    sent_at = models.DateTimeField()
    expires_at = models.DateTimeField(db_index=True)
    answer = models.TextField(blank=True, help_text="Encrypted. Empty while the view runs.")

    def __str__(self) -> str:
        return self.digest
