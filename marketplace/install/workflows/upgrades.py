"""Which version an installed workflow should move to, and what is new in it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from marketplace.core.base.failure import Failure
from marketplace.core.base.files import FileSet
from marketplace.core.base.versions import is_version, precedence
from marketplace.core.workflows.changes import Changes, Side, compare
from marketplace.core.workflows.fingerprints import Fingerprint, fingerprints
from marketplace.install.client.registry import Refused
from marketplace.install.workflows.lockfile import Installed
from marketplace.install.workflows.releases import (
    Notices,
    Progress,
    Release,
    download,
    fetch_if_there,
    fetch_release,
    resolve,
)


@dataclass(frozen=True)
class Upgrade:
    installed: Installed
    base: Release | None  # the installed version, unless the registry no longer gives it
    release: Release
    range: str | None
    files: FileSet  # those of the release

    @cached_property
    def changes(self) -> Changes:
        new = Side.of(self.release.manifest, self.release.analysis, fingerprints(self.files))
        return compare(self._old_side(new), new)

    @property
    def started(self) -> list[str]:
        """What it runs or is given that the installed version was not."""
        return list(map(str, (*self.changes.started, *self.changes.granted)))

    @property
    def new_runs(self) -> list[str]:
        """That, and what it may run differently. `--yes` accepts it only if this is empty."""
        changes = self.changes
        files = (f"changed: {file.name}" for file in changes.opaque)
        return list(dict.fromkeys([*self.started, *(map(str, changes.altered or files))]))

    def _old_side(self, new: Side) -> Side:
        """As it was published: local edits are no part of what the update brings."""
        old, base = self.installed, self.base
        same = {
            path: new.files[path]
            for path, record in old.files.items()
            if path in self.files
            if record.matches(self.files[path])
            if record.executable == self.files[path].executable
        }
        changed = {path: record for path, record in old.files.items() if path not in same}
        if base is None:
            hashes = {path: Fingerprint(record.text_hash) for path, record in changed.items()}
            return Side(same | hashes, old.runs)
        files = download(old.registry, base.handle, old.version, changed, lambda _: None)
        return Side.of(base.manifest, base.analysis, same | fingerprints(files))


@dataclass(frozen=True)
class Standing:
    status: str  # "ok", "yanked", "blocked", "gone", or "unknown" where no registry was asked
    wanted: str | None = None  # what `update` would move to
    latest: str | None = None
    notices: Notices = field(default_factory=Notices)


def upgrade_to(
    installed: Installed, release: Release, npm_range: str | None, files: FileSet
) -> Upgrade:
    return Upgrade(installed, _base(installed, release), release, npm_range, files)


def find_upgrade(
    handle: str, installed: Installed, asked: str | None, progress: Progress
) -> Upgrade | Release:
    """The upgrade, or the installed release where there is nothing to move to.

    `asked` is a range that replaces the recorded one, or "latest" to drop that.
    """
    npm_range = None if asked == "latest" else asked or installed.range
    try:
        release = resolve(installed.registry, handle, npm_range)
    except Refused as refusal:
        if refusal.status == 410 and npm_range and is_version(npm_range):
            raise Failure(f"{refusal} Try: sandmarket update {handle}@latest") from None
        raise
    base = _base(installed, release)
    if not asked and base and not _is_better(release.version, base):
        return base
    if (release.version, npm_range) == (installed.version, installed.range):
        return release
    files = download(release.registry, handle, release.version, release.files, progress)
    return Upgrade(installed, base, release, npm_range, files)


def standing(handle: str, installed: Installed) -> Standing:
    try:
        known = fetch_release(installed.registry, handle, installed.version)
    except Refused as refusal:
        if refusal.status not in (404, 410):
            raise
        status = "blocked" if refusal.status == 410 else "gone"
        other = fetch_if_there(installed.registry, handle, None)
        if other is None:
            return Standing(status)
        notices = replace(other.notices, yank_reason=None)
        return Standing(status, other.best(installed.range), other.best(None), notices)
    wanted, latest = (
        best if best and _is_better(best, known) else known.version
        for best in (known.best(installed.range), known.best(None))
    )
    return Standing("yanked" if known.is_yanked else "ok", wanted, latest, known.notices)


def _base(installed: Installed, release: Release) -> Release | None:
    if installed.registry != release.registry:
        return None
    if installed.version != release.version:
        base = fetch_if_there(installed.registry, release.handle, installed.version)
        return base if base and _hashes(base) == _hashes(installed) else None
    if _hashes(release) != _hashes(installed):
        raise Failure(
            f"{release.registry} has other files for {release} than the lockfile records, "
            "though a version never changes. To trust them, remove the workflow and add it."
        )
    return release


def _is_better(version: str, current: Release) -> bool:
    """Going back is better only than staying on what was yanked."""
    return precedence(version) > precedence(current.version) or current.is_yanked


def _hashes(source: Release | Installed) -> dict[str, str]:
    return {path: record.sha256 for path, record in source.files.items()}
