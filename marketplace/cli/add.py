"""`sandmarket add`: copy a workflow into this project."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli import plans, specs
from marketplace.cli.output import JsonOption, RegistryOption, YesOption, plural
from marketplace.cli.plans import AcceptNewOption, DiffOption, DryRunOption, Risk
from marketplace.cli.summary import show_approval, show_summary
from marketplace.cli.terminal import heading, line, note, paragraph, progress
from marketplace.cli.upgrades import show_new_runs
from marketplace.core.workflows.layout import FOLDER, is_folder_name
from marketplace.install.client.counting import report_installs
from marketplace.install.workflows import advice, lockfile
from marketplace.install.workflows.add import Addition, prepare_add
from marketplace.install.workflows.project import BACKUPS, open_project

app = typer.Typer(add_completion=False)

PackageArgument = Annotated[
    str,
    typer.Argument(
        help="author/slug, author/slug@range, @scope/deck, the address of a package's page, "
        "github:owner/repo[#ref] or git+URL[#ref].",
        autocompletion=specs.complete_published,
    ),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace what is in the way, keeping backups.")
]
EntrypointOption = Annotated[
    str | None,
    typer.Option(
        "--entrypoint", metavar="FILE", help="From git, take one script and what it reaches."
    ),
]


def _folder_name(name: str | None) -> str | None:
    if name is not None and not is_folder_name(name):
        raise typer.BadParameter(
            "Use lower-case letters, digits and hyphens, and not logs, worktrees or patches."
        )
    return name


NameOption = Annotated[
    str | None,
    typer.Option(
        "--as", metavar="NAME", help="Install into .sandcastle/NAME/.", callback=_folder_name
    ),
]


@app.command()
def add(
    package: PackageArgument,
    name: NameOption = None,
    entrypoint: EntrypointOption = None,
    yes: YesOption = False,
    overwrite: OverwriteOption = False,
    accept_new: AcceptNewOption = False,
    dry_run: DryRunOption = False,
    diff: DiffOption = False,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a workflow runs, then copy it into this project."""
    spec = specs.parse(package)
    if entrypoint and not spec.git:
        raise typer.BadParameter("--entrypoint is for git. A published package names its own.")
    if spec.git:
        spec = replace(spec, git=replace(spec.git, entrypoint=entrypoint))
    if spec.is_deck and name:
        raise typer.BadParameter("--as names a workflow's folder, and that is a deck.")
    if spec.is_deck:
        # Imported here so that adding a workflow does not load the deck installer.
        from marketplace.cli.deck import add_and_install

        add_and_install(spec.handle, spec.range, spec.registry, registry, dry_run, as_json)
        return

    with open_project(Path.cwd(), note) as project:
        site = spec.registry or specs.registry_for(spec.handle, registry, project.lock)
        with progress(f"Fetching {spec.handle}") as received:
            addition = prepare_add(project, site, spec, received, name, overwrite)
        release, plan, upgrade = addition.release, addition.plan, addition.upgrade
        risks = [] if overwrite else _overwriting(addition)
        risks += plans.new_commands([upgrade] if upgrade else [], accept_new)
        with plans.json_report(as_json, plan, **_json(addition, risks)) as report:
            if not project.is_changed_by(plan):
                if not as_json:
                    plans.show_done(f"{release} is already installed.")
                    plans.show_warnings(addition.warnings)
                return
            if not as_json:
                _show(addition, diff)
            if dry_run:
                if not as_json:
                    plans.show_dry_run(risks)
                return
            plans.get_consent(f"Add {release}?", risks, yes=yes, as_json=as_json)
            report.update(backups=project.apply(plan), applied=True)
    if not as_json:
        _show_done(addition, report["backups"])
    if not upgrade and not release.commit:
        report_installs({release.registry: [release.handle]})


def _show(addition: Addition, diff: bool) -> None:
    release = addition.release
    line((str(release), "bold"), (f"  from {release.registry}", "dim"))
    paragraph(release.manifest.get("description") or "")
    show_approval(release.status)
    show_summary(release.summary)
    if addition.npm_packages:
        heading("npm packages to install")
        line("  ", ", ".join(addition.npm_packages))
    if addition.upgrade:
        show_new_runs(addition.upgrade)
    plans.show_rewrites(addition.copy, diff)
    plans.show_files(addition.plan, diff)
    plans.show_warnings(addition.warnings)
    line()


def _show_done(addition: Addition, backups: str | None) -> None:
    release = addition.release
    plans.show_done(f"Added {release}{f' in {release.folder}/' * (release.folder != FOLDER)}.")
    line(f"  Commit {lockfile.NAME} with its files, so that updates can keep your edits.")
    if backups:
        line(f"  What was overwritten is in {backups}/")
    plans.show_steps(advice.with_run_command(addition.copy.release, addition.next_steps))
    plans.show_notes(addition.release)


def _overwriting(addition: Addition) -> list[Risk]:
    release, plan = addition.release, addition.plan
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
    if addition.upgrade:
        refusal += " To keep your edits, use `sandmarket update`."
    if addition.unmovable:
        question, refusal = (f"{addition.unmovable}\n{text}" for text in (question, refusal))
    return [Risk("--overwrite", question, refusal)]


def _json(addition: Addition, risks: list[Risk]) -> dict[str, object]:
    release, plan, summary = addition.release, addition.plan, addition.release.summary
    return {
        "handle": release.handle,
        "version": release.version,
        "range": plan.lock[release.handle].range,
        "registry": release.registry,
        **plans.place_json(plan.lock[release.handle]),
        "rewrites": [
            {"file": path, "line": line, "was": "".join(parts[::2]), "now": "".join(parts)}
            for path, line, parts in addition.copy.rewrites
        ],
        "whatItRuns": summary.to_json(),
        "runs": [asdict(action) for action in summary.actions],
        "agents": summary.roles,
        "env": {variable.name: variable.need for variable in summary.variables},
        "npmPackages": addition.npm_packages,
        "postInstallNotes": release.manifest.get("postInstallNotes"),
        **plans.status_json(release.status),
        "removes": plan.displaced,
        "backups": None,
        "warnings": addition.warnings,
        "nextSteps": addition.next_steps,
        "needs": [risk.flag for risk in risks],
    }
