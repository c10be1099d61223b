"""The packages named on a command line: reading them, and completing them in a shell."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

from marketplace.cli.terminal import note
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File
from marketplace.core.base.tree import Tree
from marketplace.install.client.addresses import base_url, choose_registry
from marketplace.install.client.registry import Registry
from marketplace.install.workflows import lockfile, wanted
from marketplace.install.workflows.project import find_root

# Scripts pass one --registry to every verb. Where the lockfile names another, `mention` says so.
LockedRegistryOption = Annotated[str | None, typer.Option("--registry", hidden=True)]


def parse(text: str) -> wanted.Wanted:
    try:
        return wanted.parse(text)
    except Failure as problem:
        raise typer.BadParameter(str(problem)) from None


def parse_workflow(text: str, verb: str) -> wanted.Wanted:
    named = parse(text)
    if named.is_deck:
        raise typer.BadParameter(f"That is a deck. Use `sandmarket deck {verb}`.")
    return named


def registry_for(handle: str | None, option: str | None, lock: lockfile.Lock) -> str:
    """A workflow stays with its registry, and a project's only registry is its default."""
    if handle in lock:
        mention(option, {handle: lock[handle]})
        return lock[handle].registry
    used = {installed.registry for installed in lock.values()}
    return used.pop() if len(used) == 1 and not option else choose_registry(option)


def mention(option: str | None, lock: lockfile.Lock) -> None:
    for handle, installed in lock.items():
        if option and base_url(option) != installed.registry:
            note(f"{handle} comes from {installed.registry}, as {lockfile.NAME} says.")


def current_lock() -> lockfile.Lock:
    """For a glance that must neither wait nor fail."""
    try:
        found = Tree(find_root(Path.cwd())).entry(lockfile.NAME)
        return lockfile.loads(found) if isinstance(found, File) else {}
    except (Failure, OSError):
        return {}


def complete_installed(incomplete: str) -> list[str]:
    return [handle for handle in current_lock() if handle.startswith(incomplete)]


def complete_published(ctx: typer.Context, incomplete: str) -> list[str]:
    author, slash, slug = incomplete.partition("/")
    query = urlencode({"q": slug, "author": author} if slash else {"q": incomplete})
    try:
        registry = Registry(registry_for(None, ctx.params.get("registry"), current_lock()))
        reply = registry.get(f"/api/v1/search?{query}", timeout=1, retries=False)
        found = reply.json({"results": [{"handle": str}]})
    except Failure:
        return []
    handles = (result["handle"] for result in found["results"])
    return [handle for handle in handles if wanted.HANDLE.fullmatch(handle.removeprefix("@"))]
