"""An app's whole tree, with the decks that it needs vendored inside."""

from dataclasses import replace

from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File
from marketplace.core.base.paths import check_paths, parents
from marketplace.core.base.tree import Entry
from marketplace.core.base.verdict import warnings_or_raise
from marketplace.install.decks import lockfile
from marketplace.install.decks.apps.finding import App, is_local
from marketplace.install.decks.planning import Options, Planner
from marketplace.install.decks.repositories import error_context
from marketplace.install.decks.staleness import reachable
from marketplace.install.decks.vendoring import Vendored, fetch_all, files_of, folder_of


def build(app: App, options: Options) -> tuple[dict[str, Entry], list[Vendored]]:
    with error_context(app.name):
        decks = fetch_all(_choose(app, options).values(), options)
        taken = {folder_of(deck.record.name) for deck in decks}
        tree: dict[str, Entry] = {
            path: file for path, file in app.files.items() if taken.isdisjoint(parents(path))
        }
        tree |= {app.entry: File(app.files[app.entry].content, executable=True), **files_of(decks)}
        warnings_or_raise(check_paths(tree))
    return tree, decks


def _choose(app: App, options: Options) -> lockfile.Lock:
    """The app's own lockfile counts, for the decks that suit the registries and engine here."""
    options = replace(options, subject="the app")
    manifest = replace(app.manifest, dev_decks={})
    if not is_local(app.record.url):
        for name, url in manifest.sources.items():
            if is_local(url):
                raise Failure(f"Its [sources] would take {name} from a path on this machine.")
    shipped = app.files.get(lockfile.NAME)
    lock = reachable(lockfile.parse(shipped.content), manifest.decks) if shipped else {}
    has_moved = Planner(manifest, lock, options).has_moved
    kept = {
        name: record
        for name, record in lock.items()
        if not has_moved(record) and (not options.engine or options.engine.runs(record.engines))
    }
    return Planner(manifest, kept, options).install(explain=False)
