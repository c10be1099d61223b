from marketplace.site.catalog.models.dependency import Dependency
from marketplace.site.catalog.models.file import Blob, StoredFile
from marketplace.site.catalog.models.package import Package
from marketplace.site.catalog.models.version import Version

__all__ = ["Blob", "Dependency", "Package", "StoredFile", "Version"]
