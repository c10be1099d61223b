"""`sandmarket doctor`: whether a workflow can run here, and how to mend what is lacking."""

import os
from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli import specs
from marketplace.cli.output import JsonOption, plural, print_json, say
from marketplace.cli.terminal import note
from marketplace.core.base.text import one_line
from marketplace.install.workflows.project import open_project
from marketplace.install.workflows.running import local
from marketplace.install.workflows.running.checks import check_all, check_allowed
from marketplace.install.workflows.running.local import Local
from marketplace.install.workflows.running.workflow import Check

app = typer.Typer(add_completion=False)

NameArgument = Annotated[
    str | None,
    typer.Argument(
        help="A handle, a slug, an --as name, or a script in .sandcastle/.",
        autocompletion=specs.complete_installed,
        show_default=False,
    ),
]


@app.command()
def doctor(name: NameArgument = None, as_json: JsonOption = False) -> None:
    """Check that a workflow can run here, without running it. By default, check them all."""
    root, found = find_workflows(name)
    reports = [
        (each.workflow.name, check_allowed(root, each, note) + check_all(root, each, os.environ))
        for each in found
    ]
    failures = sum(not check.ok for _, checks in reports for check in checks)
    if as_json:
        listed = [it.to_json() | {"workflow": name} for name, checks in reports for it in checks]
        print_json({"ok": not failures, "checks": listed})
    else:
        for title, checks in reports:
            say(one_line(title), bold=True)
            show_checks(checks)
            say()
        say(f"{plural(failures, 'check')} failed." if failures else "Ready to run.", bold=True)
    raise typer.Exit(1 if failures else 0)


def find_workflows(name: str | None) -> tuple[Path, list[Local]]:
    start = local.project_of(Path.cwd())
    if start != Path.cwd():
        note(f"Using the project in {start}")
    with open_project(start, note) as project:
        return project.root, local.find(project, name)


def show_checks(checks: list[Check], *, err: bool = False) -> None:
    for check in checks:
        sign, colour = ("✓", None) if check.ok else ("✗", "red")
        say(f"  {sign} {check.code:<12}{one_line(check.message)}", colour=colour, err=err)
        if check.fix:
            say(f"    {'':<12}{one_line(check.fix)}", colour="cyan", err=err)
