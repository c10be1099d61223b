"""`sandmarket inspect`: what the code in a `.sandcastle/` folder does."""

from pathlib import Path
from typing import Annotated, Any

import typer

from marketplace.cli.output import FolderArgument, JsonOption, print_json, say
from marketplace.cli.summary import show_summary
from marketplace.cli.terminal import columns, heading, note
from marketplace.core.base import wire
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.json_document import read_json
from marketplace.core.base.secrets import redact
from marketplace.core.base.source import Folder, read_manifest
from marketplace.core.workflows.analysis.analyse import analyse
from marketplace.core.workflows.layout import MANIFEST
from marketplace.core.workflows.summary import Json, Summary, summarise, with_summary
from marketplace.core.workflows.working_folder import entrypoint_of, project_root, read_workflow
from marketplace.install.workflows import schema

app = typer.Typer(add_completion=False)

EntrypointOption = Annotated[
    str | None,
    typer.Option(
        "--entrypoint",
        metavar="FILE",
        help="One script of several in .sandcastle/. Only the files that it reaches count.",
    ),
]


@app.command()
def inspect(
    folder: FolderArgument = Path(),
    entrypoint: EntrypointOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report what a workflow's code runs, without running it. Needs no manifest."""
    root = project_root(folder)
    files, settings, *_ = read_workflow(root, entrypoint)
    manifest, analysis = _manifest(root), analyse(files, settings).to_json()
    if entrypoint and entrypoint_of(manifest) != settings.entrypoint:
        manifest = {}  # it describes another script
    if as_json:
        print_json(with_summary(manifest, analysis))
        return
    summary = summarise(manifest, analysis)
    say(analysis["entrypoint"], bold=True)
    show_summary(summary)
    _show_needs(summary)


def _manifest(root: Path) -> Json:
    """What the author has declared so far. Nothing has checked it for secrets yet."""
    source = Folder(root)
    if not source.find(MANIFEST):
        return {}
    try:
        written = read_json(MANIFEST, read_manifest(source, MANIFEST).content).value
        wire.convert(written, schema.Manifest)
    except InvalidPackage as problem:
        note(f"Ignoring what {MANIFEST} declares. {redact(problem.findings[0].message)}")
        return {}
    except wire.SchemaError as problem:
        note(f"Ignoring what {MANIFEST} declares: {problem}.")
        return {}
    return {key: _redacted(value) for key, value in written.items()}


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _show_needs(summary: Summary) -> None:
    heading("Needs")
    columns([((title, "dim"), ", ".join(names)) for title, names in summary.needs.items()])
