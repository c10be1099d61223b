"""`sandmarket check`: whether this project's workflows and decks may be merged, for CI."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import typer

from marketplace.cli import specs
from marketplace.cli.annotations import annotate
from marketplace.cli.output import JsonOption, plural, print_findings, print_json, say
from marketplace.cli.terminal import note, progress
from marketplace.core.base.findings import Failure, Finding, InvalidPackage, has_errors, report
from marketplace.core.base.gitignore import tracked_paths
from marketplace.core.decks.manifest import MANIFEST_NAMES
from marketplace.core.workflows.layout import FOLDER
from marketplace.install import policy, verdicts
from marketplace.install.workflows import lockfile
from marketplace.install.workflows.check import check_workflows
from marketplace.install.workflows.project import open_root

app = typer.Typer(add_completion=False)

_DECK_LOCK = "camcorder.lock"
_OF_DECKS = {_DECK_LOCK, *MANIFEST_NAMES}
_OF_PROJECTS = {FOLDER, lockfile.NAME, policy.NAME, *_OF_DECKS}
_IN_PROJECT = re.compile(r"(.+?)/(?:\.sandcastle/.+|sandmarket\.lock|camcorder\.lock)", re.S)
_NOT_OWN = {FOLDER, "node_modules", "vendor"}


@app.command()
def check(as_json: JsonOption = False, registry: specs.LockedRegistryOption = None) -> None:
    """Fail on conflicts, missing files, yanks, blocks, or a breach of sandmarket.toml."""
    here = Path.cwd()
    nearest = [folder for folder in policy.enclosing(here) if _holds(folder, _OF_PROJECTS)][:1]
    root = nearest[0] if nearest else here
    if root != here:
        note(f"Using the project in {root}")
    projects = [*nearest, *_projects_below(root)]
    with progress("Checking"):
        found = [_seen_from(root, project, it) for project in projects for it in _check(project)]
    found.sort(key=lambda it: (it.severity, it.file or "", it.line or 0))
    findings = verdicts.once_a_registry(found) if projects else [verdicts.NO_PROJECT]
    if as_json:
        print_json(report(findings))
    else:
        print_findings(findings, root)
        say(_verdict(root, findings), colour="red" if has_errors(findings) else "green", bold=True)
    annotate(findings, root, err=as_json)
    raise typer.Exit(1 if has_errors(findings) else 0)


def _projects_below(root: Path) -> list[Path]:
    """Those that git tracks, so that a check at the top of a repository misses none."""
    tracked = (_IN_PROJECT.fullmatch(path) for path in tracked_paths(root, "."))
    folders = {Path(match[1]) for match in tracked if match}
    own = (folder for folder in folders if _NOT_OWN.isdisjoint(folder.parts))
    return sorted(root / folder for folder in own if (root / folder).is_dir())


def _seen_from(root: Path, project: Path, finding: Finding) -> Finding:
    file = finding.file and Path(os.path.relpath(project / finding.file, root)).as_posix()
    return replace(finding, file=file)


def _check(root: Path) -> list[Finding]:
    try:
        rules = policy.read_policy(root)
    except InvalidPackage as mistakes:
        return mistakes.findings  # with no policy to go by, no registry may be asked
    findings = _or_why_not(partial(_workflows, root), root, lockfile.NAME)
    if _holds(root, _OF_DECKS) or (rules.approved_only and _holds(root, {"vendor"})):
        findings += _or_why_not(partial(_decks, root, rules), root, _DECK_LOCK)
    return findings


def _workflows(root: Path) -> list[Finding]:
    with open_root(root, note) as project:
        return check_workflows(project)


def _decks(root: Path, rules: policy.Policy) -> list[Finding]:
    # Imported here so that a project with no decks does not load their installer.
    from marketplace.install.decks.check import check_decks
    from marketplace.install.decks.project import open_project

    with open_project(root, note) as project:
        return check_decks(project, rules)


def _or_why_not(find: Callable[[], list[Finding]], root: Path, lock: str) -> list[Finding]:
    """What stops the check is a finding too, so that `--json` always has its shape."""
    try:
        return find()
    except InvalidPackage as refusal:
        return refusal.findings
    except (Failure, OSError) as problem:
        return [verdicts.stopped(problem, root / lock)]


def _holds(folder: Path, names: set[str]) -> bool:
    return any(path.name.lower() in names for path in folder.iterdir())


def _verdict(root: Path, findings: list[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    counts = f"{plural(errors, 'error')}, {plural(len(findings) - errors, 'warning')}"
    if errors:
        return f"Failed: {counts}."
    found = " and ".join(map(os.path.relpath, policy.read_policy(root).files))
    against = f"against {found}" if found else f"with no {policy.NAME} here"
    return f"Passed {against}: {counts}."
