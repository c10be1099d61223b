"""What is worked out from a version's files: its analysis, fingerprints, graph and README.

Each version records the code that did this, so that an upgrade can do it again.
"""

import hashlib
import json
import logging
from functools import cache
from importlib import metadata
from pathlib import Path

from marketplace import resources
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.secrets import redact_files
from marketplace.core.check import check_upload
from marketplace.core.workflows.analysis.analyse import Settings, analyse
from marketplace.core.workflows.check import derived_again
from marketplace.core.workflows.comparison import fingerprints
from marketplace.core.workflows.shadcn import shadcn_obstacle
from marketplace.site.catalog.decks import derive_from_closure, store_dependencies
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.readme import render_readme, render_release_notes
from marketplace.site.common.revision import Revision

DERIVED_FIELDS = (
    *("roles", "providers", "sandboxes", "runs_on_host"),
    *("graph", "analysis", "readme_html", "readme_text", "release_notes_html"),
    *("fingerprints", "shadcn_obstacle"),
)

# Derived data and artwork come from these folders, which import nothing above them.
_SOURCE_FOLDERS = ("core", "site/common", "site/catalog", "site/artwork")
_LIBRARIES = ("tree-sitter", "tree-sitter-typescript", "cmarkgfm", "nh3", "pillow", "pygraphviz")

logger = logging.getLogger(__name__)


@cache
def code_version() -> str:
    """A digest of all that derives and draws, so that nobody has a number to remember to raise."""
    package = Path(resources.__file__).parent
    sources = [path for folder in _SOURCE_FOLDERS for path in (package / folder).rglob("*.py")]
    digest = hashlib.sha256(" ".join(map(metadata.version, _LIBRARIES)).encode())
    for path in (*sorted(sources), *sorted(resources.FONTS.glob("*.ttf"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def derive(version: Version, checked: CheckedPackage) -> None:
    """Fill in the derived fields, without saving them."""
    version.roles = list(checked.roles)
    version.providers = list(checked.providers)
    version.sandboxes = list(checked.sandboxes)
    version.runs_on_host = checked.runs_on_host
    version.graph = checked.graph.to_json()
    version.analysis = checked.analysis
    installed = {path: checked.files[path] for path in checked.installed_paths}
    _derive_from_files(version, checked.files, installed)


def derive_again(version: Version) -> InvalidPackage | None:
    """Redo and save a stored version's derived fields.

    A version that today's checks refuse stays published. Their refusal is returned.
    """
    resolved_at = Revision.current().number
    stored = Version.objects.filter(pk=version.pk).values(*DERIVED_FIELDS)
    files, refusal = version.file_set(), None
    check = derived_again if version.package.kind_info.has_run_summary else check_upload
    try:
        derive(version, check(files))
    except InvalidPackage as refused:
        refusal = refused
        _derive_unchecked(version, files)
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
    if version.derived_by == code_version():
        return
    try:
        derive_again(Version.objects.select_related("package").get(pk=version.pk))
    except Exception:
        logger.exception("Version %d could not be analysed again.", version.pk)
    else:
        version.refresh_from_db(fields=[*DERIVED_FIELDS, "derived_by"])


def save_derived(version: Version, fields: list[str], resolved_at: int, revision: int) -> None:
    """Call inside `Revision.advancing()`. `resolved_at` is the revision from before deriving."""
    version.save(update_fields=fields)
    if version.package.kind_info.has_dependencies:
        store_dependencies(version, resolved_at)
    version.package.refresh_from_db()
    if version.is_latest:  # the search index holds no other version
        version.package.refresh_latest(revision)


def _has_no_dependency_rows(version: Version) -> bool:
    return bool(version.manifest.get("decks")) and not version.dependencies.exists()


def _derive_unchecked(version: Version, files: FileSet) -> None:
    """All that can be redone from the stored manifest. A workflow keeps its graph and facets."""
    paths = version.files.filter(installed=True).values_list("path", flat=True)
    installed = {path: files[path] for path in paths}
    if version.package.kind_info.has_run_summary:
        stated = version.manifest["sandcastle"]
        settings = Settings(stated["entrypoint"], stated["versionRange"], stated["packageName"])
        analysis = analyse(redact_files(installed), settings)
        version.analysis = analysis.to_json()
        version.runs_on_host |= analysis.runs_on_host
    _derive_from_files(version, files, installed)


def _derive_from_files(version: Version, files: FileSet, installed: FileSet) -> None:
    kind = version.package.kind_info
    if kind.has_dependencies:
        derive_from_closure(version)
    if kind.has_run_summary:
        version.fingerprints = fingerprints.to_json(fingerprints.fingerprints(installed))
        version.shadcn_obstacle = shadcn_obstacle(installed)
    version.readme_html, version.readme_text = render_readme(version, files)
    version.release_notes_html = render_release_notes(version, files)
    version.derived_by = code_version()
