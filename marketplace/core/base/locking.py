"""One command at a time in a folder, with no lock file left in it."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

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
