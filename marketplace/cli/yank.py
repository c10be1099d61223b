"""`sandmarket yank`: withdraw a version of a workflow or a deck."""

from pathlib import Path
from typing import Annotated

import typer

from marketplace.cli.destination import destination, destination_of_page
from marketplace.cli.output import JsonOption, RegistryOption, print_json, say
from marketplace.core.base.versions import is_version
from marketplace.core.decks.reading import load_manifest, manifest_name
from marketplace.install.client.registry import Registry
from marketplace.install.workflows.spec import PackageSpec, parse

app = typer.Typer(add_completion=False)


@app.command()
def yank(
    package: Annotated[str, typer.Argument(help="HANDLE@VERSION, or the version's page.")],
    version: Annotated[str | None, typer.Argument(help="If not part of the first.")] = None,
    reason: Annotated[str, typer.Option(help="Shown on the version's page.")] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Restore a yanked version.")] = False,
    registry: RegistryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw a version. Installs that pin it keep working."""
    spec = parse(package)
    version = version or spec.range
    if not version or not is_version(version):
        raise typer.BadParameter("Name one exact version, as in acme/review-loop@1.2.0.")

    site = Registry(_registry_of(spec, registry))
    body = {"handle": spec.handle, "version": version, "reason": reason}
    path = "/api/v1/unyank" if undo else "/api/v1/yank"
    reply = site.post(path, headers=site.authorisation(), json=body)
    if as_json:
        print_json(reply.json())
    else:
        say(f"{'Restored' if undo else 'Yanked'} {spec.handle}@{version} at {site.url}")


def _registry_of(spec: PackageSpec, option: str | None) -> str:
    if spec.registry:
        return destination_of_page(option, spec.registry)
    has_manifest = spec.is_deck and manifest_name(path.name for path in Path().iterdir())
    registries = load_manifest(Path()).registries if has_manifest else {}
    return destination(option, spec.handle.lower().lstrip("@").partition("/")[0], registries)
