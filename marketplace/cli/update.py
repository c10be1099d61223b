"""`sandmarket update`: move to newer versions, and keep the local edits."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli import plans, specs
from marketplace.cli.changes import update_markdown
from marketplace.cli.output import JsonOption, YesOption, say
from marketplace.cli.plans import AcceptNewOption, DiffOption, DryRunOption, Risk
from marketplace.cli.terminal import line, note, progress
from marketplace.cli.upgrades import show_upgrade
from marketplace.core.base.findings import Failure
from marketplace.install.workflows import advice
from marketplace.install.workflows.plan import Plan
from marketplace.install.workflows.project import Project, open_project
from marketplace.install.workflows.update import Update, Upgrade, prepare_update

app = typer.Typer(add_completion=False)

WorkflowsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        help="author/slug, with @range or @latest to change what it follows, or its page's "
        "address on a site that has moved. By default, all.",
        autocompletion=specs.complete_installed,
    ),
]
MarkdownOption = Annotated[
    bool, typer.Option("--markdown", help="Print what changed as the body of a pull request.")
]


@app.command()
def update(
    workflows: WorkflowsArgument = None,
    yes: YesOption = False,
    accept_new: AcceptNewOption = False,
    dry_run: DryRunOption = False,
    diff: DiffOption = False,
    as_json: JsonOption = False,
    markdown: MarkdownOption = False,
    registry: specs.LockedRegistryOption = None,
) -> None:
    """Merge newer versions with your edits."""
    if as_json and markdown:
        raise typer.BadParameter("Choose one of --json and --markdown.")
    is_for_program = as_json or markdown
    named = [specs.parse_workflow(text, "update") for text in workflows or ()]
    with open_project(Path.cwd(), note) as project:
        specs.note_locked_registries(registry, project.lock)
        with progress("Fetching updates") as received:
            found = prepare_update(project, {spec.handle: spec for spec in named}, received)
        upgrades, plan, warnings = found.upgrades, found.plan, found.warnings
        risks = plans.new_commands(upgrades, accept_new)
        names = ", ".join(f"{up.release.handle} to {up.release.version}" for up in upgrades)
        with plans.json_report(as_json, plan, **_json(found, risks)) as report:
            if upgrades and not is_for_program:
                _show(upgrades, plan, diff)
                plans.show_warnings(warnings)
                line()
            if upgrades and not dry_run:
                plans.get_consent(f"Update {names}?", risks, yes=yes, as_json=is_for_program)
                project.apply(plan)
                report["applied"] = True
            elif not dry_run and project.is_changed_by(plan):
                project.apply(plan)
                report["applied"] = True
                note("Added rules that keep private files out of git.")
    if markdown:
        _show_markdown(found)
    elif not as_json:
        if not upgrades:
            _show_nothing_new(project)
            plans.show_warnings(warnings)
        elif dry_run:
            plans.show_dry_run(risks)
        else:
            _show_done(project, names, upgrades, plan)
    if report["applied"] and (conflicts := plan.paths("conflict")):
        raise Failure(f"Conflicts are left in {', '.join(conflicts)}.")


def _show(upgrades: list[Upgrade], plan: Plan, diff: bool) -> None:
    for number, upgrade in enumerate(upgrades):
        if number:
            line()
        show_upgrade(upgrade)
        for entry in upgrade.notes:
            plans.show_quoted(f"Release notes for {entry.version}", entry.text)
    plans.show_files(plan, diff)


def _show_markdown(found: Update) -> None:
    if found.upgrades:
        say(update_markdown(found))
        return
    for text in ("Already up to date.", *(f"warning: {it}" for it in found.warnings)):
        note(text)


def _show_nothing_new(project: Project) -> None:
    plans.show_done("Already up to date.")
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
        plans.show_done(f"Updated {names}.")
    for upgrade in upgrades:
        old, new = upgrade.installed_release, upgrade.copy.release
        plans.show_steps(advice.steps_after_update(project.root, old, new, upgrade.copy.files))
        notes = upgrade.release.manifest.get("postInstallNotes")
        if not old or old.manifest.get("postInstallNotes") != notes:
            plans.show_notes(new)


def _changes_json(upgrade: Upgrade) -> dict[str, object]:
    return asdict(upgrade.changes) | {"runs_something_new": upgrade.changes.widens}


def _json(found: Update, risks: list[Risk]) -> dict[str, object]:
    updates = [
        {
            "handle": upgrade.release.handle,
            "from": upgrade.installed.version,
            "to": upgrade.release.version,
            "commit": upgrade.release.commit,
            "range": upgrade.range,
            "registry": upgrade.release.registry,
            **plans.status_json(upgrade.release.status),
            "releaseNotes": [asdict(entry) for entry in upgrade.notes],
            "newCommands": upgrade.new_runs,
            "changedCode": [file.name for file in upgrade.changes.opaque],
            "changes": _changes_json(upgrade) if upgrade.base else None,
            "whatItRuns": upgrade.release.summary.to_json(),
        }
        for upgrade in found.upgrades
    ]
    return {
        "updates": updates,
        "conflicts": found.plan.paths("conflict"),
        "warnings": found.warnings,
        "needs": [risk.flag for risk in risks],
    }
