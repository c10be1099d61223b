"""`deck app`: programs written in Jennifer, each installed as one command."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from marketplace.cli.deck import reporting
from marketplace.cli.deck.options import EngineOption, choose_engine
from marketplace.cli.output import JsonOption, RegistryOption, print_error, print_json
from marketplace.cli.terminal import Cell, columns, line, note, progress
from marketplace.core.base.findings import Failure
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.text import quoted
from marketplace.install.decks.apps import (
    AppFolders,
    Installed,
    Request,
    app_folders,
    build,
    find_app,
    installed_apps,
    installed_entry,
    open_store,
    request_for,
    source_of,
)
from marketplace.install.decks.counting import count_installs
from marketplace.install.decks.resolve import Options
from marketplace.install.decks.scopes import default_registry
from marketplace.install.policy import Policy, read_policy

app = typer.Typer(no_args_is_help=True, help="Install programs written in Jennifer as commands.")

ScopeOption = Annotated[
    str, typer.Option("--scope", metavar="SCOPE", help="user, project, system, or a folder.")
]
NamesArgument = Annotated[
    list[str] | None, typer.Argument(metavar="[APP]...", help="By default, all.")
]


@app.command()
def install(
    source: Annotated[str, typer.Argument(metavar="URL|DECK", help="A repository, or a deck.")],
    version: Annotated[str, typer.Option(metavar="CONSTRAINT", help="Kept for updates.")] = "",
    commit: Annotated[str, typer.Option(metavar="ID", help="Stay at this commit.")] = "",
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="What to call the command.")
    ] = "",
    scope: ScopeOption = "user",
    engine: EngineOption = None,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Install an app with its own decks, and link its command."""
    if version and commit:
        raise typer.BadParameter("Give --version or --commit, not both.")
    options, folders = _options(registry, engine, scope), app_folders(scope)
    done = _install(folders, Request(source, version, commit, name), options)
    reporting.warn_about_engine(options.engine, done["capabilities"])
    if as_json:
        print_json(done)
        return
    line((f"Installed {done['name']} {_version(done)}", "bold"))
    columns([[("Command", "dim"), done["command"]], [("From", "dim"), source_of(done)]])
    reporting.show_capabilities(done["capabilities"])
    on_path = (Path(folder).resolve() for folder in os.get_exec_path())
    if not folders.is_project and folders.commands not in on_path:
        note(f"{folders.commands} is not on your PATH.")


@app.command("list")
def list_(scope: ScopeOption = "user", as_json: JsonOption = False) -> None:
    """Show the installed apps."""
    apps = installed_apps(app_folders(scope))
    if as_json:
        print_json({"apps": {name: _shown(entry) for name, entry in apps.items()}})
        return
    rows: list[list[Cell]] = [
        [(name, "bold"), _version(apps[name]), (source_of(apps[name]), "dim")]
        for name in sorted(apps)
    ]
    columns(rows or [["No app is installed."]], indent=0)


@app.command()
def update(
    names: NamesArgument = None,
    scope: ScopeOption = "user",
    engine: EngineOption = None,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move apps to the highest versions that they were installed to follow."""
    options, folders = _options(registry, engine, scope), app_folders(scope)
    apps = installed_apps(folders)
    wanted = _installed_among(names or list(apps), folders)
    results = (_update(name, apps[name], folders, options, as_json) for name in wanted)
    updated = list(filter(None, results))
    if updated:
        reporting.warn_about_engine(options.engine, {})
    if as_json:
        print_json({"apps": updated})
    elif not wanted:
        line("No app is installed.")
    raise typer.Exit(1 if len(updated) < len(wanted) else 0)


@app.command()
def uninstall(
    names: Annotated[list[str], typer.Argument(metavar="APP...")], scope: ScopeOption = "user"
) -> None:
    """Remove apps and their commands."""
    folders = app_folders(scope)
    for name in _installed_among(names, folders):
        with open_store(folders, note) as store:
            store.uninstall(name)
        line((f"- {name}", "red"))


def _options(registry: str | None, engine: str | None, scope: str) -> Options:
    """A project's policy governs what goes into the project, and not the user's own tools."""
    policy = read_policy(Path.cwd()) if scope == "project" else Policy()
    return Options(registry, choose_engine(engine), notify=note, policy=policy)


def _install(folders: AppFolders, request: Request, options: Options) -> dict[str, Any]:
    with progress("Installing the app"):
        found = find_app(request, options)
        tree, decks = build(found, options)
    registry = default_registry(options.registry) if decks else found.record.registry
    entry = installed_entry(found, request, registry)
    before = installed_apps(folders).get(found.name)
    with open_store(folders, note) as store:
        store.install(found, tree, entry)
    if before is None or _version(before) != _version(entry):
        count_installs([found.record, *(deck.record for deck in decks)])
    capabilities = reporting.capabilities_of(decks)
    for capability in found.manifest.capabilities:
        capabilities.setdefault(capability, []).insert(0, found.name)
    command = str(folders.commands / found.name)
    warnings = reporting.warn_about([found.record, *(deck.record for deck in decks)])
    facts = {"command": command, "capabilities": capabilities, "warnings": warnings}
    return {"name": found.name, **_shown(entry), **facts}


def _update(
    name: str, old: Installed, folders: AppFolders, options: Options, quiet: bool
) -> dict[str, Any] | None:
    """None if it fails: one app that cannot be reached does not hold the others back."""
    options = replace(options, registry=old.get("registry") or options.registry)
    try:
        new = _install(folders, request_for(name, old), options)
    except Failure as failure:
        print_error(f"{name} was not updated. {failure}")
        return None
    if quiet:
        return new
    if _version(old) == _version(new):
        line(f"  {name}  {_version(new)}  ", ("up to date", "dim"))
    else:
        line((f"~ {name}", "yellow"), f"  {_version(old)} → {_version(new)}")
    return new


def _installed_among(names: list[str], folders: AppFolders) -> list[str]:
    apps = installed_apps(folders)
    for name in names:
        if name not in apps:
            raise Failure(f"No app {quoted(name)} is installed here. See `deck app list`.")
    return list(dict.fromkeys(names))


def _shown(app: Installed) -> Installed:
    """An update needs the login in a repository's address. A log does not."""
    return app | {"url": without_credentials(app.get("url", ""))}


def _version(app: Installed) -> str:
    commit = app.get("commit", "")
    return " ".join(filter(None, [app.get("version"), commit and f"(git {commit[:8]})"]))
