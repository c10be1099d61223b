"""Which version an installed workflow should move to, and what is new in it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

from marketplace.client.registry import Refused
from marketplace.installer.lockfile import Installed
from marketplace.installer.releases import (
    Notices,
    Progress,
    Release,
    download,
    fetch_if_there,
    fetch_release,
    resolve,
)
from marketplace.packages.failure import Failure
from marketplace.packages.files import FileSet
from marketplace.packages.versions import is_version, precedence
from marketplace.workflows.changes import Changes, compare
from marketplace.workflows.unread import CodeChange, code_change, entrypoint_of, text_hashes


@dataclass(frozen=True)
class Upgrade:
    installed: Installed
    base: Release | None  # the installed version, unless the registry no longer gives it
    release: Release
    range: str | None
    files: FileSet  # those of the release

    @cached_property
    def changes(self) -> Changes | None:
        old, new = self.base, self.release
        return compare(old.manifest, old.analysis, new.manifest, new.analysis) if old else None

    @cached_property
    def started(self) -> list[str]:
        """What the analysis found in it, and not in the installed version."""
        if self.changes is not None and not self.changes.runs_something_new:
            return []
        before = self.base.runs if self.base else self.installed.runs
        return list(Counter(self.release.runs) - Counter(before))

    @cached_property
    def code(self) -> CodeChange:
        """Goes by the lockfile, so it holds where the installed version is blocked too."""
        old = {path: record.text_hash for path, record in self.installed.files.items()}
        entrypoint = entrypoint_of(self.base.manifest) if self.base else None
        new = self.release
        return code_change(new.manifest, new.analysis, old, text_hashes(self.files), entrypoint)

    @property
    def new_runs(self) -> list[str]:
        """What it runs that the installed version did not, or may run differently."""
        altered = dict.fromkeys(map(str, self.code.actions))
        return self.started + [run for run in altered if run not in self.started]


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
