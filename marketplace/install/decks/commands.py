"""The command of a deck or an app: a symbolic link to its script, or else a launcher script."""

import platform
import posixpath
import re
import shlex
import stat
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path, PureWindowsPath

from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.paths import parents
from marketplace.core.base.text import quoted
from marketplace.core.base.tree import FileOrLink, Link, Tree
from marketplace.core.decks import engines

_MARKER = "# installed by jvc; do not edit"  # jvc's own, so that each tool knows the other's
_LAUNCHER_BYTES = 4096


def require_command_name(command: str) -> None:
    """Asking the interpreter its version must never run a package's script in its place."""
    if Path(command).stem.lower() in engines.KNOWN and not command.endswith(".j"):
        raise Failure(f"Its command is named {quoted(command)}, which would hide the interpreter.")


def can_link(folder: Path) -> bool:
    """Whether a link in this folder can serve as a command. Windows ignores a script's `#!`."""
    if platform.system() == "Windows":
        return False
    with tempfile.TemporaryDirectory(prefix=".sandmarket-", dir=folder) as scratch:
        try:
            Path(scratch, "link").symlink_to("target")
        except (OSError, NotImplementedError):
            return False
    return True


def launchers(command: str, target: str, script: File) -> dict[str, FileOrLink]:
    """What takes the place of a link from `command` to `target`, by path."""
    windows_path = PureWindowsPath(target)
    here = "" if windows_path.root else '"$(dirname "$0")"/'
    files = {command: f'#!/bin/sh\n{_MARKER}\nexec {here}{shlex.quote(target)} "$@"\n'}
    if platform.system() == "Windows":
        path = ("" if windows_path.root else "%~dp0") + str(windows_path).replace("%", "%%")
        files[f"{command}.cmd"] = f'@rem {_MARKER}\r\n@{_interpreter(script)} "{path}" %*\r\n'
    return {path: File(text.encode(), executable=True) for path, text in files.items()}


def _interpreter(script: File) -> str:
    """The program and arguments on a script's `#!` line, with the program left to the PATH."""
    shebang = re.match(r"#! *(?:\S*/)?(?:env +(?:-S +)?)?([\w .=-]+)\r?\n", script.text[:256])
    return shebang[1] if shebang else f"{engines.FULL} run"


def launches(path: Path, folders: Collection[str]) -> bool:
    """Whether this file is a launcher for a script in one of these folders."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size >= _LAUNCHER_BYTES:
        return False
    text = File(path.read_bytes()).text
    unquoted = text.replace("'\"'\"'", "'").replace("%%", "%").replace("\\", "/")
    return _MARKER in text and any(f"{folder}/" in unquoted for folder in folders)


def is_command(entry: FileOrLink) -> bool:
    """A link into vendor/, or a launcher. `bin-dir` may put these at any safe path."""
    if isinstance(entry, Link):
        return "vendor/" in entry.target
    return _MARKER.encode() in entry.content


def replaceable_commands(
    tree: Tree, bin_dir: str, folders: Collection[str], wanted: Collection[str]
) -> Iterator[str]:
    """The commands that an earlier install made for the decks in these folders.

    A link that is not `wanted`, to a file that still is, is the user's own.
    """
    if not folders or not stat.S_ISDIR(tree.mode(bin_dir)):
        return
    for item in (tree.root / bin_dir).iterdir():
        path = f"{bin_dir}/{item.name}"
        if item.is_symlink():
            target = posixpath.normpath(posixpath.join(bin_dir, item.readlink().as_posix()))
            is_named_for_it = posixpath.basename(target) == item.name
            is_in_deck = any(parent in folders for parent in parents(target))
            if is_named_for_it and is_in_deck and (path in wanted or target not in wanted):
                yield path
        elif launches(item, folders):
            yield path
