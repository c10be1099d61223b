"""Workflows that come straight from git. A commit stands for a version, and a ref for a range."""

import posixpath
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from marketplace.core.base import limits
from marketplace.core.base.changelog import Entry
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.base.git.remote import Remote, RemoteFolder
from marketplace.core.base.git.values import GitError, GitLimits
from marketplace.core.base.secrets import redact
from marketplace.core.base.source import FolderEntry
from marketplace.core.base.status import Status
from marketplace.core.base.text import one_line, quoted
from marketplace.core.workflows.layout import FOLDER
from marketplace.install.workflows.git_spec import GitSpec, project_directory
from marketplace.install.workflows.lockfile import SHORT_COMMIT, Installed, Pin, Pins, pins_problem
from marketplace.install.workflows.releases import Progress, Release, verified

if TYPE_CHECKING:
    from marketplace.core.workflows.drafting.committed import Committed

_BOUNDS = GitLimits(seconds=limits.DECK_GIT_SECONDS)


@dataclass(frozen=True, kw_only=True)
class GitRelease(Release):
    spec: GitSpec
    content: FileSet = field(repr=False)

    def download(self, progress: Progress, pins: Pins | None = None) -> FileSet:
        return {path: self.content[path] for path in (self.content if pins is None else pins)}

    def notes_since(self, version: str, progress: Progress) -> list[Entry]:
        return []  # a changelog goes by versions


def spec_of(installed: Installed) -> GitSpec:
    url = installed.registry.removeprefix("git+")
    return GitSpec(url, installed.range, installed.directory, entrypoint=installed.chosen_script)


def read_workflow(spec: GitSpec) -> tuple[GitSpec, str, "Committed"]:
    """The spec with its ref and directory settled, the commit, and its workflow."""
    # Imported here so that a workflow from a registry does not load the analyser.
    from marketplace.core.workflows.drafting.committed import read_committed

    with _open(spec) as remote:
        if spec.page:
            ref, path = remote.refs().split(spec.page)
            spec = replace(spec, ref=ref, directory=project_directory(path), page="")
        commit = remote.resolve(spec.ref or "")
        top = RemoteFolder(remote, commit, "")
        source = RemoteFolder(remote, commit, spec.directory) if spec.directory else top
        if source.find(FOLDER) != FolderEntry("folder"):
            raise Failure(_no_workflow(remote, commit, spec))
        return spec, commit, read_committed(source, top, spec.name, spec.entrypoint)


def fetch_release(spec: GitSpec, handle: str | None = None) -> GitRelease:
    """`handle` is the name that it is installed under, if it is."""
    spec, commit, found = read_workflow(spec)
    handle, version = handle or spec.handle, commit[:SHORT_COMMIT]
    pins = {path: Pin(f.sha256, len(f.content), f.executable) for path, f in found.files.items()}
    if found.secrets:
        places = dict.fromkeys(f"{it.file}:{it.line or 1}" for it in found.secrets)
        raise Failure(
            f"{handle} {version} holds a secret at {one_line(redact(', '.join(places)))}, so "
            "nothing was copied. Its author must replace the secret, and take it out of the file."
        )
    if problem := pins_problem(pins):
        raise Failure(f"{handle} {version} cannot be installed: {problem}.")
    warnings = list(found.warnings)
    if spec.url != spec.public_url:
        warnings.append("The login in that address is not saved. Give it to a credential helper.")
    return GitRelease(
        registry=spec.registry,
        handle=handle,
        version=version,
        versions=[],
        yanked=[],
        manifest=found.manifest,
        analysis=found.analysis,
        files=pins,
        status=Status(handle, version),
        changelog_file={},
        commit=commit,
        directory=spec.directory,
        chosen_script=found.analysis["entrypoint"] if spec.entrypoint else None,
        warnings=warnings,
        spec=spec,
        content=found.files,
    )


def fetch_installed(installed: Installed, beside: GitRelease) -> GitRelease | None:
    """The installed commit, unless no branch or tag of that release's repository reaches it."""
    place = (beside.commit, beside.directory, beside.chosen_script)
    if (installed.commit, installed.directory, installed.chosen_script) == place:
        return beside
    try:
        spec = replace(spec_of(installed), url=beside.spec.url, ref=installed.commit)
        return fetch_release(spec, beside.handle)
    except GitError as problem:
        if problem.code == "unknown-ref":
            return None
        raise


def has_same_files(installed: Installed, release: Release) -> bool:
    """Most commits of a repository leave its workflow alone."""
    old, new = (
        {path: (pin.sha256, pin.executable) for path, pin in pins.items()}
        for pins in (installed.published_files, release.files)
    )
    return old == new


def wanted_version(handle: str, installed: Installed) -> str:
    """What `update` would move to."""
    spec = spec_of(installed)
    with _open(spec) as remote:
        if remote.resolve(spec.ref or "") == installed.commit:
            return installed.version
    release = fetch_release(spec, handle)
    return installed.version if has_same_files(installed, release) else release.version


def download(handle: str, installed: Installed, pins: Pins) -> FileSet:
    """Files of the locked commit, each checked against its pin."""
    files = {}
    with _open(spec_of(installed)) as remote:
        for path, pin in pins.items():
            file = remote.read(str(installed.commit), posixpath.join(installed.directory, path))
            content = file.content if file else b""
            files[path] = verified(content, pin, f"{path} of {handle} {installed.version}")
    return files


def _open(spec: GitSpec) -> Remote:
    return Remote(spec.url, hosts=None, bounds=_BOUNDS)


def _no_workflow(remote: Remote, commit: str, spec: GitSpec) -> str:
    where = f"{spec.public_url} at {commit[:SHORT_COMMIT]}"
    if spec.directory and not remote.entries(commit, spec.directory):
        problem = f"There is no directory {quoted(spec.directory)} in {where}."
    else:
        problem = f"There is no {quoted(posixpath.join(spec.directory, FOLDER))} folder in {where}."
    scripts = remote.find(commit, ["main.mts", "main.ts"])
    if others := [project_directory(path) for path in scripts if f"/{FOLDER}/" in f"/{path}"]:
        return f"{problem} Try {quoted(str(replace(spec, directory=others[0])))}."
    return problem
