"""The similar packages that a package's page offers."""

from marketplace.site.catalog.models import Package
from marketplace.site.common.caching import depends_on
from marketplace.site.indexing.models import Repository
from marketplace.site.pages.indexed.changes import subject_of
from marketplace.site.search.rows import Row, rows
from marketplace.site.search.suggestions import similar

SHOWN = 4


def similar_packages(package: Package | Repository) -> list[tuple[Row, str]]:
    """Each with its link. Call it inside `caching.suggesting()`."""
    if isinstance(package, Package) and not package.latest_id:
        return []  # each of its versions is blocked, and a moderator is looking
    # With the package itself, so that a page makes the same queries whatever the catalogue holds.
    own = -package.pk if isinstance(package, Repository) else package.pk
    read = rows([own, *similar(package, 2 * SHOWN)])
    found = [row for row in read if row.id != own and not row.deprecation][:SHOWN]
    depends_on(*(subject_of(-row.id) if row.indexed_path else row.handle for row in found))
    return [(row, row.path) for row in found]
