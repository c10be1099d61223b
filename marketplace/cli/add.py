"""`sandmarket add`: copy a workflow into this project."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.installing import naming, planning
from marketplace.cli.installing.comparing import show_new_runs
from marketplace.cli.installing.describing import show_notes, show_release, show_steps
from marketplace.cli.installing.planning import AcceptNewOption, DiffOption, DryRunOption, Risk
from marketplace.cli.output import JsonOption, RegistryOption, YesOption, plural
from marketplace.cli.terminal import line, note, progress
from marketplace.core.base.licences import licence_notice
from marketplace.install.workflows import advice, lockfile
from marketplace.install.workflows.adding import plan_add
from marketplace.install.workflows.plan import Plan
from marketplace.install.workflows.project import BACKUPS, Project, opened
from marketplace.install.workflows.releases import Release, count_install, download, resolve
from marketplace.install.workflows.upgrades import Upgrade, upgrade_to
from marketplace.install.workflows.wanted import Wanted

app = typer.Typer(add_completion=False)

PackageArgument = Annotated[
    str,
    typer.Argument(
        help="author/slug, author/slug@range, @scope/deck, or the address of a package's page.",
        autocompletion=naming.complete_published,
    ),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace what is in the way, keeping backups.")
]


@app.command()
def add(
    package: PackageArgument,
    yes: YesOption = False,
    overwrite: OverwriteOption = False,
    accept_new: AcceptNewOption = False,
    dry_run: DryRunOption = False,
    diff: DiffOption = False,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a workflow runs, then copy it into this project."""
    wanted = naming.parse(package)
    if wanted.is_deck:
        from marketplace.cli.deck import add_and_install

        add_and_install(wanted.handle, wanted.range, wanted.registry, registry, dry_run, as_json)
        return

    with opened(Path.cwd(), note) as project:
        release, plan, upgrades = _prepare(project, wanted, registry)
        is_new = release.handle not in project.lock
        risks = [] if overwrite else _overwriting(plan, release, is_new)
        risks += planning.new_commands(upgrades, accept_new)
        warnings = advice.warnings(project.root, release, plan) + _losses(plan, release, upgrades)
        warnings += filter(None, [licence_notice(release.manifest.get("license") or "")])
        steps = advice.next_steps(project.root, release)
        facts = _facts(project, release, plan) | {"warnings": warnings, "nextSteps": steps}
        with planning.reporting(as_json, plan, **facts, needs=[r.flag for r in risks]) as report:
            if not project.is_changed_by(plan):
                if not as_json:
                    planning.show_done(f"{release} is already installed.")
                    planning.show_warnings(warnings)
                return
            if not as_json:
                _show(project, release, plan, upgrades, diff)
                planning.show_warnings(warnings)
                line()
            if dry_run:
                if not as_json:
                    planning.show_dry_run(risks)
                return
            planning.get_consent(f"Add {release}?", risks, yes=yes, as_json=as_json)
            report.update(backups=project.carry_out(plan), applied=True)
    if not as_json:
        planning.show_done(f"Added {release}.")
        line(f"  Commit {lockfile.NAME} with its files, so that updates can keep your edits.")
        if report["backups"]:
            line(f"  What was overwritten is in {report['backups']}/")
        show_steps(steps)
        show_notes(release)
    if is_new:
        count_install(release)


def _prepare(
    project: Project, wanted: Wanted, option: str | None
) -> tuple[Release, Plan, list[Upgrade]]:
    registry = wanted.registry or naming.registry_for(wanted.handle, option, project.lock)
    npm_range = None if wanted.range == "latest" else wanted.range
    with progress(f"Fetching {wanted.handle}") as received:
        release = resolve(registry, wanted.handle, npm_range)
        files = download(registry, release.handle, release.version, release.files, received)
        old = project.lock.get(release.handle)
        upgrades = [upgrade_to(old, release, npm_range, files)] if old else []
    return release, plan_add(project, release, npm_range, files), upgrades


def _show(
    project: Project, release: Release, plan: Plan, upgrades: list[Upgrade], diff: bool
) -> None:
    show_release(release, project.root)
    for upgrade in upgrades:
        show_new_runs(upgrade)
    planning.show_files(plan, diff)


def _losses(plan: Plan, release: Release, upgrades: list[Upgrade]) -> list[str]:
    found = [
        f"{other} wants some of the same paths, so adding this removes it. "
        "To use both, add them in different folders or branches."
        for other in plan.displaced
    ]
    moved_from = {upgrade.installed.registry for upgrade in upgrades} - {release.registry}
    return found + [f"The installed {release.handle} came from {url}." for url in moved_from]


def _overwriting(plan: Plan, release: Release, is_new: bool) -> list[Risk]:
    paths = plan.paths("overwrite")
    if not paths and not plan.displaced:
        return []
    removal = [f"remove {other}" for other in plan.displaced]
    counted = " and ".join(removal + [f"overwrite {plural(len(paths), 'file')}"] * bool(paths))
    named = " and ".join(removal + [f"overwrite {', '.join(paths)}"] * bool(paths))
    question = (
        f"  y  {counted}, with backups in {BACKUPS}/\n"
        "  n  keep everything as it is, and add nothing\n"
        f"Add {release}?"
    )
    refusal = f"Adding {release} would {named}. Pass --overwrite to do so, with backups."
    if not is_new:
        refusal += " To keep your edits, use `sandmarket update`."
    return [Risk("--overwrite", question, refusal)]


def _facts(project: Project, release: Release, plan: Plan) -> dict[str, object]:
    summary = release.summary
    return {
        "handle": release.handle,
        "version": release.version,
        "range": plan.lock[release.handle].range,
        "registry": release.registry,
        "whatItRuns": summary.to_json(),
        "runs": [asdict(action) for action in summary.actions],
        "agents": summary.roles,
        "env": {variable.name: variable.need for variable in summary.variables},
        "npmPackages": advice.packages_to_install(project.root, release),
        "postInstallNotes": release.manifest.get("postInstallNotes"),
        **release.notices.to_json(),
        "removes": plan.displaced,
        "backups": None,
    }
