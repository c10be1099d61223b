"""`sandmarket install`: restore missing files from the lockfile."""

from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.installing import naming, planning
from marketplace.cli.installing.planning import DryRunOption
from marketplace.cli.output import JsonOption, plural
from marketplace.cli.terminal import line, note, progress
from marketplace.core.base.failure import Failure
from marketplace.install.workflows import advice, lockfile
from marketplace.install.workflows.adding import plan_install
from marketplace.install.workflows.notices import installed_warnings
from marketplace.install.workflows.project import opened

app = typer.Typer(add_completion=False)


@app.command()
def install(
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
    # It replaces nothing and so never asks, but scripts pass --yes to every verb.
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
    registry: naming.LockedRegistryOption = None,
) -> None:
    """Restore the missing files of the workflows in sandmarket.lock."""
    with opened(Path.cwd(), note) as project:
        if not project.lock:
            raise Failure(
                f"There is no {lockfile.NAME} with workflows here. Add one with `sandmarket add`, "
                "or install decks with `sandmarket deck install`."
            )
        naming.mention(registry, project.lock)
        with progress("Asking the registries"):
            warnings = [w for pair in project.lock.items() for w in installed_warnings(*pair)]
        warnings += advice.tracked_secrets(project.root)
        for warning in warnings:  # first, since a blocked workflow's files cannot be fetched
            note(f"warning: {warning}")
        with progress("Fetching missing files") as received:
            plan = plan_install(project, received)
        with planning.reporting(as_json, plan, warnings=warnings) as report:
            if plan.steps and not dry_run:
                project.carry_out(plan)
                report["applied"] = True
    if as_json:
        return
    if not plan.steps:
        planning.show_done("No file is missing.")
        return
    line((", ".join(f"{handle} {each.version}" for handle, each in plan.lock.items()), "bold"))
    planning.show_files(plan)
    line()
    if dry_run:
        planning.show_dry_run([])
    else:
        planning.show_done(f"Restored {plural(len(plan.steps), 'file')}.")
