from django.db import models


class Dependency(models.Model):
    """A deck that a version requires, or that its diagram shows further down.

    It is held by name, since that deck may live elsewhere or be published later.
    """

    version = models.ForeignKey("Version", models.CASCADE, related_name="dependencies")
    name = models.CharField(max_length=130)
    direct = models.BooleanField()
    outdated = models.BooleanField(default=False, help_text="The diagram is to be drawn again.")

    class Meta:
        indexes = [
            models.Index(fields=["name", "direct", "version"], name="dependants"),
            models.Index(fields=["version"], condition=models.Q(outdated=True), name="outdated"),
        ]

    def __str__(self) -> str:
        return self.name
