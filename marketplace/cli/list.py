"""`sandmarket list`: this project's workflows, and how each stands."""

from pathlib import Path
from typing import Annotated, Any

import typer

from marketplace.cli.installing import naming
from marketplace.cli.output import JsonOption, print_json
from marketplace.cli.terminal import Cell, columns, line, note, paragraph, progress
from marketplace.core.base.failure import Failure
from marketplace.install.workflows.notices import installed_status
from marketplace.install.workflows.project import Project, opened
from marketplace.install.workflows.upgrades import Standing, standing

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
    registry: naming.LockedRegistryOption = None,
) -> None:
    """Show which workflows are edited, outdated, deprecated, yanked or blocked."""
    with opened(Path.cwd(), note) as project:
        naming.mention(registry, project.lock)
        standings = {handle: _standing(project, handle, offline) for handle in sorted(project.lock)}
        reports = [_report(project, handle, found) for handle, found in standings.items()]
    if as_json:
        print_json({"workflows": reports})
    elif not reports:
        line("No workflow is installed here. Find one with `sandmarket search`.")
        line(("For decks, use `sandmarket deck list`.", "dim"))
    else:
        for report, found in zip(reports, standings.values(), strict=True):
            _show(report, found)


def _standing(project: Project, handle: str, offline: bool) -> Standing:
    if not offline:
        try:
            with progress(f"Checking {handle}"):
                return standing(handle, project.lock[handle])
        except Failure as problem:
            note(str(problem))
    return Standing("unknown")


def _report(project: Project, handle: str, found: Standing) -> dict[str, Any]:
    installed = project.lock[handle]
    states = {path: project.state(path, record) for path, record in installed.files.items()}
    return {
        "handle": handle,
        "version": installed.version,
        "range": installed.range,
        "registry": installed.registry,
        "status": found.status,
        "outdated": bool({found.wanted, found.latest} - {installed.version, None}),
        "wanted": found.wanted,
        "latest": found.latest,
        **found.notices.to_json(),
        **{state: [path for path in states if states[path] == state] for state in _FILE_STATES},
    }


def _show(report: dict[str, Any], found: Standing) -> None:
    handle, version, wanted, latest = (report[k] for k in ("handle", "version", "wanted", "latest"))
    status = installed_status(handle, version, found)
    remarks: list[Cell] = [(state, "red") for state in status.states]
    if found.status in _STATUSES:
        remarks.append(_STATUSES[found.status])
    if wanted not in (version, None):
        remarks.append((f"outdated: update gets {wanted}", "yellow"))
    if latest not in (version, wanted, None):
        remarks.append((f"outdated: {latest} is outside {report['range']}", "yellow"))
    title = (f"{handle} {version}", "bold")
    source = (f"follows {report['range'] or 'latest'} on {report['registry']}", "dim")
    columns([[title, *(remarks or [("up to date", "green")]), source]], indent=0)
    for warning in status.warnings:
        paragraph(warning, "yellow", indent=2)
    columns([((s, colour), path) for s, colour in _FILE_STATES.items() for path in report[s]])
