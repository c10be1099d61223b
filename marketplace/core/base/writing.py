"""Writing, linking and deleting files under a root: all of them, or none.

    with writing(root, ".work", owns=lambda path: path.startswith("vendor/")) as writer:
        writer.apply({"vendor/a": File(b"text"), "vendor/b": Link("a"), "vendor/gone": None})

New entries are staged in a workspace, and a journal lists them. Renames then move the old entries
out and the new ones in. Deleting the journal commits: whoever finds one undoes its renames.
"""

import json
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from marketplace.core.base import wire
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.gitignore import is_gitignore
from marketplace.core.base.paths import path_problem
from marketplace.core.base.text import quoted
from marketplace.core.base.tree import FileOrLink, Link, Notify, Tree, fingerprint, locked

Changes = Mapping[str, FileOrLink | None]  # None deletes
_Journal = dict[str, str | None]  # each path, and the fingerprint of its new entry


@contextmanager
def writing(
    root: Path,
    workspace: str,
    owns: Callable[[str], bool],
    notify: Notify = lambda message: None,
    is_command: Callable[[FileOrLink], bool] | None = None,
) -> Iterator["TreeWriter"]:
    """Lock the root against other processes, and undo any change that was cut short.

    `workspace` is a folder under the root that is ours alone, and exists only during a change.
    `owns` says which paths may change, in recovery too: a cloned project may hold a forged journal.
    At any other path, only an entry that `is_command` accepts may come or go.
    """
    with locked(root, notify):
        writer = TreeWriter(root, workspace, owns, notify, is_command)
        if writer.recover():
            notify("Undid a change that an earlier command left unfinished.")
        yield writer


class TreeWriter(Tree):
    def __init__(
        self,
        root: Path,
        workspace: str,
        owns: Callable[[str], bool],
        notify: Notify,
        is_command: Callable[[FileOrLink], bool] | None,
    ) -> None:
        super().__init__(root)
        self._workspace, self._owns, self._notify = workspace, owns, notify
        self._is_command = is_command
        self._journal = f"{workspace}/journal.json"
        self._seen: dict[str, str | None] = {}

    def read(self, path: str) -> FileOrLink | None:
        """As `entry`, and `apply` will refuse to replace it if it has changed since."""
        entry = self.entry(path)
        self._seen[path] = fingerprint(entry)
        return entry

    def apply(self, changes: Changes, durable: Collection[str] = ()) -> None:
        """`durable` names the files to flush to disk, because no download could restore them."""
        if not changes:
            return
        journal = {path: fingerprint(changes[path]) for path in sorted(changes)}
        for path in journal:
            if problem := self._problem(path, changes[path], path):
                raise Failure(f"{quoted(path)} {problem}.")
        try:
            self._stage(changes, journal, durable)
            self._swap(journal)
            (self.root / self._journal).unlink()
        finally:
            self._seen.clear()
            self.recover()

    def recover(self) -> bool:
        """Undo the change in the journal, if there is one, and clear the workspace."""
        found = self.entry(self._journal)
        if found:
            self._undo(self._parse(found))
            (self.root / self._journal).unlink()
        if stat.S_ISDIR(self.mode(self._workspace)):
            shutil.rmtree(self.root / self._workspace, onerror=_remove_read_only)
            self.prune([self._workspace])
        return found is not None

    def _problem(self, path: str, new: FileOrLink | None, old_at: str) -> str | None:
        if problem := path_problem(path):
            return problem
        allowed = self._owns(path)
        if not allowed and self._is_command:
            allowed = all(map(self._is_command, filter(None, [new, self.entry(old_at)])))
        is_workspace = f"{path}/".startswith(f"{self._workspace}/")
        return None if allowed and not is_workspace else "is not a path that may be written"

    def _slots(self, journal: _Journal) -> Iterator[tuple[str, str, str]]:
        """Each path, with where its old and its new entry wait."""
        for number, path in enumerate(journal):
            yield path, f"{self._workspace}/{number}.old", f"{self._workspace}/{number}.new"

    def _stage(self, changes: Changes, journal: _Journal, durable: Collection[str]) -> None:
        (self.root / self._workspace).mkdir(parents=True)
        create(self.root / self._workspace / ".gitignore", File(b"*\n"))
        for path, _, new in self._slots(journal):
            if entry := changes[path]:
                create(self.root / new, entry, flush=path in durable)
        draft = f"{self._journal}.draft"
        create(self.root / draft, File(json.dumps(journal).encode()), flush=True)
        self.move(draft, self._journal)

    def _swap(self, journal: _Journal) -> None:
        for path, old, new in self._slots(journal):
            if path in self._seen and self._seen[path] != fingerprint(self.entry(path)):
                raise Failure(f"{quoted(path)} changed meanwhile. Run the command again.")
            mode = self.mode(path)
            if mode and not stat.S_ISDIR(mode) and not self._link_aside(path, old, journal):
                (self.root / path).rename(self.root / old)
            if stat.S_ISREG(mode) and stat.S_ISREG(new_mode := self.mode(new)):
                runnable = (mode & 0o444) >> 2 if new_mode & stat.S_IXUSR else 0
                (self.root / new).chmod(mode & 0o666 | runnable)
        self.prune([path for path, written in journal.items() if not written])
        for path, old, new in self._slots(journal):
            if self._is_swapped_in_place(path, old, journal):
                (self.root / new).replace(self.root / path)
            elif journal[path]:
                self.move(new, path)

    def _link_aside(self, path: str, old: str, journal: _Journal) -> bool:
        """Back a .gitignore up by hard link: were it moved, a kill would expose secrets to git."""
        if journal[path] and is_gitignore(path) and stat.S_ISREG(self.mode(path)):
            with suppress(OSError):  # some file systems have no hard links
                (self.root / old).hardlink_to(self.root / path)
        return self.mode(old) != 0

    def _is_swapped_in_place(self, path: str, old: str, journal: _Journal) -> bool:
        """Whether this is a .gitignore that `_link_aside` kept, with its old or new content."""
        if not (journal[path] and is_gitignore(path) and (earlier := self.entry(old))):
            return False
        return fingerprint(self.entry(path)) in (fingerprint(earlier), journal[path])

    def _undo(self, journal: _Journal) -> None:
        """Safe to repeat, and to run after someone has edited the half-changed files."""
        for path, old, new in self._slots(journal):
            if journal[path] and not self.mode(new):
                is_placed = fingerprint(self.entry(path)) == journal[path]
                if is_placed and not self._is_swapped_in_place(path, old, journal):
                    self.move(path, new)
                else:
                    create(self.root / new, File(b""))  # marks this step as undone
        self.prune(list(journal))
        for path, old, _ in self._slots(journal):
            if self._is_swapped_in_place(path, old, journal):
                (self.root / old).replace(self.root / path)
            elif self.entry(old):
                self._restore(old, path)

    def _restore(self, old: str, path: str) -> None:
        try:
            self.move(old, path)
        except Failure:
            aside = f"{self._workspace}-{os.urandom(3).hex()}/{path}"
            self.move(old, aside)
            self._notify(f"{path} has changed since, so its earlier content is now in {aside}.")

    def _parse(self, found: FileOrLink) -> _Journal:
        journal = None
        if isinstance(found, File):
            with suppress(wire.SchemaError):
                journal = wire.decode(found.content, _Journal)
        if journal is None or not self._is_allowed(journal):
            raise Failure(
                f"{self._journal} is not a journal that sandmarket wrote, so it was not followed. "
                f"Delete {self._workspace} to go on."
            )
        return journal

    def _is_allowed(self, journal: _Journal) -> bool:
        """Whether undoing the journal would touch only what this writer may touch."""
        for path, old, _ in self._slots(journal):
            found = None
            with suppress(Failure):  # nothing was placed behind a link
                found = None if path_problem(path) else self.entry(path)
            if self._problem(path, found if fingerprint(found) == journal[path] else None, old):
                return False
        return True


def _remove_read_only(remove: Callable[..., object], path: str, error: tuple[Any, ...]) -> None:
    """Windows refuses to delete a read-only file."""
    if remove is not os.unlink or Path(path).is_symlink():
        raise error[1]
    Path(path).chmod(stat.S_IREAD | stat.S_IWRITE)
    remove(path)


def create(path: Path, entry: FileOrLink, flush: bool = False) -> None:
    """Make a new file or link. It is an error if something is there already."""
    if isinstance(entry, Link):
        path.symlink_to(entry.target)
        return
    mode = 0o777 if entry.executable else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(entry.content)
        if flush:
            file.flush()
            os.fsync(file.fileno())
