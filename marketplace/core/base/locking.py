"""One command at a time in a folder, with no lock file left in it."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

Notify = Callable[[str], object]


@contextmanager
def locked(root: Path, notify: Notify) -> Iterator[None]:
    """The system drops the lock when its process dies, so none is ever stale."""
    if sys.platform == "win32":
        import tempfile

        from filelock import FileLock

        with FileLock(Path(tempfile.gettempdir(), f"sandmarket-{root.stat().st_ino}.lock")):
            yield
    else:
        import fcntl

        folder = os.open(root, os.O_RDONLY)
        try:
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                notify("Waiting for another sandmarket command in this folder to finish.")
                fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)
