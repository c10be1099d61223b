"""`sandmarket remove`: take a workflow out, and leave what was edited."""

from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.installing import naming, planning
from marketplace.cli.installing.planning import DryRunOption
from marketplace.cli.output import JsonOption, YesOption
from marketplace.cli.terminal import line, note
from marketplace.install.workflows.adding import plan_remove
from marketplace.install.workflows.project import opened

app = typer.Typer(add_completion=False)


@app.command()
def remove(
    workflows: Annotated[
        list[str], typer.Argument(help="author/slug", autocompletion=naming.complete_installed)
    ],
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
    registry: naming.LockedRegistryOption = None,
) -> None:
    """Delete a workflow's unedited files, and name the rest."""
    handles = sorted({naming.parse_workflow(text, "remove").handle for text in workflows})
    with opened(Path.cwd(), note) as project:
        plan = plan_remove(project, handles)
        names = ", ".join(f"{handle} {project.lock[handle].version}" for handle in handles)
        with planning.reporting(as_json, plan, removes=handles) as report:
            if not as_json:
                line((names, "bold"))
                planning.show_files(plan)
                line()
            if not dry_run:
                planning.get_consent(f"Remove {names}?", [], yes=yes, as_json=as_json)
                project.carry_out(plan)
                report["applied"] = True
    if as_json:
        return
    if dry_run:
        planning.show_dry_run([])
    else:
        planning.show_done(f"Removed {names}.")
