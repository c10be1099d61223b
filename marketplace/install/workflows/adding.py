"""Plans for `add`, `install` and `remove`."""

from marketplace.core.base.files import File, FileSet
from marketplace.core.base.paths import collisions
from marketplace.install.workflows.ignoring import keeping_ignored
from marketplace.install.workflows.lockfile import Installed, Lock
from marketplace.install.workflows.plan import Plan, Step, as_installed, not_installed
from marketplace.install.workflows.project import Project
from marketplace.install.workflows.records import Record, Records
from marketplace.install.workflows.releases import Progress, Release, download


def plan_add(project: Project, release: Release, npm_range: str | None, files: FileSet) -> Plan:
    """The whole workflow arrives. One that wants other content at any of its paths goes, whole."""
    installed = as_installed(release, npm_range, files)
    displaced = list(rivals(project.lock, release.handle, installed.files))
    staying = {handle: old for handle, old in project.lock.items() if handle not in displaced}
    plan = Plan(staying | {release.handle: installed}, displaced=displaced)
    plan.add([_placing(project, release.handle, path, installed, files[path]) for path in files])
    for handle in (release.handle, *displaced):
        if handle in project.lock:
            plan.add(_clearing(project, plan, handle))
    return keeping_ignored(project, plan)


def plan_install(project: Project, progress: Progress) -> Plan:
    """Restore what is missing, by the lockfile's own hashes."""
    plan = Plan(project.lock)
    for handle, installed in project.lock.items():
        missing = {path: rec for path, rec in installed.files.items() if not project.exists(path)}
        files = download(installed.registry, handle, installed.version, missing, progress)
        plan.add([Step("create", path, project.read(path), files[path]) for path in files])
    return keeping_ignored(project, plan)


def plan_remove(project: Project, handles: list[str]) -> Plan:
    for handle in handles:
        if handle not in project.lock:
            raise not_installed(handle, project.lock)
    plan = Plan({handle: old for handle, old in project.lock.items() if handle not in handles})
    for handle in handles:
        plan.add(_clearing(project, plan, handle))
    return keeping_ignored(project, plan)


def rivals(lock: Lock, handle: str, files: Records) -> dict[str, str]:
    """Each other workflow that cannot lie beside these files, with a path that both want."""
    found = {}
    for other, installed in lock.items():
        theirs = installed.files
        contested = [p for p in files if p in theirs and files[p].text_hash != theirs[p].text_hash]
        contested += [path for path, _ in collisions({**theirs, **files})]
        if other != handle and contested:
            found[other] = contested[0]
    return found


def _placing(project: Project, handle: str, path: str, installed: Installed, new: File) -> Step:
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


def _clearing(project: Project, plan: Plan, handle: str) -> list[Step]:
    """For the files of this workflow that none will want any more."""
    files = project.lock[handle].files
    unwanted = (path for path in files if project.exists(path) and not plan.is_claimed(path))
    return [dropping(project, path, files[path]) for path in unwanted]


def dropping(project: Project, path: str, record: Record) -> Step:
    if project.state(path, record) != "unedited":
        return Step("keep", path, None, None, "you edited it, so it stays")
    return Step("delete", path, project.read(path), None)
