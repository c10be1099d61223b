from django.db import models

from marketplace.site.catalog.models import Package, Version


class Embedding(models.Model):
    """What a package means, as a vector. Derived: a missing or outdated row is work to do."""

    package = models.OneToOneField(Package, models.CASCADE, primary_key=True)
    version = models.ForeignKey(Version, models.CASCADE, related_name="+", db_index=False)
    model = models.TextField()  # see `Encoder.name`
    revision = models.BigIntegerField(db_index=True)
    vector = models.BinaryField()  # a signed byte for each dimension

    class Meta:
        # It holds all that the search for outdated rows reads.
        indexes = [models.Index(fields=["package", "version", "model"], name="embedded")]

    def __str__(self) -> str:
        return str(self.package)


class RepositoryEmbedding(models.Model):
    """As `Embedding`, for an indexed repository."""

    repository = models.OneToOneField(
        "indexing.Repository", models.CASCADE, primary_key=True, related_name="+"
    )
    version = models.BigIntegerField()  # the repository's revision when it was embedded
    model = models.TextField()
    revision = models.BigIntegerField(db_index=True)
    vector = models.BinaryField()

    def __str__(self) -> str:
        return str(self.repository)
