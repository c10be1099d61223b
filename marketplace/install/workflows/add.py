"""Plans for `add`, `install` and `remove`."""

from dataclasses import dataclass

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.licences import licence_notice
from marketplace.install.workflows import advice
from marketplace.install.workflows.gitignore import with_ignore_rules
from marketplace.install.workflows.lockfile import Installed, clashes, require_installed
from marketplace.install.workflows.plan import Plan, Step
from marketplace.install.workflows.project import Project
from marketplace.install.workflows.releases import Progress, Release, download, resolve
from marketplace.install.workflows.spec import PackageSpec
from marketplace.install.workflows.status import status_warnings
from marketplace.install.workflows.update import Upgrade, fetch_base


@dataclass(frozen=True)
class Addition:
    release: Release
    plan: Plan
    upgrade: Upgrade | None  # where the workflow is installed already
    warnings: list[str]
    npm_packages: list[str]  # those that the project lacks
    next_steps: list[str]


def prepare_add(project: Project, registry: str, spec: PackageSpec, progress: Progress) -> Addition:
    npm_range = None if spec.range == "latest" else spec.range
    release = resolve(registry, spec.handle, npm_range)
    files = release.download(progress)
    old = project.lock.get(release.handle)
    upgrade = Upgrade(old, fetch_base(old, release), release, npm_range, files) if old else None
    plan = _plan_add(project, release.handle, release.as_installed(npm_range, files), files)
    warnings = advice.warnings(project.root, release, plan) + [
        f"{other} wants some of the same paths, so adding this removes it. "
        "To use both, add them in different folders or branches."
        for other in plan.displaced
    ]
    if old and old.registry != registry:
        warnings.append(f"The installed {release.handle} came from {old.registry}.")
    if notice := licence_notice(release.manifest.get("license") or ""):
        warnings.append(notice)
    packages = advice.packages_to_install(project.root, release)
    steps = advice.next_steps(project.root, release)
    return Addition(release, plan, upgrade, warnings, packages, steps)


def install_warnings(project: Project) -> list[str]:
    """What the registries now say of the locked versions, and any secret that git tracks."""
    found = [text for pair in project.lock.items() for text in status_warnings(*pair)]
    return found + advice.tracked_secrets(project.root)


def plan_install(project: Project, progress: Progress) -> Plan:
    """Restore what is missing, by the lockfile's own hashes."""
    plan = Plan(project.lock)
    for handle, installed in project.lock.items():
        missing = {path: pin for path, pin in installed.files.items() if not project.exists(path)}
        files = download(installed.registry, handle, installed.version, missing, progress)
        plan.add([Step("create", path, project.read(path), files[path]) for path in files])
    return with_ignore_rules(project, plan)


def plan_remove(project: Project, handles: list[str]) -> Plan:
    require_installed(handles, project.lock)
    plan = Plan({handle: old for handle, old in project.lock.items() if handle not in handles})
    for handle in handles:
        plan.add(_removals(project, plan, handle))
    return with_ignore_rules(project, plan)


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
