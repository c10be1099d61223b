"""The verbs that only report: `list`, `check` and `query`."""

from pathlib import Path

import typer

from marketplace.cli.deck import reporting
from marketplace.cli.deck.options import (
    ConstraintArgument,
    DeckArgument,
    EngineOption,
    OfflineOption,
    choose_engine,
)
from marketplace.cli.output import JsonOption, RegistryOption, plural, print_json
from marketplace.cli.summary import show_approval
from marketplace.cli.terminal import Cell, columns, heading, line, note, paragraph, progress
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.status import Status
from marketplace.core.decks import engines
from marketplace.core.decks.editing import table_of
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.protocol import GIT
from marketplace.install.decks import lockfile
from marketplace.install.decks.listed import allowed_part
from marketplace.install.decks.lockfile import DeckVersion, Lock, stale_reasons
from marketplace.install.decks.project import open_project
from marketplace.install.decks.resolve import Options, best_version, engine_problems
from marketplace.install.policy import read_policy

_SETTINGS = ("engines", "conflicts", "sources", "registries")


def list_(as_json: JsonOption = False) -> None:
    """Show the manifest, and the version that each deck is locked at."""
    with open_project(Path.cwd(), note) as project:
        manifest, lock = project.manifest(check_entries=False), project.lock or {}
    warnings = reporting.warn_about(lock.values())
    if as_json:
        locked = lockfile.lock_as_json(lock)
        approved = sorted(name for name, record in lock.items() if reporting.is_approved(record))
        print_json(
            manifest.to_json() | {"locked": locked, "approved": approved, "warnings": warnings}
        )
        return
    line((f"{manifest.name or project.file} {manifest.version}".strip(), "bold"))
    if manifest.description:
        paragraph(manifest.description)
    sections = {
        "Decks": _required(manifest.decks, lock) or [[("none yet", "dim")]],
        "Development decks": _required(manifest.dev_decks, lock),
        "Pulled in": _pulled_in(manifest, lock),
        **{table.capitalize(): _setting(manifest, table) for table in _SETTINGS},
    }
    for title, rows in sections.items():
        if rows:
            heading(title)
            columns(rows)


def check(
    engine: EngineOption = None, offline: OfflineOption = False, as_json: JsonOption = False
) -> None:
    """Check the manifest and the engine, and look for blocked, yanked or deprecated decks."""
    running = choose_engine(engine)
    with open_project(Path.cwd(), note) as project:
        manifest, lock = project.manifest(), project.lock or {}
    problems = (
        engine_problems(running, "your project", manifest.engines, lock.values()) if running else []
    )
    stale = next(stale_reasons(manifest, lock, dev=False), None)
    if running is None:
        note(f"{reporting.ENGINE_SKIPPED} Name one with --engine NAME@VERSION.")
    if stale:
        note(f"Run `sandmarket deck install`: {stale}.")
    allowed = allowed_part(lock, read_policy(Path.cwd()))
    with progress("Asking the registries"):
        warnings = [] if offline else reporting.ask_registries(allowed)
    warnings += reporting.warn_about(lock.values())
    blocked = sorted(str(record) for record in lock.values() if reporting.is_blocked(record))
    is_ok = not (problems or blocked)
    if as_json:
        verdict = {"ok": is_ok, "engine": running and str(running), "problems": problems}
        print_json(verdict | {"blocked": blocked, "stale": stale, "warnings": warnings})
    elif not is_ok:
        _show_faults(f"The engine is {running}, but:", problems)
        _show_faults("These locked decks are blocked. Update or remove them:", blocked)
    elif running:
        line((f"{running} runs this project and its {plural(len(lock), 'locked deck')}.", "green"))
    else:
        line(f"{project.file} is valid. It runs on {engines.describe(manifest.engines)}.")
    raise typer.Exit(0 if is_ok else 1)


def query(
    deck: DeckArgument,
    constraint: ConstraintArgument = "",
    offline: OfflineOption = False,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the highest version of a deck that meets a constraint."""
    with open_project(Path.cwd(), note) as project:
        manifest = Manifest() if project.content is None else project.manifest()
    options = Options(registry, offline=offline, policy=read_policy(Path.cwd()))
    record = best_version(deck, constraint or "*", manifest, options)
    warnings = reporting.warn_about([record])
    if as_json:
        rest = {
            "approved": record.approved,
            "conflicts": record.conflicts,
            "description": record.description,
        }
        print_json({"name": record.name, **lockfile.as_json(record), **rest, "warnings": warnings})
        return
    line((str(record), "bold"))
    show_approval(Status(record.name, record.version, approved=record.approved))
    if record.description:
        paragraph(record.description)
    line()
    facts = {
        "Registry": record.registry,
        "From": without_credentials(record.url),
        "Commit" if record.kind == GIT else "Checksum": record.pin,
        "Runs on": engines.describe(record.engines),
        "Capabilities": ", ".join(record.capabilities) or "none declared",
        "Needs": ", ".join(map(" ".join, record.requires.items())),
        "Conflicts": ", ".join(map(" ".join, record.conflicts.items())),
    }
    columns([[(label, "dim"), fact] for label, fact in facts.items() if fact])


def _show_faults(title: str, faults: list[str]) -> None:
    if faults:
        line((title, "red"))
        columns([[fault] for fault in faults])


def _required(table: dict[str, str], lock: Lock) -> list[list[Cell]]:
    return [
        [name, constraint, *(_locked(lock[name]) if name in lock else [("not locked", "dim")])]
        for name, constraint in table.items()
    ]


def _locked(record: DeckVersion) -> list[Cell]:
    return [(record.version, "green"), reporting.approval(record)]


def _pulled_in(manifest: Manifest, lock: Lock) -> list[list[Cell]]:
    needed_by: dict[str, list[str]] = {}
    for record in lock.values():
        for name in record.requires:
            needed_by.setdefault(name, []).append(record.name)
    return [
        [name, *_locked(lock[name]), (f"by {', '.join(needed_by[name])}", "dim")]
        for name in sorted(needed_by.keys() - {*manifest.decks, *manifest.dev_decks})
        if name in lock
    ]


def _setting(manifest: Manifest, table: str) -> list[list[Cell]]:
    return [[key, without_credentials(text)] for key, text in table_of(manifest, table).items()]
