"""Which files git ignores. Git itself is asked, so global and parent rules count too."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from marketplace.core.base.files import File


def is_gitignore(path: str) -> bool:
    return path.endswith("/.gitignore")


def rule_for(path: str) -> str:
    """The rule that matches this path alone. No rule can hold a line break."""
    return re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[ ]", r"\\\g<0>", path))


def ignored_paths(root: Path, paths: Collection[str]) -> set[str]:
    if not paths or not shutil.which("git"):
        return set()
    ignored = _check_ignore(root, ["", *paths])
    # A repository that ignores the whole folder (a virtualenv, say) is disregarded.
    if ignored is None or ("" in ignored and not (root / ".git").exists()):
        ignored = _check_ignore_outside_repository(root, paths)
    return (ignored or set()) - {""}


def tracked_paths(root: Path, path: str) -> list[str]:
    """The files at or under a path that git tracks, which no rule can hide."""
    if not shutil.which("git"):
        return []
    return _fields(run_git(root, "ls-files", "-z", "--", path).stdout)


def match_rules(gitignores: Mapping[str, File | None], paths: Collection[str]) -> dict[str, bool]:
    """What these .gitignore files alone would say: True ignores a path, False makes an exception.

    A path that no rule matches is left out. A folder's path ends in "/".
    """
    files = {path: file for path, file in gitignores.items() if file}
    if not files or not paths or not shutil.which("git"):
        return {}
    with tempfile.TemporaryDirectory() as scratch, _empty_repository() as options:
        root = Path(scratch)
        for path in (*files, *paths):
            (root / path.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
        for path, file in files.items():
            (root / path).write_bytes(file.content)
        no_rules = root / ".git" / "absent"  # git for Windows cannot read the null device
        options += ["-c", f"core.excludesFile={no_rules}", "-c", "core.ignoreCase=false"]
        asked = {path.removesuffix("/"): path for path in paths}
        result = run_git(root, *options, "check-ignore", "-vz", "--stdin", stdin=_names(asked))
    fields = _fields(result.stdout)  # for each match: file, line, rule, path
    matches = zip(fields[2::4], fields[3::4], strict=True)
    return {asked[name.removeprefix("./")]: not rule.startswith("!") for rule, name in matches}


def _check_ignore_outside_repository(root: Path, paths: Collection[str]) -> set[str] | None:
    """A folder's own .gitignore files hold before `git init` too."""
    with _empty_repository() as options:
        return _check_ignore(root, paths, *options)


@contextmanager
def _empty_repository() -> Iterator[list[str]]:
    """Options that make git take any folder for a work tree."""
    with tempfile.TemporaryDirectory() as scratch:
        run_git(Path(scratch), "init", "--quiet", "--bare", "--template=")
        yield [f"--git-dir={scratch}", "--work-tree=."]


def _check_ignore(root: Path, paths: Collection[str], *options: str) -> set[str] | None:
    result = run_git(root, *options, "check-ignore", "-z", "--stdin", stdin=_names(paths))
    if result.returncode > 1:
        return None
    return {name.removeprefix("./") for name in _fields(result.stdout)}


def _names(paths: Collection[str]) -> bytes:
    # "./" keeps a name that starts with ":" from being read as a pathspec's magic.
    return b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def run_git(root: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    # A repository's settings can name a file monitor, which git would execute.
    command = ["git", "-C", str(root), "-c", "core.fsmonitor=", *arguments]
    # Inside a git hook, these would point git at another repository.
    foreign = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in foreign}
    return subprocess.run(command, input=stdin, capture_output=True, env=environment, check=False)
