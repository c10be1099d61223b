"""`sandmarket publish`: check a folder, show what would be sent, and send it."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

from marketplace.cli.destination import destination
from marketplace.cli.output import (
    FolderArgument,
    JsonOption,
    RegistryOption,
    YesOption,
    plural,
    print_findings,
    print_json,
    require_consent,
    say,
)
from marketplace.core.base import wire
from marketplace.core.base.archives import check_packed_size, pack
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.findings import Failure, InvalidPackage, report
from marketplace.core.base.limits import KIB, MIB
from marketplace.core.base.text import one_line
from marketplace.core.check import check_folder
from marketplace.install.client.registry import Refused, Registry

app = typer.Typer(add_completion=False)

AuthorOption = Annotated[
    str, typer.Option(metavar="NAMESPACE", show_default=False, help="By default, your own.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would be sent, and stop.")]


@app.command()
def publish(
    folder: FolderArgument = Path(),
    author: AuthorOption = "",
    registry: RegistryOption = None,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Publish a version of a package. It can never be changed afterwards."""
    try:
        checked = check_folder(folder)
        _require_own_scope(checked, author)
        archive = pack(checked.files)
        check_packed_size(len(archive))
        print_findings(checked.warnings, folder, err=True)
        _show_contents(checked, len(archive), err=as_json or not dry_run)
        published = {} if dry_run else _upload(checked, archive, author, registry, yes)
    except InvalidPackage as refusal:
        if as_json:
            print_json(report(refusal.findings))
        else:
            print_findings(refusal.findings, folder, err=True)
        raise Failure("Nothing was published.") from None

    if as_json:
        print_json(report(list(checked.warnings)) | _contents(checked) | published)
    elif dry_run:
        say("This was a dry run: nothing was sent.")
    else:
        say(f"Published {published['handle']}@{published['version']}", colour="green", bold=True)
        say(f"  Page     {published['url']}")
        say(f"  Install  {published['install']}")


def _require_own_scope(checked: CheckedPackage, author: str) -> None:
    if checked.namespace and author and author.lower().removeprefix("@") != checked.namespace:
        raise Failure(f"The manifest names the scope @{checked.namespace}. Leave --author out.")


def _show_contents(checked: CheckedPackage, packed: int, *, err: bool) -> None:
    amount = f"{plural(len(checked.files), 'file')}, {_size(packed)} packed"
    say(f"{checked.slug} {checked.version}: {amount}", bold=True, err=err)
    for path, file in sorted(checked.files.items()):
        note = " (executable)" if file.executable else ""
        say(f"  {_size(len(file.content)):>10}  {path}{note}", err=err)
    say(err=err)


def _contents(checked: CheckedPackage) -> dict[str, object]:
    files = [
        asdict(wire.FileInfo(path, file.sha256, len(file.content), file.executable))
        for path, file in sorted(checked.files.items())
    ]
    return {"slug": checked.slug, "version": checked.version, "files": files}


def _upload(
    checked: CheckedPackage, archive: bytes, author: str, address: str | None, yes: bool
) -> dict[str, str]:
    registry = Registry(
        destination(address, checked.namespace, checked.manifest.get("registries", {}))
    )
    headers = registry.authorisation() | {"Content-Type": "application/gzip"}
    name = "/".join(filter(None, (checked.namespace or author, checked.slug)))
    require_consent(f"Publish {name} {checked.version} at {registry.url}, for good?", yes)
    query = f"?{urlencode({'author': author}, errors='replace')}" if author else ""
    try:
        reply = registry.post(f"/api/v1/releases{query}", headers=headers, body=archive)
    except Refused as refused:
        try:  # a registry of another version may find what this command did not
            findings = wire.convert(refused.data, wire.Findings).findings
        except wire.SchemaError:
            findings = []
        raise InvalidPackage(findings) if findings else refused from None
    published = reply.decode(wire.Published)
    return {
        "handle": one_line(published.handle),
        "version": one_line(published.version),
        "url": one_line(published.url),
        "install": shlex.join(
            ["sandmarket", "add", one_line(published.installUrl or published.url)]
        ),
    }


def _size(count: int) -> str:
    if count < KIB:
        return f"{count} B"
    return f"{count / KIB:.1f} KiB" if count < MIB else f"{count / MIB:.1f} MiB"
