"""The findings that `check` words alike for workflows and decks."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from marketplace.core.base.conflicts import conflict_line
from marketplace.core.base.diff import plain, split_lines
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure, Finding, error, warning
from marketplace.core.base.status import Status
from marketplace.install.policy import NAME as POLICY

NO_PROJECT = error(
    "no-project", "There is no workflow, deck or policy here. Run this in the project's folder."
)


def of_status(status: Status) -> Iterator[Finding]:
    for notice in status.version_notices:
        code = "blocked-version" if status.blocked else "yanked-version"
        yield error(code, f"{notice} Update it, or remove it.")
    for notice in status.package_notices:
        yield warning("deprecated-package", str(notice))


def unreachable(registry: str, problem: Failure) -> Finding:
    message = f"{registry} could not be asked, so a yank or a block could be missed. {problem}"
    return error("registry-unreachable", message)


def unknown_version(subject: str, registry: str) -> Finding:
    return error("unknown-version", f"{registry} has no {subject}. Update it, or remove it.")


def mismatch(subject: str, registry: str, lockfile: str) -> Finding:
    message = (
        f"{lockfile} does not describe {subject} as {registry} does. "
        "Restore the lockfile from git, or remove the package and add it again."
    )
    return error("lockfile-mismatch", message)


def missing(path: str, subject: str, command: str) -> Finding:
    return error("missing-file", f"{subject} lacks {path}. Run `sandmarket {command}`.", path)


def conflict(path: str, line: int) -> Finding:
    message = "Conflict markers are left here. Keep the lines you want, and delete the markers."
    return error("merge-conflict", message, path, line)


def edited(path: str, subject: str, local: File, approved: File) -> list[Finding]:
    """Nothing for a file that git or an editor has only re-saved."""
    ours, theirs = (split_lines(plain(file).content) for file in (local, approved))
    pairs = enumerate(zip_longest(ours, theirs), start=1)
    line = next((number for number, (one, other) in pairs if one != other), None)
    message = (
        f"This file is not as it was approved in {subject}, and {POLICY} has approved-only. "
        "Undo the edit, or publish it as a version for a reviewer to approve."
    )
    return [error("unapproved-edit", message, path, min(line, len(ours) or 1))] if line else []


def added(path: str) -> Finding:
    message = (
        f"This file is part of no approved package, and {POLICY} has approved-only. "
        "Remove it, or publish it for a reviewer to approve."
    )
    return error("unapproved-file", message, path, 1)


def stopped(problem: Failure | OSError, lockfile: Path) -> Finding:
    """What kept a project from being read. A lockfile's own errors start with its name."""
    if not str(problem).startswith(lockfile.name):
        return error("unreadable", str(problem))
    line = conflict_line(File(lockfile.read_bytes())) if lockfile.is_file() else None
    code = "merge-conflict" if line else "invalid-lockfile"
    return error(code, str(problem), lockfile.name, line or 1)


def in_lockfile(findings: Iterable[Finding], name: str, file: File, key: str) -> list[Finding]:
    """Places findings about a package at its entry."""
    lines = enumerate(file.text.split("\n"), start=1)
    opening = f"{json.dumps(key)}:{{"
    line = next((number for number, text in lines if opening in text.replace(" ", "").lower()), 1)
    return [replace(finding, file=name, line=line) for finding in findings]


def once_a_registry(findings: Iterable[Finding]) -> list[Finding]:
    """Without repeats: a registry that is down fails alike for each of its packages."""
    kept: dict[object, Finding] = {}
    for finding in findings:
        is_shared = finding.code == "registry-unreachable"
        kept.setdefault(finding.message if is_shared else finding, finding)
    return list(kept.values())
