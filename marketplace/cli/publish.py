"""`sandmarket publish`: check a folder, show what would be sent, and send it."""

import shlex
from pathlib import Path
from typing import Annotated, Any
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
from marketplace.core.base.archives import check_packed_size, pack
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.failure import Failure
from marketplace.core.base.findings import Finding, InvalidPackage, report
from marketplace.core.base.limits import KIB, MIB
from marketplace.core.base.shapes import misfit
from marketplace.core.base.text import one_line
from marketplace.core.check import check_folder
from marketplace.install.client.registry import Refused, Registry

app = typer.Typer(add_completion=False)

AuthorOption = Annotated[
    str, typer.Option(metavar="NAMESPACE", show_default=False, help="By default, your own.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would be sent, and stop.")]

_FINDING = {
    "severity": str,
    "code": str,
    "message": str,
    "file?": (str, None),
    "line?": (int, None),
}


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
        {"path": path, "sha256": f.sha256, "size": len(f.content), "executable": f.executable}
        for path, f in sorted(checked.files.items())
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
        if findings := _findings(refused.data):
            raise InvalidPackage(findings) from None
        raise
    said = reply.json({"handle": str, "version": str, "url": str, "installUrl?": str})
    install = shlex.join(["sandmarket", "add", one_line(said.get("installUrl", said["url"]))])
    return {key: one_line(said[key]) for key in ("handle", "version", "url")} | {"install": install}


def _findings(refusal: dict[str, Any]) -> list[Finding]:
    """A registry of another version may find what this command did not."""
    if misfit(refusal, {"findings": [_FINDING]}):
        return []
    return [
        Finding(
            "warning" if found["severity"] == "warning" else "error",
            found["code"],
            found["message"],
            found.get("file"),
            found.get("line"),
        )
        for found in refusal["findings"]
    ]


def _size(count: int) -> str:
    if count < KIB:
        return f"{count} B"
    return f"{count / KIB:.1f} KiB" if count < MIB else f"{count / MIB:.1f} MiB"
