"""Paths on the host: which lie outside the repository, and which hold logins."""

import posixpath
import re

from marketplace.core.workflows.analysis.machine import Machine
from marketplace.core.workflows.analysis.syntax import Site
from marketplace.core.workflows.analysis.values import (
    HOLE,
    HOME,
    ROOT,
    Value,
    present,
    shown,
    strings,
)

UNKNOWN_PATH = "a path chosen at run time"
LOGIN = re.compile(
    r"auth(?!or)|credential|account\.json|token|secret|keychain|\.env\b|(^|/)\.(claude|codex|pi|cursor"
    r"|copilot|gemini|ssh|aws|azure|gnupg|kube|docker|netrc|npmrc)\b(?!/(skills|agents|commands))"
    r"|\.config(/(gh|gcloud|opencode|github-copilot|cursor)|/?$)|share/opencode|^~/?$",
    re.I,
)
_ABSOLUTE = re.compile(rf"[/~]|[A-Za-z]:/|{HOME}")
# Found in a home folder, and not in a repository.
_PERSONAL = re.compile(
    r"/\.(ssh|aws|azure|gnupg|kube|docker|netrc|git-credentials|config|local|codex|claude\.json"
    r"|claude/\.credentials)(/|\.|$)"
)
_STREAMS = ("/dev/stdin", "/dev/null", "/dev/tty", "/dev/fd/0", "/dev/urandom", "/dev/random")


def is_outside(path: str) -> bool:
    """Whether what is known of a path puts it outside the repository."""
    path = path.removeprefix("file://").replace("\\", "/")
    if _ABSOLUTE.match(path):
        return True
    if _starts_unknown(path):
        return bool(_PERSONAL.search(path))
    return posixpath.normpath(path.replace(ROOT, ".").replace(HOLE, "_")).split("/")[0] == ".."


def may_be_outside(path: str) -> bool:
    return is_outside(path) or _starts_unknown(path)


def _starts_unknown(path: str) -> bool:
    return path.startswith(HOLE) and not f"{path}/".startswith(f"{ROOT}/")


def described(path: str) -> str:
    return UNKNOWN_PATH if HOLE in path and not shown(path).strip("…/") else shown(path)


def report_read(m: Machine, value: Value, at: Site) -> None:
    for path in filter(is_outside, strings(present(value))):
        name = shown(path.removeprefix("file://"))
        if name not in _STREAMS:
            note = " (login files)" if LOGIN.search(name) else ""
            m.facts.add_access("filesystem", f"reads {name}{note}", at.place)
