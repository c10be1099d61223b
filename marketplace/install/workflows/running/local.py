"""The workflows in a project, installed or home-grown, as their files are now."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from marketplace.core.base import wire
from marketplace.core.base.conflicts import conflict_line
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.base.json_document import read_metadata
from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.analyse import Settings
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.layout import FOLDER, MANIFEST, OWN_FOLDER, SANDCASTLE
from marketplace.core.workflows.reach import files_reached
from marketplace.core.workflows.relocation.relocate import analyse_in
from marketplace.core.workflows.summary import Json
from marketplace.core.workflows.working_folder import sandcastle_settings, workflow_files
from marketplace.install.workflows import schema
from marketplace.install.workflows.project import Project
from marketplace.install.workflows.running.workflow import Check, Workflow, short_name


@dataclass(frozen=True)
class Local:
    workflow: Workflow
    file_checks: list[Check]
    handle: str | None = None  # of one that is installed


def project_of(start: Path) -> Path:
    """The nearest folder with a `.sandcastle/`, within this repository."""
    for folder in (start, *start.parents):
        if (folder / FOLDER).is_dir():
            return folder
        if (folder / ".git").exists():
            break
    return start


def find(project: Project, name: str | None) -> list[Local]:
    """The workflow that a handle, a slug, an `--as` name or a script's path names, or else all."""
    lock = project.lock
    named = [it for it in lock if name in (it, short_name(it, lock[it].folder))]
    if handles := named or [handle for handle in lock if name == handle.partition("/")[2]]:
        return [_installed(project, handle) for handle in handles]
    own = _own_files(project)
    if name is not None:
        return [_home_grown(project.root, own, _script_named(project, own, name))]
    found = [_installed(project, handle) for handle in project.lock]
    scripts = [file for path, file in own.items() if path.endswith(CODE)]
    if any(SANDCASTLE.encode() in file.content or not found for file in scripts):
        found.append(_home_grown(project.root, own, None))
    if not found:
        raise Failure(f"There is no workflow in {FOLDER}/ here. Add one with `sandmarket add`.")
    return found


def _installed(project: Project, handle: str) -> Local:
    installed = project.lock[handle]
    files = {path: file for path in installed.files if (file := project.read(path))}
    edited = {path: file for path, file in files.items() if not installed.files[path].matches(file)}
    checks = _conflicts(project.root, edited, list(installed.files))
    if missing := [path for path in installed.files if path not in files]:
        message = f"Missing: {', '.join(missing)}."
        checks.append(Check("files", False, message, "Run `sandmarket install`."))
    folder, manifest = installed.folder, installed.manifest
    entrypoint = installed.entrypoint
    if not entrypoint and not missing:
        entrypoint = sandcastle_settings(project.root, files, {}).entrypoint
    name = short_name(handle, folder)
    if entrypoint not in files:
        return Local(Workflow(name, folder, manifest, {}, files), checks, handle)
    # With the installer's ignore rules, as the policy reads them, so that one analysis serves both.
    files = {path: project.read_whole(path) or file for path, file in files.items()}
    return Local(_analysed(project.root, name, folder, manifest, files, entrypoint), checks, handle)


def _own_files(project: Project) -> FileSet:
    if not (project.root / FOLDER).is_dir():
        return {}
    theirs = {path for installed in project.lock.values() for path in installed.files}
    files = workflow_files(project.root)[0].items()
    return {
        path: it for path, it in files if path not in theirs and not path.startswith(OWN_FOLDER)
    }


def _script_named(project: Project, own: FileSet, name: str) -> str | None:
    """None stands for the usual entrypoint."""
    if own and name == _own_manifest(project.root).get("slug"):
        return None
    path = PurePosixPath(name.replace("\\", "/")).as_posix()
    for start in (path, f"{FOLDER}/{path}", f"{FOLDER}/{path}/main"):
        for script in (start, *(start + suffix for suffix in CODE)):
            if script in own and script.endswith(CODE):
                return script
    known = f" This project has {', '.join(sorted(project.lock))}." if project.lock else ""
    raise Failure(f"{quoted(name)} is no installed workflow, and no script in {FOLDER}/.{known}")


def _home_grown(root: Path, files: FileSet, entrypoint: str | None) -> Local:
    usual = sandcastle_settings(root, files)
    entrypoint = entrypoint or usual.entrypoint
    manifest = _own_manifest(root) if entrypoint == usual.entrypoint else {}
    reached = files_reached(files, usual._replace(entrypoint=entrypoint))
    name = entrypoint.removeprefix(f"{FOLDER}/")
    workflow = _analysed(root, name, FOLDER, manifest, reached, entrypoint)
    return Local(workflow, _conflicts(root, files, []))


def _own_manifest(root: Path) -> Json:
    manifest = read_metadata(root / MANIFEST)
    try:
        wire.convert(manifest, schema.Manifest)
    except wire.SchemaError as problem:
        raise Failure(f"{MANIFEST} is not valid: {problem}. Run `sandmarket validate`.") from None
    return manifest


def _analysed(
    root: Path, name: str, folder: str, manifest: Json, files: FileSet, entrypoint: str
) -> Workflow:
    runtime = manifest.get("sandcastle", {}) | {"entrypoint": entrypoint}
    runtime.setdefault("versionRange", sandcastle_settings(root, files, {}).version_range)
    settings = Settings(entrypoint, runtime["versionRange"], runtime.get("packageName", SANDCASTLE))
    analysis = analyse_in(folder, files, settings).to_json()
    return Workflow(name, folder, manifest | {"sandcastle": runtime}, analysis, files)


def _conflicts(root: Path, edited: FileSet, installed: list[str]) -> list[Check]:
    """Markers that an update or git left. Those in a file as it was published are its content."""
    problems = [
        (f"{path} has conflict markers.", "Choose a side at each <<<<<<<, and delete the markers.")
        for path, file in edited.items()
        if conflict_line(file)
    ] + [
        (f"{path} conflicts with {path}.incoming.", "Keep one, and delete the .incoming file.")
        for path in installed
        if (root / f"{path}.incoming").exists()
    ]
    return [Check("conflicts", False, *problem) for problem in problems]
