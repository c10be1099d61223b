"""`sandmarket install`: restore missing files from the lockfile."""

from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli import plans, specs
from marketplace.cli.output import JsonOption, plural
from marketplace.cli.plans import DryRunOption
from marketplace.cli.terminal import line, note, progress
from marketplace.core.base.findings import Failure
from marketplace.install.workflows import lockfile
from marketplace.install.workflows.add import install_warnings, plan_install
from marketplace.install.workflows.project import open_project

app = typer.Typer(add_completion=False)


@app.command()
def install(
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
    # It replaces nothing and so never asks, but scripts pass --yes to every verb.
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
    registry: specs.LockedRegistryOption = None,
) -> None:
    """Restore the missing files of the workflows in sandmarket.lock."""
    with open_project(Path.cwd(), note) as project:
        if not project.lock:
            raise Failure(
                f"There is no {lockfile.NAME} with workflows here. Add one with `sandmarket add`, "
                "or install decks with `sandmarket deck install`."
            )
        specs.note_locked_registries(registry, project.lock)
        with progress("Asking the registries"):
            warnings = install_warnings(project)
        for warning in warnings:  # first, since a blocked workflow's files cannot be fetched
            note(f"warning: {warning}")
        with progress("Fetching missing files") as received:
            plan = plan_install(project, received)
        with plans.json_report(as_json, plan, warnings=warnings) as report:
            if plan.steps and not dry_run:
                project.apply(plan)
                report["applied"] = True
    if as_json:
        return
    if not plan.steps:
        plans.show_done("No file is missing.")
        return
    line((", ".join(f"{handle} {each.version}" for handle, each in plan.lock.items()), "bold"))
    plans.show_files(plan)
    line()
    if dry_run:
        plans.show_dry_run([])
    else:
        plans.show_done(f"Restored {plural(len(plan.steps), 'file')}.")
