"""The plan for `update`: the installed version, the local edits and the new version, merged."""

from dataclasses import dataclass, replace
from itertools import count

from marketplace.core.base.diff import is_binary, is_too_large, plain, renames
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.gitignore import is_gitignore
from marketplace.core.base.paths import collision_key
from marketplace.install.workflows.adding import dropping, rivals
from marketplace.install.workflows.ignoring import keeping_ignored
from marketplace.install.workflows.merging import merge
from marketplace.install.workflows.plan import Plan, Step, Verb, as_installed
from marketplace.install.workflows.project import Project
from marketplace.install.workflows.records import Records
from marketplace.install.workflows.releases import Progress, Release, download
from marketplace.install.workflows.upgrades import Upgrade

_WHEN_MOVED: dict[Verb, Verb] = {"unchanged": "update", "keep": "merge"}


def plan_update(project: Project, upgrades: list[Upgrade], progress: Progress) -> Plan:
    plan = Plan(dict(project.lock))
    mergers = [_prepare(project, upgrade, progress) for upgrade in upgrades]
    for upgrade, merger in zip(upgrades, mergers, strict=True):
        plan.lock[upgrade.release.handle] = as_installed(upgrade.release, upgrade.range, merger.new)
    for merger in mergers:
        handle = merger.release.handle
        for rival, path in rivals(plan.lock, handle, plan.lock[handle].files).items():
            raise Failure(
                f"{merger.release} and {rival} both want {path}. Nothing was changed. "
                f"Stay on this version, or make way with: sandmarket remove {rival}"
            )
        plan.add(merger.steps(plan))
    return keeping_ignored(project, plan)


def _prepare(project: Project, upgrade: Upgrade, progress: Progress) -> "_Merger":
    release, old, new = upgrade.release, upgrade.installed, upgrade.files
    edited = {p: r for p, r in old.files.items() if project.state(p, r) != "unedited"}
    # A file that the new version still has, under any name, is a base even with the old blocked.
    by_hash = {file.sha256: file for file in new.values()}
    base = {path: by_hash[rec.sha256] for path, rec in edited.items() if rec.sha256 in by_hash}
    if upgrade.base:
        needed = {path: record for path, record in edited.items() if path not in base}
        base |= download(old.registry, release.handle, old.version, needed, progress)
    return _Merger(project, release, old.files, base, new)


@dataclass(frozen=True)
class _Merger:
    project: Project
    release: Release
    records: Records  # of the installed version
    base: FileSet  # its content, for edited files, where that can be had
    new: FileSet

    def steps(self, plan: Plan) -> list[Step]:
        dropped = [p for p in self.records if not plan.is_claimed(p) and self.project.exists(p)]
        sources = self._sources(dropped)
        steps = [self._step(path, sources.get(path, path)) for path in self.new]
        for step in [s for s in steps if s.verb == "conflict" and s.before == s.after]:
            steps.append(self._beside(step.path, plan))
        for path in set(dropped) - set(sources.values()):
            steps.append(dropping(self.project, path, self.records[path]))
        return steps

    def _sources(self, dropped: list[str]) -> dict[str, str]:
        """The old path of each file that was renamed, so that its edits move with it."""
        # A .gitignore's rules hold only under that name and in that folder, so it never moves.
        local = {p: file for p in dropped if not is_gitignore(p) and (file := self.project.read(p))}
        arrived = [p for p in self.new if p not in self.records and not is_gitignore(p)]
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
        local, new, record = self.project.read(source), self.new[path], self.records.get(source)
        same_upstream = record is not None and record.matches(new)
        if local is None:
            if same_upstream:
                return Step("keep", path, None, None, "missing; `sandmarket install` restores it")
            return Step("create", path, None, new)
        mode_changed = record is None or record.executable != new.executable
        executable = new.executable if mode_changed else local.executable
        kept = File(local.content, executable)
        unedited = record is not None and record.matches(local)
        if unedited and record and record.sha256 != new.sha256:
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

    def _beside(self, path: str, plan: Plan) -> Step:
        names = (f"{path}.incoming{number if number > 1 else ''}" for number in count(1))
        name = next(name for name in names if self._is_free(name) and not plan.is_claimed(name))
        return Step("create", name, self.project.read(name), self.new[path], "the new version")
