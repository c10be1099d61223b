"""The similar packages that a package's page offers."""

from marketplace.site.catalog.models import Package
from marketplace.site.catalog.models.package import path_of
from marketplace.site.common.caching import depends_on
from marketplace.site.search.rows import Row, rows
from marketplace.site.search.suggestions import similar

SHOWN = 4


def similar_packages(package: Package) -> list[tuple[Row, str]]:
    """Each with its link. Call it inside `caching.suggesting()`."""
    # With the package itself, so that a page makes the same queries whatever the catalogue holds.
    read = rows([package.pk, *similar(package, 2 * SHOWN)])
    found = [row for row in read if row.id != package.pk and not row.deprecation][:SHOWN]
    depends_on(*(row.handle for row in found))
    return [(row, path_of(row.kind, row.handle)) for row in found]
