"""The variables that `.env.example` names."""

import re
from typing import NamedTuple

from marketplace.core.base.files import FileSet
from marketplace.core.workflows.layout import FOLDER

EXAMPLE = f"{FOLDER}/.env.example"
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
# Set by the system or the terminal, and never by an installer for a workflow's sake.
AMBIENT = frozenset(
    """APPDATA CI COLORTERM FORCE_COLOR HOME LANG LOCALAPPDATA LOGNAME NODE_ENV NO_COLOR PATH PWD
    SHELL TEMP TERM TMP TMPDIR TZ USER USERNAME USERPROFILE XDG_CACHE_HOME XDG_CONFIG_HOME
    XDG_DATA_HOME XDG_RUNTIME_DIR XDG_STATE_HOME""".split()  # noqa: SIM905
)

_ENTRY = re.compile(rf"(#[# \t]*+)?(?:export\s++)?({NAME.pattern})\s*+=(.*)")


class Entry(NamedTuple):
    line: int
    active: bool  # not commented out
    has_value: bool
    comment: str  # the lines just above it


def example_entries(files: FileSet) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    comment: list[str] = []
    lines = files[EXAMPLE].text.split("\n") if EXAMPLE in files else []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if match := _ENTRY.fullmatch(line):
            entry = Entry(number, not match[1], bool(match[3].strip("\"' ")), " ".join(comment))
            if entry.active or match[2] not in entries:
                entries[match[2]] = entry
            comment = []
        elif line.startswith("#"):
            comment.append(line.strip("#=-─ "))
        else:
            comment = []
    return entries
