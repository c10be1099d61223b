"""`sandmarket remove`: take a workflow out, and leave what was edited."""

from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli import plans, specs
from marketplace.cli.output import JsonOption, YesOption
from marketplace.cli.plans import DryRunOption
from marketplace.cli.terminal import line, note
from marketplace.install.workflows.add import plan_remove
from marketplace.install.workflows.project import open_project

app = typer.Typer(add_completion=False)


@app.command()
def remove(
    workflows: Annotated[
        list[str], typer.Argument(help="author/slug", autocompletion=specs.complete_installed)
    ],
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
    registry: specs.LockedRegistryOption = None,
) -> None:
    """Delete a workflow's unedited files, and name the rest."""
    handles = sorted({specs.parse_workflow(text, "remove").handle for text in workflows})
    with open_project(Path.cwd(), note) as project:
        plan = plan_remove(project, handles)
        names = ", ".join(f"{handle} {project.lock[handle].version}" for handle in handles)
        with plans.json_report(as_json, plan, removes=handles) as report:
            if not as_json:
                line((names, "bold"))
                plans.show_files(plan)
                line()
            if not dry_run:
                plans.get_consent(f"Remove {names}?", [], yes=yes, as_json=as_json)
                project.apply(plan)
                report["applied"] = True
    if as_json:
        return
    if dry_run:
        plans.show_dry_run([])
    else:
        plans.show_done(f"Removed {names}.")
