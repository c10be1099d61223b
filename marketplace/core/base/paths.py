"""Paths that mean the same file, inside the package, on Linux, macOS and Windows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from marketplace.core.base import limits
from marketplace.core.base.findings import Finding, error
from marketplace.core.base.text import one_line, quoted

_NAME_BYTES = 255  # what common file systems allow in one segment
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.I)
_WINDOWS_FORBIDDEN = re.compile(r'[<>:"|?*]')
# HFS+ ignores these in a name, so that one inside ".git" still opens .git.
_INVISIBLE = re.compile(r"[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def path_problem(path: str) -> str | None:
    """Why a path is unsafe and how to mend it, worded to follow the path in a sentence."""
    if len(path) > limits.PATH_CHARACTERS:
        return f"is over the limit of {limits.PATH_CHARACTERS} characters for a path. Shorten it"
    if one_line(path) != path:
        return "holds a control character or bytes that are not UTF-8. Rename it"
    if "\\" in path:
        return 'holds a backslash. Separate folders with "/"'
    if re.match(r"/|[A-Za-z]:", path):
        return "is an absolute path. Make it relative"
    return next(filter(None, map(_segment_problem, path.split("/"))), None)


def collision_key(path: str) -> str:
    """Equal for paths that some file system takes for one."""
    decomposed = unicodedata.normalize("NFD", _INVISIBLE.sub("", path))
    return unicodedata.normalize("NFD", decomposed.upper().casefold())


def check_paths(paths: Iterable[str]) -> list[Finding]:
    """Every unsafe path, and every two that could not be written side by side."""
    problems = {path: path_problem(path) for path in sorted(paths)}
    unsafe = [
        error("unsafe-path", f"{quoted(path)} {problem}.", path)
        for path, problem in problems.items()
        if problem
    ]
    safe = [path for path, problem in problems.items() if not problem]
    return unsafe + [error("path-collision", message, path) for path, message in collisions(safe)]


def collisions(paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each path that clashes with an earlier one, with a message that names both."""
    seen: dict[str, tuple[str, bool]] = {}
    for path in paths:
        for name in (*parents(path), path):
            is_file = name == path
            other, other_is_file = seen.setdefault(collision_key(name), (name, is_file))
            if (other, other_is_file) != (name, is_file):
                how = _clash(name, other, file_and_folder=is_file != other_is_file)
                yield path, f"{quoted(name)} and {quoted(other)} {how}. Rename one of them."
                break


def parents(path: str) -> list[str]:
    """`a` and `a/b`, for `a/b/c`."""
    return [path[:index] for index, character in enumerate(path) if character == "/"]


def _clash(name: str, other: str, file_and_folder: bool) -> str:
    if file_and_folder:
        return "are a file and a folder of the same name"
    if name.casefold() == other.casefold():
        return "differ only in letter case, so they are one name on macOS and Windows"
    return "differ only in their Unicode form, so they are one name on macOS"


def _segment_problem(segment: str) -> str | None:
    if segment == "..":
        return 'holds "..", which leads out of a folder. Write the path without it'
    if segment in ("", "."):
        return 'has an empty or "." part. Write it with no "./", "//" or final "/"'
    if collision_key(segment) in (".git", "git~1"):
        return "reaches into git's own folder. Leave it out"
    if match := _WINDOWS_FORBIDDEN.search(segment):
        return f"holds {match[0]}, which Windows forbids in a name. Rename it"
    if segment.endswith((".", " ")):
        return "has a name that ends in a dot or space, which Windows drops. Rename it"
    if _WINDOWS_DEVICE.fullmatch(segment):
        return f"uses {quoted(segment)}, a name that Windows reserves for a device. Rename it"
    if len(segment.encode()) > _NAME_BYTES:
        return f"has a name over {_NAME_BYTES} bytes, more than file systems allow. Shorten it"
    return None
