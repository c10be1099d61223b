"""`sandmarket inspect`: what the code in a `.sandcastle/` folder does."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from marketplace.cli.output import JsonOption, print_json, say
from marketplace.cli.summary import show_summary
from marketplace.cli.terminal import columns, heading, note
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.json_document import read_json
from marketplace.core.base.licences import licence_notice
from marketplace.core.base.secrets import redact
from marketplace.core.base.source import Folder, read_manifest
from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.analyse import analyse
from marketplace.core.workflows.layout import MANIFEST
from marketplace.core.workflows.summary import Json, Summary, summarise, with_summary
from marketplace.core.workflows.working_folder import entrypoint_of, project_root, read_workflow
from marketplace.install.workflows.git_spec import parse_git

app = typer.Typer(add_completion=False)

EntrypointOption = Annotated[
    str | None,
    typer.Option(
        "--entrypoint",
        metavar="FILE",
        help="One script of several in .sandcastle/. Only the files that it reaches count.",
    ),
]
PlaceArgument = Annotated[
    str,
    typer.Argument(
        metavar="[DIR]", help="A folder, github:owner/repo or git+URL.", show_default=False
    ),
]


@app.command()
def inspect(
    place: PlaceArgument = ".",
    entrypoint: EntrypointOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report what a workflow's code runs, without running it. Needs no manifest."""
    git = parse_git(place)
    # `github.com/owner/repo` may also be a folder here.
    if (git is None or ":" not in place) and Path(place).is_dir():
        manifest, analysis = _in_folder(project_root(Path(place)), entrypoint)
    elif git:
        from marketplace.install.workflows import repositories  # slow to load

        found = repositories.read_workflow(replace(git, entrypoint=entrypoint))[2]
        manifest, analysis = found.manifest, found.analysis
        for warning in filter(None, [*found.warnings, licence_notice(manifest["license"])]):
            note(f"warning: {warning}")
    else:
        raise typer.BadParameter(f"{quoted(without_credentials(place))} is no folder or git URL.")
    if as_json:
        print_json(with_summary(manifest, analysis))
        return
    summary = summarise(manifest, analysis)
    say(analysis["entrypoint"], bold=True)
    show_summary(summary)
    _show_needs(summary)


def _in_folder(root: Path, entrypoint: str | None) -> tuple[Json, Json]:
    files, settings, *_ = read_workflow(root, entrypoint)
    manifest = _manifest(root)
    if entrypoint and entrypoint_of(manifest) != settings.entrypoint:
        manifest = {}  # it describes another script
    return manifest, analyse(files, settings).to_json()


def _manifest(root: Path) -> Json:
    """What the author has declared so far. Nothing has checked it for secrets yet."""
    source = Folder(root)
    if not source.find(MANIFEST):
        return {}
    from marketplace.core.base import wire  # these two are slow to load
    from marketplace.install.workflows import schema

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
