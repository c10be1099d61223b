"""The best version of one deck, whatever it needs in turn."""

from dataclasses import replace

from marketplace.core.base.failure import Failure
from marketplace.core.decks import names
from marketplace.core.decks.editing import require_valid
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.resolver import resolve
from marketplace.install.decks.choosing import require_sound, where_it_was_sought
from marketplace.install.decks.index import Index
from marketplace.install.decks.planning import Options
from marketplace.install.decks.records import Record
from marketplace.install.decks.scopes import registry_for


def best_version(name: str, constraint: str, manifest: Manifest, options: Options) -> Record:
    """`manifest` says where decks come from."""
    require_valid("decks", name, constraint)
    name = names.fold(name)

    def registry_of(deck: str) -> str:
        return registry_for(deck, manifest.registries, options.registry)

    with Index(manifest.sources, registry_of, options.offline) as index:
        records = index.versions([name])[name]
        if not records:
            raise Failure(f"There is no deck {name}. {where_it_was_sought(index, name)}")
    alone = [replace(record.candidate(), requires={}, conflicts={}) for record in records]
    chosen = resolve(
        {name: constraint}, lambda _: {name: alone}, engine=options.engine, root_label="the request"
    )
    best: Record = chosen[name].record
    require_sound(best)
    return best
