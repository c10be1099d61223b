"""`deck install` and `deck update`, and what `sandmarket add` does for a deck."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.deck import reporting
from marketplace.cli.deck.options import DevOption, EngineOption, OfflineOption, choose_engine
from marketplace.cli.output import JsonOption, RegistryOption, print_json
from marketplace.cli.summary import show_approval
from marketplace.cli.terminal import columns, heading, line, note, progress
from marketplace.core.base.findings import Failure
from marketplace.core.base.status import Status
from marketplace.core.base.text import quoted
from marketplace.core.decks import names
from marketplace.core.decks.resolver import Unresolvable
from marketplace.install.decks import lockfile
from marketplace.install.decks.apply import apply_install
from marketplace.install.decks.listed import allowed_part
from marketplace.install.decks.lockfile import Lock, reachable
from marketplace.install.decks.project import Project, add_deck, open_project
from marketplace.install.decks.resolve import Options, Planner
from marketplace.install.policy import read_policy

FrozenOption = Annotated[
    bool, typer.Option("--frozen", help="Fail rather than change the lockfile.")
]
DecksArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[DECK]...", help="By default, all.", show_default=False),
]


def install(
    dev: DevOption = False,
    frozen: FrozenOption = False,
    offline: OfflineOption = False,
    engine: EngineOption = None,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Vendor the locked versions, choosing any that are not locked yet."""
    options = _options(registry, engine, dev=dev, frozen=frozen, offline=offline)

    def choose(project: Project) -> Lock:
        manifest = project.manifest()
        if frozen and project.lock is None:
            raise Failure(f"--frozen needs a {lockfile.NAME}. Run `sandmarket deck install` first.")
        return Planner(manifest, project.lock or {}, options).install()

    _run(choose, options, as_json)


def update(
    decks: DecksArgument = None,
    dev: DevOption = False,
    offline: OfflineOption = False,
    engine: EngineOption = None,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move decks to the highest versions that the manifest allows."""
    options = _options(registry, engine, dev=dev, offline=offline)

    def choose(project: Project) -> Lock:
        planner = Planner(project.manifest(), project.lock or {}, options)
        known = [*planner.lock, *dict(planner.needs)]
        for name in decks or ():
            if names.fold(name) not in known:
                raise Failure(f"{quoted(name)} is not a deck of this project.")
        return planner.update({names.fold(name) for name in decks or known})

    _run(choose, options, as_json)


def add_and_install(
    name: str,
    constraint: str | None,
    page_registry: str | None,
    registry_option: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    options = _options(registry_option, None)
    with open_project(Path.cwd(), note) as project, progress(f"Adding {name}"):
        mapped = {} if project.content is None else project.manifest().registries
        chosen = add_deck(project, name, constraint, page_registry, options)
        outcome = apply_install(project, chosen, options, dry_run)
    name, manifest = names.fold(name), project.manifest()
    pulled_in = reachable(chosen, [name])
    capabilities = reporting.capabilities_of(
        [deck for deck in outcome.decks if deck.record.name in pulled_in]
    )
    statement = names.import_line(name)
    reporting.warn_about_engine(options.engine, capabilities)
    warnings = reporting.warn_about(pulled_in.values())
    warnings += reporting.warn_about_licences(outcome.before, outcome.after)
    if as_json:
        added: dict[str, object] = {
            "handle": name,
            "version": chosen[name].version,
            "import": statement,
        }
        added |= {"approved": chosen[name].approved}
        rest = {"constraint": manifest.decks[name], "capabilities": capabilities, "dryRun": dry_run}
        print_json(added | reporting.as_json(outcome, options.engine, warnings) | rest)
        return
    line((f"{'Would add' if dry_run else 'Added'} {chosen[name]}", "bold"))
    show_approval(Status(name, chosen[name].version, approved=chosen[name].approved))
    reporting.show_changes(outcome)
    reporting.show_capabilities(capabilities)
    heading(f"In {project.file}")
    scopes = [[scope, url] for scope, url in manifest.registries.items() if scope not in mapped]
    columns([[name, manifest.decks[name]], *scopes])
    heading("To use it")
    columns([[(statement, "cyan")]])
    if dry_run:
        note("This was a dry run: nothing was changed.")


def _options(
    registry: str | None,
    engine: str | None,
    dev: bool = False,
    frozen: bool = False,
    offline: bool = False,
) -> Options:
    policy = read_policy(Path.cwd())
    return Options(registry, choose_engine(engine), dev, frozen, offline, note, policy=policy)


def _run(choose: Callable[[Project], Lock], options: Options, as_json: bool) -> None:
    with open_project(Path.cwd(), note) as project, progress("Installing decks"):
        try:
            chosen = choose(project)
        except Unresolvable:
            # A blocked version is not listed, so the resolver cannot name it as the cause.
            lock = project.lock or {}
            if not options.offline:
                reporting.ask_registries(allowed_part(lock, options.policy))
            reporting.warn_about(lock.values())
            raise
        outcome = apply_install(project, chosen, options)
    reporting.warn_about_engine(options.engine, reporting.capabilities_of(outcome.decks))
    warnings = reporting.warn_about(outcome.after.values())
    warnings += reporting.warn_about_licences(outcome.before, outcome.after)
    if as_json:
        print_json(reporting.as_json(outcome, options.engine, warnings))
    else:
        reporting.show_outcome(outcome)
