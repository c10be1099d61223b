"""Working out a version's derived fields. Child processes run this, so it imports no Django."""

from dataclasses import dataclass
from typing import Any

from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.secrets import redact_files
from marketplace.core.check import check_upload
from marketplace.core.workflows.analysis.analyse import Settings, analyse
from marketplace.core.workflows.check import derived_again
from marketplace.core.workflows.comparison import fingerprints
from marketplace.core.workflows.shadcn import shadcn_obstacle
from marketplace.site.catalog.compression import Packed
from marketplace.site.catalog.kinds import KINDS, Kind
from marketplace.site.catalog.readme import ReadmeLinks, document_fields

Fields = dict[str, Any]  # of a `Version`, by name


@dataclass(frozen=True)
class StoredVersion:
    kind: Kind
    manifest: dict[str, Any]
    runs_on_host: bool
    files: dict[str, tuple[Packed, bool]]  # with whether each is executable
    installed_paths: frozenset[str]
    links: ReadmeLinks


def derived_fields(checked: CheckedPackage) -> Fields:
    """All but the documents, whose links depend on where the package is published."""
    installed = {path: checked.files[path] for path in checked.installed_paths}
    return {
        "roles": list(checked.roles),
        "providers": list(checked.providers),
        "sandboxes": list(checked.sandboxes),
        "runs_on_host": checked.runs_on_host,
        "graph": checked.graph.to_json(),
        "analysis": checked.analysis,
        **(_of_installed(installed) if KINDS[checked.kind].has_run_summary else {}),
    }


def derive_stored(version: StoredVersion) -> tuple[Fields, InvalidPackage | None]:
    """The fields as today's code makes them, and the refusal if today's checks have one."""
    files = {path: File(packed.content, mode) for path, (packed, mode) in version.files.items()}
    check = derived_again if version.kind.has_run_summary else check_upload
    try:
        fields, refusal = derived_fields(check(files)), None
    except InvalidPackage as refused:
        fields, refusal = _unchecked_fields(version, files), refused
    contents = {path: packed for path, (packed, _) in version.files.items()}
    return fields | document_fields(version.links, contents, files.keys()), refusal


def _unchecked_fields(version: StoredVersion, files: FileSet) -> Fields:
    """All that can be redone from the stored manifest. A workflow keeps its graph and facets."""
    if not version.kind.has_run_summary:
        return {}
    installed = {path: files[path] for path in version.installed_paths}
    stated = version.manifest["sandcastle"]
    settings = Settings(stated["entrypoint"], stated["versionRange"], stated["packageName"])
    analysis = analyse(redact_files(installed), settings)
    return {
        "analysis": analysis.to_json(),
        "runs_on_host": version.runs_on_host or analysis.runs_on_host,
        **_of_installed(installed),
    }


def _of_installed(installed: FileSet) -> Fields:
    return {
        "fingerprints": fingerprints.to_json(fingerprints.fingerprints(installed)),
        "shadcn_obstacle": shadcn_obstacle(installed),
    }
