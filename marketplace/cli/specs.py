"""The packages named on a command line: reading them, and completing them in a shell."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

from marketplace.cli.output import note_registry
from marketplace.cli.terminal import note
from marketplace.core.base.findings import Failure, InvalidPackage
from marketplace.core.base.wire import SearchResults
from marketplace.core.workflows.layout import FOLDER
from marketplace.install.client.addresses import base_url, choose_registry
from marketplace.install.client.registry import Registry
from marketplace.install.policy import NAME as POLICY
from marketplace.install.policy import Policy, read_policy
from marketplace.install.workflows import lockfile, spec
from marketplace.install.workflows.project import current_lock, find_root

# Scripts pass one --registry to every verb. A note says where the lockfile overrules it.
LockedRegistryOption = Annotated[
    str | None, typer.Option("--registry", hidden=True, callback=note_registry)
]


def parse(text: str) -> spec.PackageSpec:
    try:
        return spec.parse(text)
    except Failure as problem:
        raise typer.BadParameter(str(problem)) from None


def parse_workflow(text: str, verb: str) -> spec.PackageSpec:
    """An installed workflow may also be named by its folder or, failing that, its slug."""
    lock = current_lock(Path.cwd())
    by_folder = [handle for handle, it in lock.items() if it.folder == f"{FOLDER}/{text}"]
    handles = by_folder or [handle for handle in lock if handle.partition("/")[2] == text]
    named = parse(handles[0] if len(handles) == 1 else text)
    if named.is_deck:
        raise typer.BadParameter(f"That is a deck. Use `sandmarket deck {verb}`.")
    if named.git and named.handle not in lock:
        same = [handle for handle, it in lock.items() if it.registry == named.registry]
        return replace(named, handle=same[0]) if len(same) == 1 else named
    return named


def registry_for(handle: str | None, option: str | None, lock: lockfile.Lock) -> str:
    """A workflow stays with its registry, and a project's only registry is its default."""
    lock = {name: installed for name, installed in lock.items() if not installed.commit}
    if handle in lock:
        note_locked_registries(option, {handle: lock[handle]})
        return lock[handle].registry
    used = {installed.registry for installed in lock.values()}
    return used.pop() if len(used) == 1 and not option else choose_registry(option)


def registry_to_search(option: str | None, policy: Policy) -> str:
    """Only `--registry` leads outside the policy: a lockfile or an old login does not."""
    lock = current_lock(Path.cwd())
    lock = {name: it for name, it in lock.items() if not policy.source_breaches(name, it.registry)}
    if option or policy.registries is None:
        return registry_for(None, option, lock)
    with suppress(Failure):
        if (site := registry_for(None, None, lock)) in policy.sites:
            return site
    if not policy.sites:
        raise Failure(f"{POLICY} allows no registry. To search one anyway, pass --registry URL.")
    return policy.sites[0]


def current_policy() -> Policy:
    return read_policy(find_root(Path.cwd()))


def note_locked_registries(option: str | None, lock: lockfile.Lock) -> None:
    for handle, installed in lock.items():
        if option and not installed.commit and base_url(option) != installed.registry:
            note(f"{handle} comes from {installed.registry}, as {lockfile.NAME} says.")


def complete_installed(incomplete: str) -> list[str]:
    return [handle for handle in current_lock(Path.cwd()) if handle.startswith(incomplete)]


def complete_published(ctx: typer.Context, incomplete: str) -> list[str]:
    author, slash, slug = incomplete.partition("/")
    asked = {"q": slug, "author": author} if slash else {"q": incomplete}
    try:
        policy = current_policy()
        site = registry_to_search(ctx.params.get("registry"), policy)
        query = urlencode([*asked.items(), *policy.search_filters])
        reply = Registry(site).get(f"/api/v1/search?{query}", timeout=1, retries=False)
        found = reply.decode(SearchResults)
    except (Failure, InvalidPackage, OSError):
        return []
    handles = (result.handle for result in found.results)
    return [handle for handle in handles if spec.HANDLE.fullmatch(handle.removeprefix("@"))]
