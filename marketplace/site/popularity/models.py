from django.db import models

from marketplace.site.accounts.models import User
from marketplace.site.catalog.models import Package


class PendingInstall(models.Model):
    """One install, until the next roll-up. Adding a row is all that a download waits for."""

    package = models.ForeignKey(Package, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    sender = models.CharField(max_length=64, help_text="A keyed hash, to cap one address's count.")

    def __str__(self) -> str:
        return f"{self.package} on {self.day}"


class DailyInstalls(models.Model):
    package = models.ForeignKey(Package, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["package", "day"], name="one_count_per_day")]

    def __str__(self) -> str:
        return f"{self.package} on {self.day}"


class Star(models.Model):
    package = models.ForeignKey(Package, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="stars")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["package", "user"], name="one_star_each")]

    def __str__(self) -> str:
        return f"{self.user} starred {self.package}"


class Restarred(models.Model):
    """A package whose stars have changed since they were last added up."""

    package = models.OneToOneField(Package, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return str(self.package)
