"""What is worked out from a version's files: its analysis, fingerprints, graph and README.

Each version records the code that did this, so that an upgrade can do it again.
"""

import hashlib
import json
import logging
import threading
from functools import cache
from importlib import metadata
from pathlib import Path

from marketplace import resources
from marketplace.core.base.findings import InvalidPackage
from marketplace.site.catalog.children import TooComplex, checker
from marketplace.site.catalog.decks import derive_from_closure, store_dependencies
from marketplace.site.catalog.deriving import StoredVersion, derive_stored
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.readme import ReadmeLinks
from marketplace.site.common.revision import Revision
from marketplace.site.common.turns import Busy

DERIVED_FIELDS = (
    *("roles", "providers", "sandboxes", "runs_on_host"),
    *("graph", "analysis", "readme_html", "readme_text", "release_notes_html"),
    *("fingerprints", "shadcn_obstacle"),
)

# Derived data and artwork come from these folders, which import nothing above them.
_SOURCE_FOLDERS = ("core", "site/common", "site/catalog", "site/artwork")
_LIBRARIES = (
    *("tree-sitter", "tree-sitter-typescript"),
    *("cmarkgfm", "emoji", "nh3", "pillow", "pygraphviz"),
)

# Requests that may be redoing a version at once. The other threads are kept for other pages.
_requests = threading.BoundedSemaphore(2)
_REQUEST_WAIT_SECONDS = 5

logger = logging.getLogger(__name__)


@cache
def code_version() -> str:
    """A digest of all that derives and draws, so that nobody has a number to remember to raise."""
    package = Path(resources.__file__).parent
    present = (path for folder in _SOURCE_FOLDERS for path in (package / folder).rglob("*"))
    sources = [path for path in present if path.suffix in (".py", ".json")]
    digest = hashlib.sha256(" ".join(map(metadata.version, _LIBRARIES)).encode())
    for path in (*sorted(sources), *sorted(resources.FONTS.glob("*.ttf"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def finish_deriving(version: Version) -> None:
    """Add what only the database can tell to the fields that `deriving` made."""
    if version.package.kind_info.has_dependencies:
        derive_from_closure(version)
    version.derived_by = code_version()


def derive_again(
    version: Version, owner: str = "sweep", wait: float | None = None
) -> InvalidPackage | None:
    """Redo and save a stored version's derived fields, in a child process. May raise `Busy`.

    A version that today's checks refuse stays published. Their refusal is returned.
    """
    resolved_at = Revision.current().number
    stored = Version.objects.filter(pk=version.pk).values(*DERIVED_FIELDS)
    try:
        with checker(owner, wait) as child:
            fields, refusal = child.call(derive_stored, _as_stored(version))
    except TooComplex as too_complex:  # it keeps what it has, and is not tried over and over
        fields, refusal = {}, too_complex
    for name, value in fields.items():
        setattr(version, name, value)
    finish_deriving(version)
    fresh = {field: getattr(version, field) for field in DERIVED_FIELDS}
    # Through JSON, as the database takes it: tuples come back as lists.
    if stored.get() != json.loads(json.dumps(fresh)) or _has_no_dependency_rows(version):
        with Revision.advancing() as revision:
            save_derived(version, [*DERIVED_FIELDS, "derived_by"], resolved_at, revision)
    else:  # most versions, after most upgrades: the caches and the search index stay valid
        version.save(update_fields=["derived_by"])
    return refusal


def bring_up_to_date(version: Version) -> None:
    """For a request that cannot wait for the sweep. On failure it goes on with the older data."""
    if version.derived_by == code_version() or not _requests.acquire(blocking=False):
        return
    try:
        whole = Version.objects.select_related("package").get(pk=version.pk)
        derive_again(whole, "requests", _REQUEST_WAIT_SECONDS)
    except Busy:
        pass
    except Exception:
        logger.exception("Version %d could not be analysed again.", version.pk)
    else:
        version.refresh_from_db(fields=[*DERIVED_FIELDS, "derived_by"])
    finally:
        _requests.release()


def save_derived(version: Version, fields: list[str], resolved_at: int, revision: int) -> None:
    """Call inside `Revision.advancing()`. `resolved_at` is the revision from before deriving."""
    version.save(update_fields=fields)
    if version.package.kind_info.has_dependencies:
        store_dependencies(version, resolved_at)
    version.package.refresh_from_db()
    version.package.refresh_latest(revision)


def _has_no_dependency_rows(version: Version) -> bool:
    return bool(version.manifest.get("decks")) and not version.dependencies.exists()


def _as_stored(version: Version) -> StoredVersion:
    files = list(version.files.select_related("blob"))
    return StoredVersion(
        kind=version.package.kind_info,
        manifest=version.manifest,
        runs_on_host=version.runs_on_host,
        files={file.path: (file.blob.packed, file.executable) for file in files},
        installed_paths=frozenset(file.path for file in files if file.installed),
        links=ReadmeLinks.of(version),
    )
