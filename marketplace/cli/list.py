"""`sandmarket list`: this project's workflows, with their edits and updates."""

from pathlib import Path
from typing import Annotated, Any

import typer

from marketplace.cli import plans, specs
from marketplace.cli.output import JsonOption, print_json
from marketplace.cli.terminal import Cell, columns, line, note, paragraph, progress
from marketplace.core.base.findings import Failure
from marketplace.core.base.status import Status
from marketplace.core.workflows.layout import FOLDER
from marketplace.install.workflows.project import Project, open_project
from marketplace.install.workflows.status import UpdateStatus, update_status

app = typer.Typer(add_completion=False)

_FILE_STATES = {"conflicted": "red", "edited": "yellow", "missing": "red"}
_STATUSES = {
    "gone": ("no longer in the registry", "red"),
    "unknown": ("not checked with the registry", "dim"),
}


@app.command("list")
def list_workflows(
    offline: Annotated[bool, typer.Option("--offline", help="Ask no registry.")] = False,
    as_json: JsonOption = False,
    registry: specs.LockedRegistryOption = None,
) -> None:
    """Show which workflows are edited, outdated, approved, deprecated, yanked or blocked."""
    with open_project(Path.cwd(), note) as project:
        specs.note_locked_registries(registry, project.lock)
        statuses = {handle: _check(project, handle, offline) for handle in sorted(project.lock)}
        reports = [_report(project, handle, found) for handle, found in statuses.items()]
    if as_json:
        print_json({"workflows": reports})
    elif not reports:
        line("No workflow is installed here. Find one with `sandmarket search`.")
        line(("For decks, use `sandmarket deck list`.", "dim"))
    else:
        for report, found in zip(reports, statuses.values(), strict=True):
            _show(report, found)


def _check(project: Project, handle: str, offline: bool) -> UpdateStatus:
    if not offline:
        policy = project.policy  # a mistake in it stops the command
        try:
            with progress(f"Checking {handle}"):
                return update_status(handle, project.lock[handle], policy)
        except Failure as problem:
            note(str(problem))
    return UpdateStatus("unknown", Status(handle, project.lock[handle].version))


def _report(project: Project, handle: str, found: UpdateStatus) -> dict[str, Any]:
    installed = project.lock[handle]
    states = {path: project.state(path, pin) for path, pin in installed.files.items()}
    return {
        "handle": handle,
        "version": installed.version,
        "range": installed.range,
        "registry": installed.registry,
        **plans.place_json(installed),
        "status": found.state,
        "outdated": found.is_outdated,
        "wanted": found.wanted,
        "latest": found.latest,
        **plans.status_json(found.status),
        **{state: [path for path in states if states[path] == state] for state in _FILE_STATES},
    }


def _show(report: dict[str, Any], found: UpdateStatus) -> None:
    status, wanted, latest = found.status, found.wanted, found.latest
    handle, version = status.handle, status.version
    remarks: list[Cell] = [(state, "red") for state in status.states]
    if found.state in _STATUSES:
        remarks.append(_STATUSES[found.state])
    if wanted not in (version, None):
        remarks.append((f"outdated: update gets {wanted}", "yellow"))
    if latest not in (version, wanted, None):
        remarks.append((f"outdated: {latest} is outside {report['range']}", "yellow"))
    title = (f"{handle} {version}", "bold")
    mark = [(label, "green") for label in status.labels if label not in status.states]
    where = f"in {report['folder']}/, " * (report["folder"] != FOLDER)
    followed = report["range"] or ("the default branch" if report["commit"] else "latest")
    source = (f"{where}follows {followed} on {report['registry']}", "dim")
    columns([[title, *(remarks or [("up to date", "green")]), *mark, source]], indent=0)
    for warning in status.warnings:
        paragraph(warning, "yellow", indent=2)
    columns([((s, colour), path) for s, colour in _FILE_STATES.items() for path in report[s]])
