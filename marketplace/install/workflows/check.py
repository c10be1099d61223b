"""What `check` finds in a project's workflows, installed or home-grown, as they are on disk.

The lockfile only says what to ask the registry. Anyone can edit it, so approval and the content
of a version come from the registry, and what the code does comes from analysing it here.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from marketplace.core.base.conflicts import conflict_line
from marketplace.core.base.diff import plain
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Failure, Finding, InvalidPackage, error
from marketplace.core.base.gitignore import is_gitignore
from marketplace.core.base.litter import is_litter
from marketplace.core.base.source import Folder, check_size, not_a_regular_file, read_files
from marketplace.core.base.status import Status
from marketplace.core.workflows.analysis.analyse import Settings
from marketplace.core.workflows.analysis.parsing.program import CODE, Program
from marketplace.core.workflows.layout import FOLDER, OWN_FOLDER, private_part, published_path
from marketplace.core.workflows.private_files import is_private
from marketplace.core.workflows.reach import reached
from marketplace.core.workflows.relocation.relocate import rewritten, settings_in
from marketplace.core.workflows.working_folder import sandcastle_settings
from marketplace.install import verdicts
from marketplace.install.client.registry import Refused, in_parallel
from marketplace.install.policy import Policy
from marketplace.install.workflows import lockfile
from marketplace.install.workflows.conduct import judge_code, settings_of
from marketplace.install.workflows.lockfile import Installed, Pin, hashes
from marketplace.install.workflows.project import Project
from marketplace.install.workflows.releases import Release, fetch_release

_INCOMING = re.compile(r"(.+)\.incoming[0-9]*")
_USED = (*CODE, ".sh", ".md")  # of ignored files, those that are scripts or may be prompts


@dataclass(frozen=True)
class _Locked:
    """An entry of the lockfile, and what its source says of it."""

    handle: str
    installed: Installed
    findings: list[Finding]
    release: Release | None = None  # where the registry describes the same files

    @property
    def settings(self) -> Settings:
        if self.release:
            return settings_of(self.release.manifest, self.installed.folder)
        return settings_in(self.installed.manifest)


@dataclass(frozen=True)
class _Disk:
    """`.sandcastle/`, less the keys, npm's packages and what runs leave behind."""

    files: FileSet
    own: list[str]  # those that no installed workflow has
    ignored: set[str]  # by git, or as an editor's litter
    links: list[str]  # and other special files


def check_workflows(project: Project) -> list[Finding]:
    disk, entries = _read(project), _ask_registries(project, project.lock)
    findings = [finding for entry in entries for finding in entry.findings]
    return [*findings, *_unfinished(project, disk), *_breaches(project, entries, disk)]


def check_workflow(project: Project, handle: str | None, entrypoint: str) -> list[Finding]:
    """The part of the check that bears on one workflow, which has no handle if it is home-grown."""
    entries = _ask_registries(project, [handle] if handle else [])
    findings = [finding for entry in entries for finding in entry.findings]
    if project.policy.approved_only or project.policy.deny:
        disk = _read(project)
        used = {*disk.links, *(path for entry in entries for path in entry.installed.files)}
        used.update(_reached_from([entrypoint], disk.files) if entrypoint in disk.files else ())
        found = [*map(not_a_regular_file, disk.links), *_breaches(project, entries, disk)]
        findings += (finding for finding in found if finding.file in used or not finding.file)
    return findings


def _breaches(project: Project, entries: list[_Locked], disk: _Disk) -> list[Finding]:
    policy = project.policy
    findings: list[Finding] = []
    if policy.approved_only:
        findings += (it for entry in entries for it in _edits(entry, disk.files))
        findings += map(verdicts.added, _additions(disk))
    if policy.deny:
        findings += _conduct(project.root, policy, entries, disk)
    return findings


def restoring_breaches(project: Project, restored: FileSet) -> Iterator[Finding]:
    """What stops `install`. A yanked version still installs, and edits are for `check` to judge."""
    policy = project.policy
    for entry in _ask_registries(project, project.lock):
        yield from (finding for finding in entry.findings if finding.code != "yanked-version")
        paths = entry.installed.files
        if policy.deny and not restored.keys().isdisjoint(paths):
            files = {
                path: file for path in paths if (file := restored.get(path, project.read(path)))
            }
            found = judge_code(policy, files, entry.settings, entry.installed.folder)
            yield from (finding for finding in found if finding.file in restored)


def _ask_registries(project: Project, handles: Iterable[str]) -> list[_Locked]:
    policy, written = project.policy, project.read(lockfile.NAME)

    def ask(handle: str) -> _Locked:
        assert written
        installed = project.lock[handle]
        release, found = _ask(handle, installed, policy)
        placed = verdicts.in_lockfile(found, lockfile.NAME, written, handle)
        return _Locked(handle, installed, placed, release)

    return in_parallel(ask, sorted(handles))


def _ask(handle: str, installed: Installed, policy: Policy) -> tuple[Release | None, list[Finding]]:
    registry, version = installed.registry, installed.version
    breaches = policy.source_breaches(handle, registry)
    if breaches or installed.commit:  # git neither yanks nor blocks
        return None, breaches
    try:
        release = fetch_release(registry, handle, version)
    except Failure as problem:
        status = problem.status if isinstance(problem, Refused) else None
        if status == 410:
            return None, list(verdicts.of_status(Status(handle, version, blocked=True)))
        if status == 404:
            return None, [verdicts.unknown_version(f"{handle} {version}", registry)]
        return None, [verdicts.unreachable(registry, problem)]
    findings = [*verdicts.of_status(release.status), *policy.approval_breaches(release.status)]
    if not _describes(installed, release):
        return None, [*findings, verdicts.mismatch(str(release), registry, lockfile.NAME)]
    return release, findings


def _describes(installed: Installed, release: Release) -> bool:
    """`run` starts the lockfile's entrypoint, so that must be the published one too."""
    entrypoint = settings_of(release.manifest, installed.folder).entrypoint
    is_same = hashes(installed.published_files) == hashes(release.files)
    return is_same and installed.entrypoint in (None, entrypoint)


def _read(project: Project) -> _Disk:
    """A script that git ignores is read like any other, since it would run like any other."""
    source = Folder(project.root, with_litter=True)
    locked = {path for installed in project.lock.values() for path in installed.files}
    walked = source.walk(FOLDER, skip=_is_skipped, use_gitignore=False)
    found = {path: entry for path, entry, _ in walked if path not in locked}
    ignored = {*filter(is_litter, found), *source.ignored(found)}
    found = {path: it for path, it in found.items() if path not in ignored or path.endswith(_USED)}
    own = {path: entry.size for path, entry in sorted(found.items()) if entry.kind == "file"}
    if too_large := check_size(own.values()):
        raise InvalidPackage(too_large)
    found |= {path: entry for path in (FOLDER, *locked) if (entry := source.find(path))}
    files = read_files(source, [path for path, entry in found.items() if entry.kind == "file"])
    links = [path for path, entry in found.items() if entry.kind == "special"]
    return _Disk(files, list(own), ignored, links)


def _is_skipped(path: str) -> bool:
    is_installed = path == OWN_FOLDER or path.endswith(("/node_modules", "/.venv", "/.git"))
    return (
        is_installed or bool(private_part(path)) or (is_private(path) and not path.endswith(CODE))
    )


def _unfinished(project: Project, disk: _Disk) -> Iterator[Finding]:
    """Missing files, conflicts, and links that lead to code which is not judged."""
    pins = {path: pin for it in project.lock.values() for path, pin in it.files.items()}
    for handle, installed in project.lock.items():
        for path in sorted(installed.files.keys() - {*disk.files, *disk.links}):
            yield verdicts.missing(path, f"{handle} {installed.version}", "install")
    for path, file in disk.files.items():
        is_as_published = path in pins and pins[path].matches(file)
        if not is_as_published and path not in disk.ignored and (line := conflict_line(file)):
            yield verdicts.conflict(path, line)
    for path in disk.own:
        if (beside := _INCOMING.fullmatch(path)) and beside[1] in pins:
            message = f"An update could not merge {path} into this. Keep one, and delete the other."
            yield error("merge-conflict", message, beside[1], 1)
    is_judged = project.policy.approved_only or project.policy.deny
    yield from (not_a_regular_file(path) for path in disk.links if is_judged or path in pins)


def _edits(entry: _Locked, files: FileSet) -> Iterator[Finding]:
    release, folder = entry.release, entry.installed.folder
    if release is None or not release.status.approved:
        return  # it has failed already
    try:
        approved = _published(entry.installed, release, files)
    except Failure as problem:
        yield verdicts.unreachable(release.registry, problem)
        return
    if folder != FOLDER:  # rewritten afresh, since the lockfile's insertions could add any code
        approved = rewritten(approved, settings_in(release.manifest), folder.rpartition("/")[2])
    for path, file in approved.items():
        if path in files and not is_gitignore(path):
            yield from verdicts.edited(path, str(release), files[path], file)


def _published(installed: Installed, release: Release, files: FileSet) -> FileSet:
    """The release's files. Only those that the disk cannot give, by their hashes, are fetched."""
    found = {}
    for path in installed.files.keys() & files.keys():
        source = published_path(path, installed.folder)
        for saved in (files[path], plain(files[path])):
            file = _without_insertions(saved, installed.files[path])
            if file.sha256 == release.files[source].sha256:
                found[source] = file
    lacking = {path: pin for path, pin in release.files.items() if path not in found}
    found |= release.download(lambda _: None, lacking)
    return {path: found[path] for path in release.files}


def _without_insertions(file: File, pin: Pin) -> File:
    content = file.content
    for offset, text in sorted((int(at), text) for at, text in pin.insertions.items()):
        content = content[:offset] + content[offset + len(text.encode(errors="replace")) :]
    return File(content)


def _additions(disk: _Disk) -> list[str]:
    """What git ignores is a run's own state, unless it is code."""
    program = Program(disk.files, "")
    code = {*program.code, *program.other_code}
    return [
        path
        for path in disk.own
        if path in code or not (path in disk.ignored or is_gitignore(path))
    ]


def _conduct(root: Path, policy: Policy, entries: list[_Locked], disk: _Disk) -> Iterator[Finding]:
    """Each installed workflow with the files that it reaches, and then all that is left."""
    own = {path: disk.files[path] for path in disk.own if not is_gitignore(path)}
    left = set(own)
    for entry in entries:
        pins = entry.installed.files
        files = {path: disk.files[path] for path in pins if path in disk.files}
        edited = [path for path, file in files.items() if not pins[path].matches(file)]
        files |= _reached_from(edited, disk.files)
        if own and entry.settings.entrypoint in files:  # a prompt may name a file of the user's
            files |= _reached_from([entry.settings.entrypoint], files | own)
        left -= files.keys()
        yield from judge_code(policy, files, entry.settings, entry.installed.folder)
    if files := {path: own[path] for path in sorted(left)}:
        has_scripts = bool(Program(files, "").code)
        settings = sandcastle_settings(root, files) if has_scripts else settings_in({})
        yield from judge_code(policy, files | _reached_from(list(files), disk.files), settings)


def _reached_from(paths: list[str], files: FileSet) -> FileSet:
    found: FileSet = {}
    for path in paths:
        if path not in found:
            found |= {it: files[it] for it in reached(files, path, ())}
    return found
