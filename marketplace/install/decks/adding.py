"""Adding a deck and installing it in one step, as the command on a deck's page does."""

from marketplace.core.base.failure import Failure
from marketplace.core.base.versions import is_prerelease
from marketplace.core.decks import names
from marketplace.core.decks.constraints import core
from marketplace.core.decks.editing import require_valid
from marketplace.install.client.addresses import base_url
from marketplace.install.decks.lockfile import Lock
from marketplace.install.decks.planning import Options, Planner
from marketplace.install.decks.project import Project
from marketplace.install.decks.scopes import registry_for, same_registry, scope_key
from marketplace.install.decks.starting import new_manifest, project_name


def add(
    project: Project, name: str, constraint: str | None, page: str | None, options: Options
) -> Lock:
    """Edits the manifest in memory, and returns the versions to install.

    `page` is the registry whose page named the deck. The deck's scope is mapped to it, and so
    is each scope that the deck brings into the project and that nothing else maps.
    """
    wants_latest = constraint == "latest"
    constraint = None if wants_latest else constraint
    require_valid("decks", name, constraint or "*")
    name, page = names.fold(name), page and base_url(page)
    if project.content is None:
        project.content = new_manifest(project_name(project.writer.root))
    before, lock = project.manifest(), project.lock or {}
    in_use = {scope_key(deck) for deck in [*before.decks, *before.dev_decks, *lock]}
    if page:
        _map_scope(project, name, page, options)
    if not wants_latest:
        constraint = constraint or before.decks.get(name)
    project.edit("decks", name, constraint or "*")
    manifest = project.manifest()

    def registry_of(deck: str) -> str:
        offered = None if scope_key(deck) in in_use else page
        return registry_for(deck, manifest.registries, options.registry or offered)

    planner = Planner(manifest, lock, options, registry_of)
    chosen = planner.update([name]) if wants_latest else planner.install(explain=False)
    if page and "*" not in manifest.registries:
        listed = {scope_key(deck) for deck, record in chosen.items() if record.registry == page}
        for scope in sorted(listed - in_use - manifest.registries.keys()):
            project.edit("registries", scope, page)
    if not constraint and not is_prerelease(version := chosen[name].version):
        project.edit("decks", name, f"^{core(version)}")
    return chosen


def _map_scope(project: Project, name: str, page: str, options: Options) -> None:
    manifest, key, scope = project.manifest(), scope_key(name), names.split(name)[0]
    if name in manifest.sources:
        raise Failure(
            f"[sources] takes {name} from git, so it cannot come from {page}. "
            f"To change that: sandmarket deck source {name}"
        )
    current = _registry_in_use(project, name, options)
    if current and not same_registry(current, page):
        raise Failure(
            f"This project takes @{scope} from {current}, and a scope has only one registry. "
            f"To move all of its decks: sandmarket deck registry {scope} {page}"
        )
    if key not in manifest.registries:
        project.edit("registries", key, page)


def _registry_in_use(project: Project, name: str, options: Options) -> str | None:
    """None where nothing in the project ties the deck's scope to a registry yet."""
    manifest, key = project.manifest(), scope_key(name)
    if key in manifest.registries:
        return manifest.registries[key]
    for record in (project.lock or {}).values():
        if record.registry and scope_key(record.name) == key:
            return record.registry
    others = {*manifest.decks, *manifest.dev_decks} - {name, *manifest.sources}
    is_used = key in map(scope_key, others)
    return registry_for(name, manifest.registries, options.registry) if is_used else None
