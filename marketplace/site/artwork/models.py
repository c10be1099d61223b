from django.db import models

from marketplace.site.catalog.models import Version


class Artwork(models.Model):
    """A version's pictures. Derived: a missing row is work still to do."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True)
    thumbnail = models.TextField()
    layout = models.JSONField()
    # The page's SVG, with its links. Empty where older code derived the version or drew this.
    diagram = models.TextField(default="")
    # A workflow's `runs.Facts` as JSON, likewise. Only the code that wrote it reads it.
    facts = models.TextField(default="")
    card = models.BinaryField()
    # One of `store.current_marks()`, unless older code or fewer fonts drew it.
    drawn_by = models.CharField(max_length=32, default="")

    class Meta:
        indexes = [models.Index(fields=["drawn_by", "-version"], name="artwork_drawn_by")]

    def __str__(self) -> str:
        return str(self.version)


class DrawingAttempt(models.Model):
    """A version that a worker is drawing, or could not draw. See `backlog.py`."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True)
    count = models.PositiveIntegerField(default=1)
    failed = models.BooleanField(default=False)
    retry_at = models.DateTimeField()

    class Meta:
        app_label = "operations"  # migrations, tables and backups hold this label

    def __str__(self) -> str:
        return str(self.version)
