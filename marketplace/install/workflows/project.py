"""A project's folder: its lockfile, its copies of the files, and the one way to change them."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Literal

from marketplace.core.base.conflicts import has_markers
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.gitignore import is_gitignore
from marketplace.core.base.tree import Link, Notify, Tree
from marketplace.core.base.writing import TreeWriter, writing
from marketplace.core.workflows.layout import FOLDER, OWN_FOLDER, is_installable
from marketplace.install.policy import NAME as POLICY
from marketplace.install.policy import Policy, read_policy
from marketplace.install.workflows import added_rules, lockfile
from marketplace.install.workflows.lockfile import Lock, Pin
from marketplace.install.workflows.plan import Plan, Step

BACKUPS = f"{OWN_FOLDER}/backups"
_PROJECT_MARKERS = (".git", "package.json")
State = Literal["unedited", "edited", "conflicted", "missing"]


def find_root(start: Path) -> Path:
    """The project with workflows that this folder lies in, or else the folder itself."""

    def has(folder: Path, *names: str) -> bool:
        return any((folder / name).exists() for name in names)

    markers = (FOLDER, lockfile.NAME, *_PROJECT_MARKERS)
    root = next((up for up in (start, *start.parents) if has(up, *markers)), start)
    # A stray lockfile, say in a home folder, does not make a project of all that lies below it.
    is_project = has(root, lockfile.NAME, POLICY, OWN_FOLDER) and has(root, *_PROJECT_MARKERS)
    return root if is_project or start.is_relative_to(root / FOLDER) else start


def current_lock(start: Path) -> Lock:
    """The lockfile, for searches and shell completion, which must neither wait nor fail."""
    try:
        found = Tree(find_root(start)).entry(lockfile.NAME)
        return lockfile.loads(found) if isinstance(found, File) else {}
    except (Failure, OSError):
        return {}


@contextmanager
def open_project(start: Path, notify: Notify) -> Iterator["Project"]:
    root = find_root(start)
    if root != start:
        notify(f"Using the project in {root}")
    with open_root(root, notify) as project:
        yield project


@contextmanager
def open_root(root: Path, notify: Notify) -> Iterator["Project"]:
    with writing(root, f"{OWN_FOLDER}/pending", _may_write, notify) as writer:
        yield Project(writer)


class Project:
    def __init__(self, writer: TreeWriter) -> None:
        self.root = writer.root
        self._writer = writer
        found = self.read(lockfile.NAME)
        self.lock = lockfile.loads(found) if found else {}

    @cached_property
    def policy(self) -> Policy:
        return read_policy(self.root)

    def read(self, path: str) -> File | None:
        """The file, less any rules that the installer added to it."""
        return self._split(path, self.read_whole(path))[0]

    def added_rules(self, path: str) -> list[str]:
        return self._split(path, self.read_whole(path))[1]

    def _split(self, path: str, file: File | None) -> tuple[File | None, list[str]]:
        if not file or not is_gitignore(path):
            return file, []
        # A workflow may be published with such rules, which are then its own.
        pins = (each.files[path] for each in self.lock.values() if path in each.files)
        return (file, []) if any(pin.matches(file) for pin in pins) else added_rules.split(file)

    def read_whole(self, path: str) -> File | None:
        entry = self._writer.read(path)
        if isinstance(entry, Link):
            raise Failure(f"{path} is a symbolic link, which is never followed. Move it away.")
        return entry

    def exists(self, path: str) -> bool:
        mode = self._writer.mode(path)
        return bool(self.read(path) if is_gitignore(path) and stat.S_ISREG(mode) else mode)

    def state(self, path: str, pin: Pin) -> State:
        found = self._writer.read(path)
        entry = self._split(path, found)[0] if isinstance(found, File) else None
        if not entry:
            return "edited" if self.exists(path) else "missing"
        if pin.matches(entry):
            return "unedited"
        return "conflicted" if has_markers(entry) else "edited"

    def removal(self, path: str, pin: Pin) -> Step:
        """The step for a file that no workflow wants any more. An edited one is never deleted."""
        if self.state(path, pin) != "unedited":
            return Step("keep", path, None, None, "you edited it, so it stays")
        return Step("delete", path, self.read(path), None)

    def is_changed_by(self, plan: Plan) -> bool:
        return plan.lock != self.lock or any(step.writes for step in plan.steps)

    def apply(self, plan: Plan) -> str | None:
        """Write all of the plan or none of it. Returns the folder of backups, if it needed one."""
        steps = [step for step in plan.steps if step.writes]
        changes: dict[str, File | None] = {s.moved_from: None for s in steps if s.moved_from}
        changes |= {step.path: step.after for step in steps}
        if plan.lock != self.lock:
            changes[lockfile.NAME] = lockfile.dumps(plan.lock) if plan.lock else None
        folder = next(f"{BACKUPS}/{n}" for n in count(1) if not self.exists(f"{BACKUPS}/{n}"))
        backups = {
            folder + step.path.removeprefix(FOLDER): step.before
            for step in steps
            if step.verb == "overwrite"
        }
        if backups:
            backups[f"{BACKUPS}/.gitignore"] = File(b"*\n")
        irreplaceable = {lockfile.NAME, *backups, *plan.paths("merge", "conflict")}
        self._writer.apply(changes | backups, durable=irreplaceable)
        self.lock = plan.lock
        return folder if backups else None


def _may_write(path: str) -> bool:
    return path == lockfile.NAME or is_installable(path)
