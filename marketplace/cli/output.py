"""All that the command line prints. Text from elsewhere is shown, never obeyed by the terminal."""

import json
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from marketplace.core.base import limits
from marketplace.core.base.findings import Failure, Finding
from marketplace.core.base.paths import path_problem
from marketplace.core.base.secrets import is_credentials_file, redact
from marketplace.core.base.text import escape_controls, one_line, shortened


def note_registry(option: str | None) -> str | None:
    """The callback of every `--registry`."""
    from marketplace.install.client.addresses import note_registry_option  # slow to load

    note_registry_option(option)
    return option


JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]
RegistryOption = Annotated[
    str | None,
    typer.Option("--registry", metavar="URL", help="The site to use.", callback=note_registry),
]
FolderArgument = Annotated[
    Path, typer.Argument(metavar="[DIR]", exists=True, file_okay=False, show_default=False)
]


def say(
    text: str = "", *, colour: str | None = None, bold: bool = False, err: bool = False
) -> None:
    """Results go to stdout; progress, with `err`, to stderr."""
    typer.secho(escape_controls(text), fg=colour, bold=bold or None, err=err)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_error(message: str) -> None:
    typer.echo(typer.style("error: ", fg="red", bold=True) + escape_controls(message), err=True)


def has_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty()


def require_consent(question: str, yes: bool) -> None:
    """With no terminal there is nobody to ask: only `--yes` goes ahead."""
    if yes:
        return
    if not has_terminal():
        raise Failure("Nothing was changed. There is no terminal to ask in, so pass --yes.")
    if not typer.confirm(escape_controls(question), err=True):
        raise Failure("Nothing was changed.")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_findings(
    findings: Sequence[Finding], root: Path | None = None, *, err: bool = False
) -> None:
    """As a compiler does. Given the package's folder, each shows its line of source."""
    lines_of = cache(_source_lines)
    if any(finding.code == "secret" for finding in findings):
        root = None  # any line may hold a copy of the secret
    for finding in findings:
        colour = "red" if finding.severity == "error" else "yellow"
        heading = typer.style(f"{finding.severity}[{one_line(finding.code)}]", colour, bold=True)
        typer.echo(f"{heading}: {escape_controls(finding.message)}", err=err)
        if finding.file:
            say(f"  --> {finding.place}", colour="blue", err=err)
        if root and finding.file and (line := finding.line):
            source = "".join(lines_of(root, finding.file)[line - 1 : line]).strip()
            if source:
                say(f"{line:>5} | {shortened(one_line(source), 160)}", err=err)
        say(err=err)


def _source_lines(root: Path, file: str) -> list[str]:
    """A file is redacted whole, because one line of a private key does not look like one."""
    if path_problem(file) or is_credentials_file(file):
        return []
    path = root / file
    if path.is_symlink() or not path.is_file() or path.stat().st_size > limits.README_BYTES:
        return []
    text = path.read_bytes().decode("utf-8-sig", errors="replace")
    return redact(text.replace("\0", "")).split("\n")
