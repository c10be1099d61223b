"""The preview's own storage and environment, apart from any site that the shell is set up for."""

import os
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "sandmarket-preview-"
_LOCK, _CLAIMED = "preview.lock", "claimed"
# What the system, Python, the terminal and git need. So no setting of the site gets through.
_KEPT_VARIABLES = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|(DY)?LD_\w+|DEVELOPER_DIR|PYTHON\w+"
    r"|TERM|NO_COLOR|GIT_CONFIG\w*|GIT_CEILING_DIRECTORIES"
    r"|SYSTEMROOT|WINDIR|COMSPEC|PATHEXT|TE?MP|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA"
)


@contextmanager
def scratch_site() -> Iterator[None]:
    """Enter it before Django reads its settings. It takes over the process's environment."""
    _exit_on_signals()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with FileLock(folder / _LOCK):
            _remove_abandoned(beside=folder)
            (folder / _CLAIMED).touch()  # only now, or another preview could take it for abandoned
            for variable in [v for v in os.environ if not _KEPT_VARIABLES.fullmatch(v)]:
                del os.environ[variable]
            os.environ["SANDMARKET_DATA"] = name
            os.environ["DJANGO_SETTINGS_MODULE"] = "marketplace.site.ops.preview.settings"
            yield


def _exit_on_signals() -> None:
    """Make signals exit through the clean-up. One that `nohup` ignores stays ignored."""

    def leave(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        sys.exit(128 + number)

    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, leave)


def _remove_abandoned(beside: Path) -> None:
    """Delete the folders of this user's previews that were killed, and so hold no lock."""
    for folder in beside.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # which includes finding the lock held
            if folder.lstat().st_uid == beside.stat().st_uid and (folder / _CLAIMED).exists():
                with FileLock(folder / _LOCK, blocking=False):
                    pass
                shutil.rmtree(folder)
