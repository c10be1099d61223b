"""The verbs that start a manifest or change one of its entries. None uses the network."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.deck.options import ConstraintArgument, DeckArgument
from marketplace.cli.deck.reporting import warn_about_deck
from marketplace.cli.licence import LicenceOption, choose_licence, explain_licence
from marketplace.cli.output import YesOption
from marketplace.cli.terminal import columns, line, note
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure, InvalidPackage
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.licence_files import find_licence
from marketplace.core.base.text import one_line, quoted
from marketplace.core.decks import engines, names
from marketplace.core.decks.editing import table_of
from marketplace.core.decks.names import spelling_in
from marketplace.install.decks.project import open_project
from marketplace.install.decks.scaffold import new_manifest, new_sources, project_name
from marketplace.install.decks.scopes import registry_for

NameArgument = Annotated[
    str,
    typer.Argument(
        metavar="[NAME]",
        help="@scope/deck for a deck to publish. By default, a project named after the folder.",
        show_default=False,
    ),
]
DevOption = Annotated[bool, typer.Option("--dev", help="Only tests and tools need it.")]
RemoveOption = Annotated[bool, typer.Option("--remove", help="Take the entry out instead.")]
UrlArgument = Annotated[
    str,
    typer.Argument(metavar="[URL]", help="With none, the entry is removed.", show_default=False),
]
ScopeArgument = Annotated[str, typer.Argument(metavar="SCOPE", help='acme, @acme or "*".')]
EngineArgument = Annotated[str, typer.Argument(metavar="[NAME]", help="Or jennifer-tiny.")]
RangeArgument = Annotated[
    str, typer.Argument(metavar="[RANGE]", help='Such as ">=0.25.0".', show_default=False)
]

_ANY_ENGINE = ">=0.0.0"  # the newest jvc does not read "*" here


def init(name: NameArgument = "", licence: LicenceOption = None, yes: YesOption = False) -> None:
    """Start a manifest, and for a deck, its module and test."""
    name = name or project_name(Path.cwd())
    new_manifest(name)  # a bad name is refused before any question
    is_deck, found = name.startswith("@"), find_licence(Path.cwd())
    with open_project(Path.cwd(), note) as project:
        if project.content is not None:
            raise Failure(f"There is already a {project.file} here.")
        sources = new_sources(name)
        if any(map(project.writer.mode, sources)):
            sources = {}  # the sample test would fail against someone's own module
        chosen = licence or (choose_licence(found, yes) if is_deck else "")
        copies = found.files_for(chosen) if is_deck and found.folder != Path.cwd().resolve() else {}
        files = {project.file: File(new_manifest(name, chosen)), **sources, **copies}
        project.writer.apply(files, durable=files)
    columns([[(f"+ {path}", "green")] for path in files])
    line()
    if is_deck:
        explain_licence(chosen, found, project.file)
        line(f"Fill in {project.file}, then check it: ", ("sandmarket validate", "cyan"))
    else:
        line("Add a deck: ", ("sandmarket deck add @scope/deck", "cyan"))


def add(deck: DeckArgument, constraint: ConstraintArgument = "", dev: DevOption = False) -> None:
    """Require a deck. Nothing is installed until `deck install`."""
    if not constraint and (joined := re.fullmatch("(@[^@]+)@(.+)", deck)):
        deck, constraint = joined.groups()  # as `sandmarket add` takes them
    if re.match("https?://", deck):
        raise Failure(f"That is a page. Use: sandmarket add {one_line(deck)}")
    _change("dev-decks" if dev else "decks", deck, constraint.strip() or "*")
    _warn_if_known(names.fold(deck))
    _suggest(f"install{' --dev' if dev else ''}")


def remove(deck: DeckArgument, dev: DevOption = False) -> None:
    """Stop requiring a deck. The next `deck install` prunes it."""
    _change("dev-decks" if dev else "decks", deck, None)
    _suggest("install")


def conflict(
    deck: DeckArgument, constraint: ConstraintArgument = "", remove: RemoveOption = False
) -> None:
    """Rule out versions of a deck: by default, all."""
    _change("conflicts", deck, None if remove else constraint.strip() or "*")


def engine(
    name: EngineArgument = engines.FULL, range_: RangeArgument = "", remove: RemoveOption = False
) -> None:
    """List an interpreter that can run this code, with its versions."""
    if not range_ and re.match(r"[\d<>=^~*]", name):
        name, range_ = engines.FULL, name
    _change("engines", name, None if remove else range_.strip() or _ANY_ENGINE)
    if range_ and not remove and not engines.is_portable(range_):
        note('Only a range such as ">=0.25.0" is read by every release of jvc.')


def source(deck: DeckArgument, url: UrlArgument = "") -> None:
    """Take a deck from a git repository instead of its registry."""
    _change("sources", deck, url or None)


def registry(scope: ScopeArgument, url: UrlArgument = "") -> None:
    """Name the one registry of a scope."""
    key = scope if "/" in scope or scope == "*" else f"@{scope.removeprefix('@')}/*"
    _change("registries", key, url or None)


def _change(table: str, key: str, value: str | None) -> None:
    with open_project(Path.cwd(), note) as project:
        manifest = project.manifest(check_entries=False)
        held = table_of(manifest, table)
        if value is None and spelling_in(held, key) not in held:
            is_dev = table == "decks" and names.fold(key) in manifest.dev_decks
            hint = " It is a development deck: pass --dev." if is_dev else ""
            raise Failure(f"{quoted(key)} is not in [{table}] of {project.file}.{hint}")
        if table in ("decks", "dev-decks") and value and names.fold(key) == manifest.name:
            raise Failure(f"{quoted(key)} is this package itself, so it cannot be a dependency.")
        project.edit(table, key, value)
        project.writer.apply(project.edits, durable=project.edits)
    key = spelling_in(held, key)
    mark, colour = (
        ("-", "red") if value is None else ("~", "yellow") if key in held else ("+", "green")
    )
    values = dict.fromkeys(map(without_credentials, filter(None, [held.get(key), value])))
    line((f"{mark} {key}", colour), f"  {' → '.join(values)}  ", (f"[{table}]", "dim"))


def _warn_if_known(name: str) -> None:
    """The edit is made, so a lockfile or setting that cannot be read is left for `install`."""
    with suppress(Failure, InvalidPackage), open_project(Path.cwd(), note) as project:
        manifest, locked = project.manifest(), (project.lock or {}).get(name)
        if name not in manifest.sources:
            registry = locked.registry if locked else registry_for(name, manifest.registries, None)
            warn_about_deck(name, locked.version if locked else None, registry)


def _suggest(verb: str) -> None:
    line(("To bring vendor/ up to date: ", "dim"), (f"sandmarket deck {verb}", "cyan"))
