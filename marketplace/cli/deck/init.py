"""`deck init`."""

from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.licence import LicenceOption, choose_licence, explain_licence
from marketplace.cli.output import YesOption
from marketplace.cli.terminal import columns, line, note
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File
from marketplace.core.base.project_licence import find_licence
from marketplace.install.decks.project import open_project
from marketplace.install.decks.starting import new_manifest, new_sources, project_name

NameArgument = Annotated[
    str,
    typer.Argument(
        metavar="[NAME]",
        help="@scope/deck for a deck to publish. By default, a project named after the folder.",
        show_default=False,
    ),
]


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
