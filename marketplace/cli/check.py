"""`sandmarket check`: whether this project's workflows and decks may be merged, for CI."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer

from marketplace.cli import specs
from marketplace.cli.annotations import annotate
from marketplace.cli.output import JsonOption, plural, print_findings, print_json, say
from marketplace.cli.terminal import note, progress
from marketplace.core.base.findings import Failure, Finding, InvalidPackage, has_errors, report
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


@app.command()
def check(as_json: JsonOption = False, registry: specs.LockedRegistryOption = None) -> None:
    """Fail on conflicts, missing files, yanks, blocks, or a breach of sandmarket.toml."""
    root = next((it for it in policy.enclosing(Path.cwd()) if _holds(it, _OF_PROJECTS)), None)
    if root is None:
        root, findings = Path.cwd(), [verdicts.NO_PROJECT]
    else:
        if root != Path.cwd():
            note(f"Using the project in {root}")
        with progress("Checking"):
            findings = _check(root)
    if as_json:
        print_json(report(findings))
    else:
        print_findings(findings, root)
        say(_verdict(root, findings), colour="red" if has_errors(findings) else "green", bold=True)
    annotate(findings, root, err=as_json)
    raise typer.Exit(1 if has_errors(findings) else 0)


def _check(root: Path) -> list[Finding]:
    try:
        rules = policy.read_policy(root)
    except InvalidPackage as mistakes:
        return mistakes.findings  # with no policy to go by, no registry may be asked
    findings = _or_why_not(partial(_workflows, root), root, lockfile.NAME)
    if _holds(root, _OF_DECKS) or (rules.approved_only and _holds(root, {"vendor"})):
        findings += _or_why_not(partial(_decks, root, rules), root, _DECK_LOCK)
    in_order = sorted(findings, key=lambda it: (it.severity, it.file or "", it.line or 0))
    return verdicts.once_a_registry(in_order)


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
    found = policy.find_policy(root)
    against = f"against {os.path.relpath(found)}" if found else f"with no {policy.NAME}"
    return f"Passed {against}: {counts}."
