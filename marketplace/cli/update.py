"""`sandmarket update`: move to newer versions, and keep the local edits."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.installing import naming, planning
from marketplace.cli.installing.comparing import show_upgrade
from marketplace.cli.installing.describing import show_notes, show_steps
from marketplace.cli.installing.planning import AcceptNewOption, DiffOption, DryRunOption
from marketplace.cli.output import JsonOption, YesOption
from marketplace.cli.terminal import line, note, progress
from marketplace.core.base.failure import Failure
from marketplace.install.workflows import advice
from marketplace.install.workflows.notices import installed_warnings, release_status
from marketplace.install.workflows.plan import Plan, not_installed
from marketplace.install.workflows.project import Project, opened
from marketplace.install.workflows.releases import Progress, Release
from marketplace.install.workflows.updating import plan_update
from marketplace.install.workflows.upgrades import Upgrade, find_upgrade

app = typer.Typer(add_completion=False)

WorkflowsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        help="author/slug, with @range or @latest to change what it follows. By default, all.",
        autocompletion=naming.complete_installed,
    ),
]


@app.command()
def update(
    workflows: WorkflowsArgument = None,
    yes: YesOption = False,
    accept_new: AcceptNewOption = False,
    dry_run: DryRunOption = False,
    diff: DiffOption = False,
    as_json: JsonOption = False,
    registry: naming.LockedRegistryOption = None,
) -> None:
    """Merge newer versions with your edits."""
    named = [naming.parse_workflow(text, "update") for text in workflows or ()]
    with opened(Path.cwd(), note) as project:
        naming.mention(registry, project.lock)
        with progress("Fetching updates") as received:
            found = _find(project, {wanted.handle: wanted.range for wanted in named}, received)
            upgrades = [each for each in found if isinstance(each, Upgrade)]
            plan = plan_update(project, upgrades, received)
        risks = planning.new_commands(upgrades, accept_new)
        warnings = list(dict.fromkeys(_warnings(project, found, plan)))
        names = ", ".join(f"{up.release.handle} to {up.release.version}" for up in upgrades)
        facts = _facts(upgrades, plan) | {"warnings": warnings, "needs": [r.flag for r in risks]}
        with planning.reporting(as_json, plan, **facts) as report:
            if upgrades and not as_json:
                _show(upgrades, plan, diff)
                planning.show_warnings(warnings)
                line()
            if upgrades and not dry_run:
                planning.get_consent(f"Update {names}?", risks, yes=yes, as_json=as_json)
                project.carry_out(plan)
                report["applied"] = True
            elif not dry_run and project.is_changed_by(plan):
                project.carry_out(plan)
                report["applied"] = True
                note("Added rules that keep private files out of git.")
    if not as_json:
        if not upgrades:
            _show_nothing_new(project)
            planning.show_warnings(warnings)
        elif dry_run:
            planning.show_dry_run(risks)
        else:
            _show_done(project, names, upgrades, plan)
    if report["applied"] and (conflicts := plan.paths("conflict")):
        raise Failure(f"Conflicts are left in {', '.join(conflicts)}.")


def _find(
    project: Project, asked: dict[str, str | None], received: Progress
) -> list[Upgrade | Release]:
    if not project.lock:
        raise Failure("No workflow is installed here. For decks, use `sandmarket deck update`.")
    for handle in asked.keys() - project.lock.keys():
        raise not_installed(handle, project.lock)
    return [find_upgrade(h, project.lock[h], asked.get(h), received) for h in asked or project.lock]


def _warnings(project: Project, found: list[Upgrade | Release], plan: Plan) -> Iterator[str]:
    for each in found:
        if isinstance(each, Release):
            yield from release_status(each).warnings
            continue
        if each.base:
            yield from release_status(each.base).warnings
        else:
            yield from installed_warnings(each.release.handle, each.installed)
        yield from advice.warnings(project.root, each.release, plan)


def _show(upgrades: list[Upgrade], plan: Plan, diff: bool) -> None:
    for number, upgrade in enumerate(upgrades):
        if number:
            line()
        show_upgrade(upgrade)
    planning.show_files(plan, diff)


def _show_nothing_new(project: Project) -> None:
    planning.show_done("Already up to date.")
    for handle, installed in project.lock.items():
        if installed.range:
            hint = f"`sandmarket update {handle}@latest` lifts that"
            line((f"  {handle} keeps to {installed.range}; {hint}.", "dim"))


def _show_done(project: Project, names: str, upgrades: list[Upgrade], plan: Plan) -> None:
    if plan.paths("conflict"):
        line((f"Updated {names}, with conflicts.", "bold"))
        for step in (step for step in plan.steps if step.verb == "conflict"):
            is_marked = step.before != step.after
            choice = "at each <<<<<<< marker" if is_marked else "between it and its .incoming file"
            line(f"  {step.path}: choose {choice}")
    else:
        planning.show_done(f"Updated {names}.")
    for upgrade in upgrades:
        old, new = upgrade.base, upgrade.release
        show_steps(advice.steps_after_update(project.root, old, new))
        if not old or old.manifest.get("postInstallNotes") != new.manifest.get("postInstallNotes"):
            show_notes(new)


def _changes_json(upgrade: Upgrade) -> dict[str, object]:
    return asdict(upgrade.changes) | {"runs_something_new": upgrade.changes.widens}


def _facts(upgrades: list[Upgrade], plan: Plan) -> dict[str, object]:
    updates = [
        {
            "handle": upgrade.release.handle,
            "from": upgrade.installed.version,
            "to": upgrade.release.version,
            "range": upgrade.range,
            **upgrade.release.notices.to_json(),
            "newCommands": upgrade.new_runs,
            "changedCode": [file.name for file in upgrade.changes.opaque],
            "changes": _changes_json(upgrade) if upgrade.base else None,
            "whatItRuns": upgrade.release.summary.to_json(),
        }
        for upgrade in upgrades
    ]
    return {"updates": updates, "conflicts": plan.paths("conflict")}
