"""Findings as GitHub Actions' workflow commands, which mark the lines of a pull request."""

import os
from collections.abc import Sequence
from pathlib import Path

import typer

from marketplace.core.base.findings import Finding
from marketplace.core.base.text import escape_controls
from marketplace.install.policy import enclosing

_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}


def annotate(findings: Sequence[Finding], root: Path, *, err: bool) -> None:
    """Only in a job on GitHub, whose runner reads both streams."""
    if os.environ.get("GITHUB_ACTIONS", "").lower() != "true":
        return
    top = _repository(root)
    for finding in findings:
        path = finding.file and Path(os.path.relpath(root / finding.file, top)).as_posix()
        given = {"file": path, "line": finding.line, "title": finding.code}
        properties = (f"{k}={_escaped(str(v), _IN_PROPERTY)}" for k, v in given.items() if v)
        message = _escaped(finding.message, _IN_MESSAGE)
        typer.echo(f"::{finding.severity} {','.join(properties)}::{message}", err=err)


def _repository(root: Path) -> Path:
    """A checkout has no .git where the runner has no git, and is then the workspace."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
    fallback = workspace if root.is_relative_to(workspace) else root
    return next((folder for folder in enclosing(root) if (folder / ".git").exists()), fallback)


def _escaped(text: str, replacements: dict[str, str]) -> str:
    return escape_controls(text.translate(str.maketrans(replacements)))
