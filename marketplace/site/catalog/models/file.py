from django.db import models

from marketplace.core.base import limits
from marketplace.core.base.files import File
from marketplace.site.catalog.compression import Packed
from marketplace.site.catalog.models.version import Version


class Blob(models.Model):
    """Bytes, stored once however many versions hold them."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    stored = models.BinaryField(db_column="content")
    full_size = models.PositiveIntegerField(null=True)  # None where `stored` is not compressed

    def __str__(self) -> str:
        return self.sha256

    @property
    def packed(self) -> Packed:
        return Packed(self.stored, self.full_size)

    @property
    def content(self) -> bytes:
        return self.packed.content


class StoredFile(models.Model):
    version = models.ForeignKey(Version, models.CASCADE, related_name="files", db_index=False)
    path = models.CharField(max_length=limits.PATH_CHARACTERS)
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+", db_index=False)
    size = models.PositiveIntegerField()
    executable = models.BooleanField(default=False)
    installed = models.BooleanField(help_text="False for what is only shown, such as a README.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "path"], name="one_file_per_path")
        ]

    def __str__(self) -> str:
        return self.path

    def load(self) -> File:
        return File(self.blob.content, self.executable)
