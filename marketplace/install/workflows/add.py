"""Plans for `add`, `install` and `remove`."""

from dataclasses import dataclass
from functools import partial

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.base.licences import licence_notice
from marketplace.core.base.paths import collision_key, parents
from marketplace.core.workflows.layout import FOLDER, is_folder_name
from marketplace.install.policy import Policy, require
from marketplace.install.workflows import advice, repositories
from marketplace.install.workflows.copies import CannotMove, Copy, copy_in, require_allowed
from marketplace.install.workflows.gitignore import with_ignore_rules
from marketplace.install.workflows.lockfile import Installed, Pins, clashes, require_installed
from marketplace.install.workflows.plan import Plan, Step
from marketplace.install.workflows.project import Project
from marketplace.install.workflows.releases import (
    Progress,
    Release,
    download,
    download_installed,
    resolve,
)
from marketplace.install.workflows.spec import PackageSpec
from marketplace.install.workflows.status import status_warnings
from marketplace.install.workflows.update import Upgrade, fetch_base


@dataclass(frozen=True)
class Addition:
    copy: Copy
    plan: Plan
    upgrade: Upgrade | None  # where the workflow is installed already
    warnings: list[str]
    npm_packages: list[str]  # those that the project lacks
    next_steps: list[str]
    unmovable: str | None  # why it was not moved out of the way of other files

    @property
    def release(self) -> Release:
        return self.copy.release


def prepare_add(
    project: Project,
    registry: str,
    spec: PackageSpec,
    progress: Progress,
    name: str | None = None,
    overwrite: bool = False,
) -> Addition:
    """`name` chooses the folder. Without it, files in the way move the workflow to its own."""
    release: Release
    policy = project.policy
    if spec.git:
        require(policy.source_breaches(spec.handle, spec.git.registry), spec.handle)
        release = found = repositories.fetch_release(spec.git)
        npm_range = found.spec.ref
    else:
        npm_range = None if spec.range == "latest" else spec.range
        release = resolve(registry, spec.handle, npm_range, policy)
    files = release.download(progress)
    old = project.lock.get(release.handle)
    folder = f"{FOLDER}/{name}" if name else old.folder if old else FOLDER
    if old and old.folder != folder:
        raise Failure(
            f"{release.handle} is installed in {old.folder}/, and a project holds one copy. "
            f"To move it, first run: sandmarket remove {release.handle}"
        )
    if name and not old and (other := _occupant(project, folder)):
        raise Failure(f"{folder}/ belongs to {other}. Choose another name with --as.")
    copy, unmovable = copy_in(folder, release, files), None
    if not (name or old or overwrite) and _collides(project, copy):
        try:
            copy = _moved_aside(project, copy)
        except CannotMove as refusal:
            unmovable = str(refusal)
    require_allowed(copy, policy)
    upgrade = None
    if old:
        upgrade = Upgrade(old, fetch_base(old, release), release, npm_range, files, copy)
    release, files = copy.release, copy.files
    plan = _plan_add(project, release.handle, copy.as_installed(npm_range), files)
    warnings = advice.warnings(project.root, release, files, plan) + [
        f"{other} wants some of the same paths, so adding this removes it."
        for other in plan.displaced
    ]
    warnings += release.passed_over(npm_range, policy)
    if old and old.registry != registry:
        warnings.append(f"The installed {release.handle} came from {old.registry}.")
    if notice := licence_notice(release.manifest.get("license") or ""):
        warnings.append(notice)
    packages = advice.packages_to_install(project.root, release)
    steps = advice.next_steps(project.root, release, files)
    return Addition(copy, plan, upgrade, warnings, packages, steps, unmovable)


def install_warnings(project: Project) -> list[str]:
    """What the registries now say of the locked versions, and any secret that git tracks."""
    policy = project.policy
    found = [text for pair in project.lock.items() for text in status_warnings(*pair, policy)]
    return found + advice.tracked_secrets(project.root)


def plan_install(project: Project, progress: Progress) -> Plan:
    """Restore what is missing, by the lockfile's own hashes."""
    plan, policy = Plan(project.lock), project.policy
    for handle, installed in project.lock.items():
        require(policy.source_breaches(handle, installed.registry), handle)
    for handle, installed in project.lock.items():
        missing = [path for path in installed.files if not project.exists(path)]
        files = download_installed(installed, missing, partial(_fetch, handle, installed, progress))
        plan.add([Step("create", path, project.read(path), files[path]) for path in files])
    if policy != Policy():
        # Imported here so that a project with no policy does not load the analyser.
        from marketplace.install.workflows.check import restoring_breaches

        restored = {step.path: step.after for step in plan.steps if step.after}
        require(restoring_breaches(project, restored), "these workflows")
    return with_ignore_rules(project, plan)


def plan_remove(project: Project, handles: list[str]) -> Plan:
    require_installed(handles, project.lock)
    plan = Plan({handle: old for handle, old in project.lock.items() if handle not in handles})
    for handle in handles:
        plan.add(_removals(project, plan, handle))
    return with_ignore_rules(project, plan)


def _fetch(handle: str, installed: Installed, progress: Progress, pins: Pins) -> FileSet:
    if installed.commit:
        return repositories.download(handle, installed, pins)
    return download(installed.registry, handle, installed.version, pins, progress)


def _moved_aside(project: Project, copy: Copy) -> Copy:
    """The copy in the first folder that is free: its slug's, or else its author's and slug's."""
    author, slug = copy.release.handle.split("/")
    for name in filter(is_folder_name, (slug, f"{author}-{slug}")):
        if not _occupant(project, f"{FOLDER}/{name}"):
            moved = copy_in(f"{FOLDER}/{name}", copy.release, copy.files)
            if not _collides(project, moved):
                return moved
    raise CannotMove(f"{FOLDER}/{slug}/ is not free. Choose another folder with --as NAME.")


def _occupant(project: Project, folder: str) -> str | None:
    """The workflow that has files in this folder."""
    for handle, installed in project.lock.items():
        if any(collision_key(f"{path}/").startswith(f"{folder}/") for path in installed.files):
            return handle
    return None


def _collides(project: Project, copy: Copy) -> bool:
    """Whether another workflow's files, or the user's own, are in the way."""
    pins = copy.as_installed(None).files
    taken = {other.folder for other in project.lock.values()} - {FOLDER}
    folders = {folder for path in pins for folder in parents(path)} - {FOLDER}
    if clashes(project.lock, copy.release.handle, pins) or taken & folders:
        return True
    root = project.root
    if any((root / it).is_file() for it in folders) or any((root / it).is_dir() for it in pins):
        return True
    return any((local := project.read(path)) and not pins[path].matches(local) for path in pins)


def _plan_add(project: Project, handle: str, installed: Installed, files: FileSet) -> Plan:
    """Another workflow that wants different content at any of these paths is removed whole."""
    displaced = list(clashes(project.lock, handle, installed.files))
    staying = {name: old for name, old in project.lock.items() if name not in displaced}
    plan = Plan(staying | {handle: installed}, displaced=displaced)
    plan.add([_write_step(project, handle, path, installed, files[path]) for path in files])
    for name in (handle, *displaced):
        if name in project.lock:
            plan.add(_removals(project, plan, name))
    return with_ignore_rules(project, plan)


def _write_step(project: Project, handle: str, path: str, installed: Installed, new: File) -> Step:
    local = project.read(path)
    if local is None:
        return Step("create", path, None, new)
    if installed.files[path].matches(local):
        runnable = File(local.content, local.executable or new.executable)
        return Step("unchanged" if runnable == local else "update", path, local, runnable)
    owners = [name for name, other in project.lock.items() if path in other.files]
    if not owners:
        return Step("overwrite", path, local, new, "your own file")
    owner = handle if handle in owners else owners[0]
    if not project.lock[owner].files[path].matches(local):
        return Step("overwrite", path, local, new, "you edited it")
    if owner == handle:
        return Step("update", path, local, new)
    return Step("overwrite", path, local, new, f"from {owner}")


def _removals(project: Project, plan: Plan, handle: str) -> list[Step]:
    """The steps for this workflow's files that no workflow in the plan has."""
    files = project.lock[handle].files
    unwanted = (path for path in files if project.exists(path) and not plan.is_claimed(path))
    return [project.removal(path, files[path]) for path in unwanted]
