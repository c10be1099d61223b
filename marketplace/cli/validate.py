"""`sandmarket validate`: the checks that publishing makes."""

from pathlib import Path

import typer

from marketplace.cli.output import (
    FolderArgument,
    JsonOption,
    plural,
    print_findings,
    print_json,
    say,
)
from marketplace.core.base.findings import InvalidPackage, has_errors, report
from marketplace.core.check import check_folder

app = typer.Typer(add_completion=False)


@app.command()
def validate(folder: FolderArgument = Path(), as_json: JsonOption = False) -> None:
    """Check a package, and report every finding."""
    try:
        package = check_folder(folder)
        findings = list(package.warnings)
        verdict = f"{package.slug} {package.version} is valid"
    except InvalidPackage as refusal:
        findings = refusal.findings
        verdict = "Not valid"

    if as_json:
        print_json(report(findings))
    else:
        print_findings(findings, folder)
        errors = sum(finding.severity == "error" for finding in findings)
        counts = f"{plural(errors, 'error')}, {plural(len(findings) - errors, 'warning')}"
        say(f"{verdict}: {counts}.", colour="red" if errors else "green", bold=True)
    raise typer.Exit(1 if has_errors(findings) else 0)
