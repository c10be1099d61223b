"""`update`: which version to move to, what is new in it, and its merge with the local edits."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count

from msgspec import structs

from marketplace.core.base.changelog import Entry
from marketplace.core.base.diff import is_binary, is_too_large, plain, renames
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.base.gitignore import is_gitignore
from marketplace.core.base.paths import collision_key
from marketplace.core.base.versions import is_version
from marketplace.core.workflows.comparison.changes import Changes, ComparedVersion, compare
from marketplace.core.workflows.comparison.fingerprints import Fingerprint, fingerprints
from marketplace.install.client.registry import Refused
from marketplace.install.policy import Policy, require
from marketplace.install.workflows import advice, repositories
from marketplace.install.workflows.copies import Copy, copy_in, require_allowed
from marketplace.install.workflows.gitignore import with_ignore_rules
from marketplace.install.workflows.lockfile import (
    Installed,
    Pins,
    clashes,
    hashes,
    require_installed,
)
from marketplace.install.workflows.merge import merge
from marketplace.install.workflows.plan import Plan, Step, Verb
from marketplace.install.workflows.project import Project
from marketplace.install.workflows.releases import (
    Progress,
    Release,
    download_installed,
    fetch_if_there,
    resolve,
)
from marketplace.install.workflows.repositories import GitRelease
from marketplace.install.workflows.spec import PackageSpec
from marketplace.install.workflows.status import is_better, status_warnings

_WHEN_MOVED: dict[Verb, Verb] = {"unchanged": "update", "keep": "merge"}


@dataclass(frozen=True)
class Upgrade:
    """The move of one workflow from its installed version to another."""

    installed: Installed
    base: Release | None  # the installed version, unless the registry no longer gives it
    release: Release
    range: str | None
    files: FileSet  # those of the release
    copy: Copy  # the release, in the workflow's folder
    notes: list[Entry] = field(default_factory=list)  # of the versions that it passes

    @property
    def installed_release(self) -> Release | None:
        """`base`, with the files and image of the installed copy."""
        old = self.installed
        return self.base and replace(self.base, files=old.files, folder=old.folder, image=old.image)

    @cached_property
    def changes(self) -> Changes:
        new = ComparedVersion.of(
            self.release.manifest, self.release.analysis, fingerprints(self.files)
        )
        return compare(self._old_side(new), new)

    @property
    def started(self) -> list[str]:
        """What it runs or is given that the installed version was not."""
        return list(map(str, (*self.changes.started, *self.changes.granted)))

    @property
    def new_runs(self) -> list[str]:
        """`started`, and what it may run differently. `--yes` accepts it only if this is empty."""
        changes = self.changes
        files = (f"changed: {file.name}" for file in changes.opaque)
        return list(dict.fromkeys([*self.started, *(map(str, changes.altered or files))]))

    def _old_side(self, new: ComparedVersion) -> ComparedVersion:
        """The installed version as published: local edits are no part of the comparison."""
        old, base = self.installed, self.base
        pins = old.published_files
        same = {
            path: new.files[path]
            for path, pin in pins.items()
            if path in self.files
            if pin.matches(self.files[path])
            if pin.executable == self.files[path].executable
        }
        changed = {path: pin for path, pin in pins.items() if path not in same}
        if base is None:
            locked = {path: Fingerprint(pin.text_hash) for path, pin in changed.items()}
            return ComparedVersion(same | locked, old.runs)
        files = base.download(lambda _: None, changed)
        return ComparedVersion.of(base.manifest, base.analysis, same | fingerprints(files))


@dataclass(frozen=True)
class Update:
    upgrades: list[Upgrade]
    plan: Plan
    warnings: list[str]


def prepare_update(project: Project, asked: dict[str, PackageSpec], progress: Progress) -> Update:
    """`asked` has each handle to update, with its new range or registry if any. Empty means all."""
    if not project.lock:
        raise Failure("No workflow is installed here. For decks, use `sandmarket deck update`.")
    require_installed(asked, project.lock)
    specs = list(asked.values()) or [PackageSpec(handle) for handle in project.lock]
    _refuse_markers(project, [spec.handle for spec in specs])
    policy = project.policy
    found = [_find_upgrade(spec, project.lock[spec.handle], policy, progress) for spec in specs]
    upgrades = [each for each in found if isinstance(each, Upgrade)]
    for upgrade in upgrades:
        require_allowed(upgrade.copy, policy)
    plan = _plan(project, upgrades, progress)
    return Update(upgrades, plan, list(dict.fromkeys(_warnings(project, found, plan))))


def fetch_base(installed: Installed, release: Release) -> Release | None:
    """The installed version, if the release's registry gives it with the same files."""
    locked = hashes(installed.published_files)
    base: Release | None
    if installed.commit and isinstance(release, GitRelease):
        base = repositories.fetch_installed(installed, release)
        return base if base and hashes(base.files) == locked else None
    if installed.commit or release.commit:
        return None
    if installed.version != release.version:
        base = fetch_if_there(release.registry, release.handle, installed.version)
        return base if base and hashes(base.files) == locked else None
    if hashes(release.files) != locked:
        if installed.registry != release.registry:
            return None
        raise Failure(
            f"{release.registry} has other files for {release} than the lockfile records, "
            "though a version never changes. To trust them, remove the workflow and add it."
        )
    return release


def _refuse_markers(project: Project, handles: list[str]) -> None:
    """Merging into a file that holds conflict markers would nest them."""
    pins = {path: pin for handle in handles for path, pin in project.lock[handle].files.items()}
    if marked := [path for path, pin in pins.items() if project.state(path, pin) == "conflicted"]:
        raise Failure(
            f"Conflict markers are left in {', '.join(marked)}, so nothing was changed. "
            "Keep the lines you want at each marker, then update again."
        )


def _find_upgrade(
    spec: PackageSpec, installed: Installed, policy: Policy, progress: Progress
) -> Upgrade | Release:
    """The upgrade, or the installed release where there is nothing to move to.

    The spec's range and registry replace the recorded ones, and "latest" drops the range.
    """
    if spec.git or (installed.commit and not spec.registry):
        return _find_commit(spec, installed, policy)
    if installed.commit:
        installed = structs.replace(installed, range=None)  # a ref means nothing to a registry
    handle, asked, registry = spec.handle, spec.range, spec.registry or installed.registry
    npm_range = None if asked == "latest" else asked or installed.range
    try:
        release = resolve(registry, handle, npm_range, policy)
    except Refused as refusal:
        if refusal.status == 410 and npm_range and is_version(npm_range):
            raise Failure(f"{refusal} Try: sandmarket update {handle}@latest") from None
        raise
    base = fetch_base(installed, release)
    if not asked and base and not is_better(release.version, base, policy):
        release = base
    wanted = (release.version, npm_range, registry)
    if wanted == (installed.version, installed.range, installed.registry):
        return release
    files = release.download(progress)
    copy = copy_in(installed.folder, release, files)
    notes = release.notes_since(installed.version, progress)
    return Upgrade(installed, base, release, npm_range, files, copy, notes)


def _find_commit(spec: PackageSpec, installed: Installed, policy: Policy) -> Upgrade | Release:
    """As `_find_upgrade`, in git. A commit that leaves the workflow alone is no upgrade."""
    wanted = spec.git or repositories.spec_of(installed)
    if installed.commit:
        ref = None if spec.range == "latest" else wanted.ref or spec.range or installed.range
        directory = wanted.directory or installed.directory
        wanted = replace(wanted, ref=ref, directory=directory, entrypoint=installed.chosen_script)
    require(policy.source_breaches(spec.handle, wanted.registry), spec.handle)
    release = repositories.fetch_release(wanted, spec.handle)
    base, ref = fetch_base(installed, release), release.spec.ref
    source = (release.registry, ref, release.directory)
    is_same_source = source == (installed.registry, installed.range, installed.directory)
    if base and is_same_source and repositories.has_same_files(installed, release):
        return base
    copy = copy_in(installed.folder, release, release.content)
    return Upgrade(installed, base, release, ref, release.content, copy)


def _warnings(project: Project, found: list[Upgrade | Release], plan: Plan) -> Iterator[str]:
    for each in found:
        chosen = each if isinstance(each, Release) else each.release
        yield from chosen.passed_over(plan.lock[chosen.handle].range, project.policy)
        if isinstance(each, Release):
            yield from each.status.warnings
            continue
        old, new = each.installed.registry, each.release.registry
        if old != new:
            yield f"{each.release.handle} came from {old}, and will now come from {new}."
        if each.base:
            yield from each.base.status.warnings
        elif old == new:
            yield from status_warnings(each.release.handle, each.installed, project.policy)
        yield from advice.warnings(project.root, each.copy.release, each.copy.files, plan)


def _plan(project: Project, upgrades: list[Upgrade], progress: Progress) -> Plan:
    plan = Plan(dict(project.lock))
    mergers = [_merger(project, upgrade, progress) for upgrade in upgrades]
    for upgrade in upgrades:
        plan.lock[upgrade.release.handle] = upgrade.copy.as_installed(upgrade.range)
    for merger in mergers:
        handle = merger.release.handle
        for other, path in clashes(plan.lock, handle, plan.lock[handle].files).items():
            raise Failure(
                f"{merger.release} and {other} both want {path}. Nothing was changed. "
                f"Stay on this version, or make way with: sandmarket remove {other}"
            )
        plan.add(merger.steps(plan))
    return with_ignore_rules(project, plan)


def _merger(project: Project, upgrade: Upgrade, progress: Progress) -> "_Merger":
    release, old, new = upgrade.release, upgrade.installed, upgrade.copy.files
    edited = {
        path: pin for path, pin in old.files.items() if project.state(path, pin) != "unedited"
    }
    # A file that the new version has unchanged, under any name, is its own base for merging.
    by_hash = {file.sha256: file for file in new.values()}
    base = {path: by_hash[pin.sha256] for path, pin in edited.items() if pin.sha256 in by_hash}
    if upgrade.base:
        needed = [path for path in edited if path not in base]
        base |= download_installed(old, needed, partial(upgrade.base.download, progress))
    return _Merger(project, release, old.files, base, new)


@dataclass(frozen=True)
class _Merger:
    """Plans one workflow's files, from the installed version, the local edits and the new one."""

    project: Project
    release: Release
    pins: Pins  # of the installed version
    base: FileSet  # its content, for edited files, where that can be had
    new: FileSet

    def steps(self, plan: Plan) -> list[Step]:
        dropped = [p for p in self.pins if not plan.is_claimed(p) and self.project.exists(p)]
        sources = self._sources(dropped)
        steps = [self._step(path, sources.get(path, path)) for path in self.new]
        for step in [s for s in steps if s.verb == "conflict" and s.before == s.after]:
            steps.append(self._incoming(step.path, plan))
        for path in set(dropped) - set(sources.values()):
            steps.append(self.project.removal(path, self.pins[path]))
        return steps

    def _sources(self, dropped: list[str]) -> dict[str, str]:
        """The old path of each file that was renamed, so that its edits move with it."""
        # A .gitignore's rules hold only under that name and in that folder, so it never moves.
        local = {p: file for p in dropped if not is_gitignore(p) and (file := self.project.read(p))}
        arrived = [p for p in self.new if p not in self.pins and not is_gitignore(p)]
        by_key = {collision_key(path): path for path in local}
        recased = {
            path: old
            for path in arrived
            if (old := by_key.get(collision_key(path))) and self._is_free(path, old)
        }
        gone = {p: plain(self.base.get(p, local[p])) for p in local.keys() - recased.values()}
        come = {p: plain(self.new[p]) for p in arrived if p not in recased and self._is_free(p)}
        return {path: old for old, path in renames(gone, come).items()} | recased

    def _is_free(self, path: str, leaving: str | None = None) -> bool:
        """Where letter case is ignored, the file at a new name may be the one that is leaving."""
        if not self.project.exists(path):
            return True
        root = self.project.root
        return leaving is not None and (root / path).lstat() == (root / leaving).lstat()

    def _step(self, path: str, source: str) -> Step:
        step = self._merged(path, source)
        if source == path:
            return step
        return replace(step, verb=_WHEN_MOVED.get(step.verb, step.verb), moved_from=source)

    def _merged(self, path: str, source: str) -> Step:
        local, new, pin = self.project.read(source), self.new[path], self.pins.get(source)
        same_upstream = pin is not None and pin.matches(new)
        if local is None:
            if same_upstream:
                return Step("keep", path, None, None, "missing; `sandmarket install` restores it")
            return Step("create", path, None, new)
        mode_changed = pin is None or pin.executable != new.executable
        executable = new.executable if mode_changed else local.executable
        kept = File(local.content, executable)
        unedited = pin is not None and pin.matches(local)
        if unedited and pin and pin.sha256 != new.sha256:
            return Step("update", path, local, File(new.content, executable))
        if plain(local).content == plain(new).content:
            return Step("unchanged" if kept == local else "update", path, local, kept)
        if same_upstream:
            return Step("keep", path, local, kept, "your edits stay")
        base = self.base.get(source)
        if any(is_binary(file) or is_too_large(file) for file in (local, new, base) if file):
            return Step("conflict", path, local, local, "cannot be merged, so yours stays")
        content, conflicts = merge(base, local, new, str(self.release))
        if conflicts:
            note = "your edits and theirs overlap" if base else "no earlier version to merge from"
            return Step("conflict", path, local, File(content, executable), note)
        return Step("merge", path, local, File(content, executable), "with your edits")

    def _incoming(self, path: str, plan: Plan) -> Step:
        """Put the new version of a file that cannot be merged beside the local one."""
        names = (f"{path}.incoming{number if number > 1 else ''}" for number in count(1))
        name = next(name for name in names if self._is_free(name) and not plan.is_claimed(name))
        return Step("create", name, self.project.read(name), self.new[path], "the new version")
