"""Reading, moving and locking the files under a folder, never following a symbolic link."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.paths import parents
from marketplace.core.base.text import quoted

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT, which `stat` has only on Windows


@dataclass(frozen=True)
class Link:
    """A symbolic link."""

    target: str


FileOrLink = File | Link


def fingerprint(entry: FileOrLink | None) -> str | None:
    if isinstance(entry, Link):
        return f"link:{entry.target}"
    return entry.sha256 if entry else None


def mode_of(status: os.stat_result) -> int:
    """The `st_mode`, in which a Windows junction counts as a link, since it leads elsewhere."""
    is_junction = getattr(status, "st_reparse_tag", 0) == _JUNCTION
    return stat.S_IFLNK if is_junction else status.st_mode


class Tree:
    """Paths are POSIX and relative to the root. One that leads through a link is a `Failure`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def mode(self, path: str) -> int:
        """The `st_mode` of what is there, or 0 for nothing."""
        for parent in parents(path):
            mode = self._own_mode(parent)
            if stat.S_ISLNK(mode):
                raise Failure(
                    f"{quoted(parent)} is a symbolic link, which is never followed. "
                    "Put a real folder in its place."
                )
            if not stat.S_ISDIR(mode):
                return 0
        return self._own_mode(path)

    def entry(self, path: str) -> FileOrLink | None:
        """The file or link there. A folder counts as neither."""
        mode = self.mode(path)
        if stat.S_ISLNK(mode):
            return Link((self.root / path).readlink().as_posix())
        if stat.S_ISREG(mode):
            return File((self.root / path).read_bytes(), bool(mode & stat.S_IXUSR))
        if mode and not stat.S_ISDIR(mode):
            raise Failure(f"{quoted(path)} is not a regular file. Move it away.")
        return None

    def move(self, source: str, path: str) -> None:
        """Rename, making folders as needed and replacing nothing but an empty folder."""
        if stat.S_ISDIR(self.mode(path)):
            with suppress(OSError):
                (self.root / path).rmdir()
        if self._own_mode(path):
            raise Failure(f"Something is in the way at {quoted(path)}. Move it away.")
        try:
            (self.root / source).rename(self.root / path)
        except (FileNotFoundError, NotADirectoryError):
            self._make_parents(path)
            (self.root / source).rename(self.root / path)

    def prune(self, paths: list[str]) -> None:
        """Remove the folders that these paths have left empty."""
        for folder in sorted({parent for path in paths for parent in parents(path)}, reverse=True):
            with suppress(OSError, Failure):
                if stat.S_ISDIR(self.mode(folder)):
                    (self.root / folder).rmdir()

    def _make_parents(self, path: str) -> None:
        try:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise Failure(f"A file is where {quoted(path)} needs a folder. Move it away.") from None

    def _own_mode(self, path: str) -> int:
        try:
            # Joined as text: this runs several times for each of thousands of files.
            return mode_of(os.lstat(f"{self.root}/{path}"))
        except (FileNotFoundError, NotADirectoryError):
            return 0


Notify = Callable[[str], object]


@contextmanager
def locked(root: Path, notify: Notify) -> Iterator[None]:
    """One command at a time in a folder. The lock leaves no file, and ends with its process."""
    with _locker(root) as acquire:
        try:
            acquire(False)
        except (BlockingIOError, TimeoutError):
            notify("Waiting for another sandmarket command in this folder to finish.")
            acquire(True)
        yield


@contextmanager
def _locker(root: Path) -> Iterator[Callable[[bool], object]]:
    """A function that takes the lock, waiting for it if told to. Leaving releases the lock."""
    try:
        import fcntl
    except ImportError:  # Windows cannot lock a folder, so a temporary file stands in for it
        from filelock import FileLock

        lock = FileLock(Path(tempfile.gettempdir(), f"sandmarket-{root.stat().st_ino}.lock"))
        try:
            yield lambda wait: lock.acquire(blocking=wait)
        finally:
            lock.release()
    else:
        folder = os.open(root, os.O_RDONLY)
        try:
            yield lambda wait: fcntl.flock(folder, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        finally:
            os.close(folder)
