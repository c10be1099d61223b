"""The workflow in a commit, whether or not its author wrote a manifest."""

import posixpath
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from marketplace.core.base import limits
from marketplace.core.base.checked import refusal
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Failure, Finding, InvalidPackage
from marketplace.core.base.json_document import read_metadata
from marketplace.core.base.licence_files import find_licence, read_licences
from marketplace.core.base.licences import ALL_RIGHTS_RESERVED
from marketplace.core.base.paths import path_problem
from marketplace.core.base.secrets import is_credentials_file, redact, redact_files, scan
from marketplace.core.base.source import Source, check_size, read_files
from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.analyse import Settings, analyse
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.check import check_workflow
from marketplace.core.workflows.checks.encoding import check_text
from marketplace.core.workflows.drafting.listing import draft_listing
from marketplace.core.workflows.drafting.manifest import draft_manifest
from marketplace.core.workflows.layout import FOLDER, MANIFEST, listed_path_problem
from marketplace.core.workflows.private_files import is_private
from marketplace.core.workflows.reach import files_reached
from marketplace.core.workflows.summary import Json
from marketplace.core.workflows.working_folder import sandcastle_settings

_METADATA = (MANIFEST, "package.json", "pyproject.toml", "Cargo.toml")
_PATHS_NAMED = 10


@dataclass(frozen=True)
class Committed:
    files: FileSet  # those to install
    manifest: Json
    analysis: Json
    warnings: list[str]
    secrets: list[Finding]  # in files that the workflow needs, which `files` holds redacted


def read_committed(
    source: Source, top: Source, name: str, entrypoint: str | None = None
) -> Committed:
    """`source` has the `.sandcastle/`, and `top` is the root of the repository called `name`."""
    files, left_out = _files(source)
    warnings = []
    if source.find(MANIFEST) and not entrypoint:
        try:
            checked = check_workflow(source)
        except InvalidPackage as invalid:
            reason = next(it.message for it in invalid.findings if it.severity == "error")
            warnings.append(f"Its {MANIFEST} is not valid, so only its code is described. {reason}")
        else:
            if checked.installed_paths <= files.keys():
                listed = {path: files[path] for path in sorted(checked.installed_paths)}
                return Committed(listed, checked.manifest, checked.analysis, [], [])
    with _metadata_folder(source, top) as root:
        settings = sandcastle_settings(root, files)
        licence = _licence(root)
        is_shared = read_metadata(root / MANIFEST).get("sharedFolder")
    if entrypoint:
        settings = settings._replace(entrypoint=_script(entrypoint, files))
    if entrypoint or is_shared:
        files = files_reached(files, settings)
    files, secrets, unneeded = _without_secrets(files, settings)
    if left_out := [quoted(redact(path)) for path in (*left_out, *unneeded)]:
        more = len(left_out) - _PATHS_NAMED
        named = ", ".join(left_out[:_PATHS_NAMED]) + f" and {more} more" * (more > 0)
        warnings.append(f"Keys, logs, links and unsafe names are never copied. Left out: {named}.")
    warnings += (f"{quoted(redact(it.place))}: {it.message}" for it in check_text(files))
    drafted = _drafted(files, settings, name, licence)
    return replace(drafted, warnings=warnings, secrets=secrets)


def _drafted(files: FileSet, settings: Settings, name: str, licence: str) -> Committed:
    analysis = analyse(files, settings)
    listing = draft_listing(analysis, name)
    about = {"name": listing.name, "description": listing.description, "license": licence}
    earlier = {"sandcastle": {"packageName": settings.package_name}}
    manifest = draft_manifest(earlier, about, settings, analysis, files)
    return Committed(files, manifest, analysis.to_json(), [], [])


def _files(source: Source) -> tuple[FileSet, list[str]]:
    """The files that may be copied, and the paths that may not."""
    sizes, left_out = {}, []
    for path, entry, _ in source.walk(FOLDER, enter=_may_copy):
        is_log = path.lower().endswith(".log") or ("/logs/" in path and not path.endswith(CODE))
        if entry.kind == "file" and _may_copy(path) and not is_log:
            sizes[path] = entry.size
        else:
            left_out.append(path)
        if len(sizes) > limits.FILES:
            break
    if findings := check_size(sizes.values()):
        raise refusal(findings)
    return read_files(source, sizes), left_out


def _may_copy(path: str) -> bool:
    name = posixpath.basename(path).lower()
    is_env = name.endswith(".env") or (name.startswith(".env.") and is_private(f"{FOLDER}/{name}"))
    is_unsafe = path_problem(path) or listed_path_problem(path) or is_credentials_file(path)
    return not (is_env or is_unsafe or name == "node_modules")


def _without_secrets(
    files: FileSet, settings: Settings
) -> tuple[FileSet, list[Finding], list[str]]:
    """The files, the secrets in those that are needed, and the other files that held one."""
    if not (secrets := scan(files)):
        return files, [], []
    # An example of keys is for people to read: the code runs without it.
    needed = {path for path in files_reached(files, settings) if not path.endswith("/.env.example")}
    unneeded = sorted({str(finding.file) for finding in secrets} - needed)
    kept = {path: file for path, file in files.items() if path not in unneeded}
    secrets = [finding for finding in secrets if finding.file in needed]
    return redact_files(kept) if secrets else kept, secrets, unneeded


def _script(name: str, files: FileSet) -> str:
    for path in map(posixpath.normpath, (name, f"{FOLDER}/{name}")):
        if path in files and path.endswith(CODE):
            return path
    raise Failure(f"{quoted(name)} is no script in {FOLDER}/.")


@contextmanager
def _metadata_folder(source: Source, top: Source) -> Iterator[Path]:
    """The project's licences and metadata on disk, laid out as in a clone, where `init` looks."""
    with tempfile.TemporaryDirectory(prefix="sandmarket-") as scratch:
        clone = Path(scratch)
        root = clone if source is top else clone / "project"
        (clone / ".git").mkdir()
        (root / FOLDER).mkdir(parents=True)
        for folder, each in {clone: top, root: source}.items():
            files = read_licences(each, "") | read_files(each, [*filter(each.is_file, _METADATA)])
            files |= read_licences(each, FOLDER) if each is source else {}
            for path in (path for path in files if not path_problem(path)):
                (folder / path).write_bytes(files[path].content)
        yield root


def _licence(root: Path) -> str:
    """Empty for a licence file with terms of its own."""
    found = find_licence(root, FOLDER)
    return found.licence or ("" if found.files else ALL_RIGHTS_RESERVED)
