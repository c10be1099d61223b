"""`deck pack`: the release archive, and the record that a registry needs for it."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.output import JsonOption, plural, print_findings, print_json
from marketplace.cli.terminal import columns, heading, line, note
from marketplace.core.base import archives
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.source import Folder
from marketplace.core.base.text import quoted
from marketplace.core.base.urls import url_problem
from marketplace.core.base.writing import writing
from marketplace.core.decks.manifest import MANIFEST_NAMES, makes_an_app
from marketplace.install.decks.cache import checksum_of
from marketplace.install.decks.project import WORKSPACE

OutOption = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")]
UrlOption = Annotated[
    str, typer.Option("--url", metavar="URL", help="Where you will host it.", show_default=False)
]
NoVerifyOption = Annotated[
    bool, typer.Option("--no-verify", help="As in jvc. Lint and tests are never run here.")
]
OperatorOption = Annotated[
    bool, typer.Option("--operator-command", help="Print the command that a site's host runs.")
]

_RECORD = "publish.json"


def pack(
    out: OutOption = Path("dist"),
    url: UrlOption = "",
    no_verify: NoVerifyOption = False,
    operator_command: OperatorOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check this deck as publishing does, and write its archive."""
    from marketplace.core.decks.check import check_deck  # its licence list is slow to load

    if url and (problem := url_problem(url)):
        raise Failure(f"{quoted(url)} {problem}.")
    deck = check_deck(Folder(Path.cwd()))
    print_findings(deck.warnings, Path.cwd(), err=True)
    script = deck.manifest["package"]["bin"]
    files = {path: file for path, file in deck.files.items() if _is_packed(path, script)}
    archive, name = archives.pack(files), f"{deck.slug}-{deck.version}.tar.gz"
    record = {
        "name": f"@{deck.namespace}/{deck.slug}",
        "version": deck.version,
        "url": url,
        "checksum": checksum_of(archive),
        "requires": ", ".join(map(" ".join, deck.manifest["decks"].items())),
    }
    written = {name: File(archive), _RECORD: File(json.dumps(record, indent=2).encode() + b"\n")}
    out.mkdir(parents=True, exist_ok=True)
    with writing(out, WORKSPACE, owns=lambda path: path.endswith((".tar.gz", _RECORD))) as writer:
        writer.apply(written)
    note("Lint and tests were not run: sandmarket never runs a deck's code.")
    if as_json:
        print_json(record | {"archive": str(out / name), "files": sorted(files)})
        return
    line((f"Packed {record['name']} {deck.version}: {plural(len(files), 'file')}", "bold"))
    facts = {"Archive": out / name, "Record": out / _RECORD, "Checksum": record["checksum"]}
    columns([[(label, "dim"), str(fact)] for label, fact in facts.items()])
    if operator_command:
        heading("To load it on the site's own machine")
        command = ["sandmarket", "manage", "import_packages", "--author", deck.namespace]
        columns([[(shlex.join([*command, str(Path.cwd())]), "cyan")]])


def _is_packed(path: str, script: str) -> bool:
    return makes_an_app(script) or path in MANIFEST_NAMES or path.startswith(("src/", "template/"))
