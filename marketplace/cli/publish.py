"""`sandmarket publish`: check a folder, show what would be sent, and send it."""

import shlex
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlencode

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
from marketplace.cli.terminal import progress
from marketplace.core.base import wire
from marketplace.core.base.archives import check_packed_size, pack
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.findings import Failure, InvalidPackage, report
from marketplace.core.base.limits import KIB, MIB
from marketplace.core.base.text import one_line
from marketplace.core.check import check_folder
from marketplace.install.client import ci
from marketplace.install.client.registry import PUBLISH_SECONDS, Refused, Registry, Unreachable

app = typer.Typer(add_completion=False)

# After a lost answer, the registry may still be checking the package.
ASKING_SECONDS = 20
_NO_ANSWER = (502, 504)  # from a proxy that gave up waiting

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
    namespace = checked.namespace or author
    own = None if ci.publishes_as_job(registry) else registry.authorisation()
    name = "/".join(filter(None, (namespace, checked.slug)))
    require_consent(f"Publish {name} {checked.version} at {registry.url}, for good?", yes)
    with progress("Publishing"):
        # A job's ID token works once, so it is spent only after consent.
        headers = own or ci.job_authorisation(registry, checked.kind, namespace, checked.slug)
        try:
            published = _send(registry, archive, author, headers)
        except Unreachable as problem:
            published = _find_stored(registry, checked, author, headers, problem)
    return {
        "handle": one_line(published.handle),
        "version": one_line(published.version),
        "url": one_line(published.url),
        "install": shlex.join(
            ["sandmarket", "add", one_line(published.installUrl or published.url)]
        ),
    }


def _send(
    registry: Registry, archive: bytes, author: str, headers: dict[str, str]
) -> wire.Published:
    query = f"?{urlencode({'author': author}, errors='replace')}" if author else ""
    headers = headers | {"Content-Type": "application/gzip"}
    try:
        reply = registry.post(
            f"/api/v1/releases{query}", headers=headers, body=archive, seconds=PUBLISH_SECONDS
        )
    except Refused as refused:
        if refused.status in _NO_ANSWER:
            raise Unreachable(str(refused)) from None
        try:  # a registry of another version may find what this command did not
            findings = wire.convert(refused.data, wire.Findings).findings
        except wire.SchemaError:
            findings = []
        raise InvalidPackage(findings) if findings else refused from None
    return reply.decode(wire.Published)


def _find_stored(
    registry: Registry,
    checked: CheckedPackage,
    author: str,
    headers: dict[str, str],
    problem: Unreachable,
) -> wire.Published:
    """The upload got no answer, so ask whether it was stored."""
    again = "Publishing again is safe: a version is never stored twice."
    try:
        namespace = checked.namespace or author.lower() or _own_namespace(registry)
        stored = _await_version(registry, checked, namespace, headers)
    except Failure:
        raise Failure(f"{problem} Whether the version was stored is unknown. {again}") from None
    name = one_line(f"{namespace}/{checked.slug}@{checked.version}")
    if stored is None:
        raise Failure(f"{problem} {name} is not stored so far. {again}")
    sent = {path: checked.files[path].sha256 for path in checked.installed_paths}
    if stored.manifest != checked.manifest or {f.path: f.sha256 for f in stored.files} != sent:
        raise Failure(f"{name} is already published, with other contents. Raise the version.")
    return wire.Published(handle=stored.handle, version=stored.version, url=stored.url)


def _own_namespace(registry: Registry) -> str:
    me = registry.get("/api/v1/auth/whoami", headers=registry.authorisation()).decode(wire.Identity)
    return me.token.limit.removeprefix("@").partition("/")[0] or me.login


def _await_version(
    registry: Registry, checked: CheckedPackage, namespace: str, headers: dict[str, str]
) -> wire.VersionInfo | None:
    parts = (f"{checked.kind}s", namespace, checked.slug, checked.version)
    path = "/api/v1/" + "/".join(quote(part, safe="+", errors="replace") for part in parts)
    deadline = time.monotonic() + ASKING_SECONDS
    while True:
        try:  # with the token, which takes the request past any cache
            return registry.get(path, headers=headers).decode(wire.VersionInfo)
        except Refused as refused:
            if refused.status != 404:
                raise
        if time.monotonic() >= deadline:
            return None
        time.sleep(2)


def _size(count: int) -> str:
    if count < KIB:
        return f"{count} B"
    return f"{count / KIB:.1f} KiB" if count < MIB else f"{count / MIB:.1f} MiB"
