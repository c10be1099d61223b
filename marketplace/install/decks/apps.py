"""Apps, which are whole programs: finding a version, and building its tree with its decks."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from marketplace.core.base import versions
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.git.addresses import require_plain, without_credentials
from marketplace.core.base.paths import check_paths, parents, path_problem
from marketplace.core.base.text import quoted
from marketplace.core.base.tree import Entry
from marketplace.core.base.verdict import warnings_or_raise
from marketplace.core.decks import names
from marketplace.core.decks.constraints import constraint_problem, satisfies
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.protocol import GIT
from marketplace.install.decks import lockfile
from marketplace.install.decks.apply import Vendored, fetch_all, files_of, folder_of
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.commands import require_command_name
from marketplace.install.decks.fetch import (
    download,
    error_context,
    manifest_in,
    open_repository,
    version_tags,
)
from marketplace.install.decks.lockfile import DeckVersion, reachable
from marketplace.install.decks.resolve import Options, Planner, best_version

NAME = re.compile(r"(?!installed\.json$)[A-Za-z0-9_][A-Za-z0-9._-]{0,254}", re.I | re.ASCII)


@dataclass(frozen=True)
class Request:
    source: str  # a deck's name, or a repository
    constraint: str = ""
    commit: str = ""
    name: str = ""


@dataclass(frozen=True)
class App:
    name: str
    record: DeckVersion  # its name is empty unless it is a registry's deck
    manifest: Manifest
    files: FileSet
    entry: str


def find_app(request: Request, options: Options) -> App:
    if request.name:
        require_name(request.name)
    record = _listed(request, options) if request.source.startswith("@") else _tagged(request)
    with error_context(str(record) if record.name else without_credentials(record.url)):
        files = download(record, Cache(), offline=False, whole=True)
        warnings_or_raise(check_paths(files))
        manifest = manifest_in(files, check_entries=True) or Manifest()
        called = record.name or manifest.name or record.url.rstrip("/").removesuffix(".git")
        own_name = re.split("[/:]", called)[-1]
        require_name(request.name or own_name)
        entry = manifest.bin or (request.name if request.name in files else own_name)
        _require_runnable(entry, files)
    return App(request.name or own_name, record, manifest, files, entry)


def require_name(name: str) -> None:
    if not NAME.fullmatch(name) or path_problem(name):
        raise Failure(
            f'{quoted(name)} cannot name an app. Use letters, digits, ".", "_" and "-", '
            "and choose it with --name."
        )
    require_command_name(name)


def is_local(url: str) -> bool:
    """As git tells: a colon before the first slash makes it an address."""
    return url.lower().startswith("file:") or not re.match(r"[^/]{2,}:", url)


def _listed(request: Request, options: Options) -> DeckVersion:
    if request.commit:
        raise Failure("--commit goes with a repository. For a registry's deck, use --version.")
    return best_version(names.fold(request.source), request.constraint or "*", Manifest(), options)


def _tagged(request: Request) -> DeckVersion:
    url, constraint = request.source, request.constraint
    require_plain(url)
    if problem := constraint_problem(constraint or "*"):
        raise Failure(f"{quoted(constraint)} {problem}.")
    if is_local(url) and not url.lower().startswith("file:"):
        url = str(Path(url).resolve())  # an update may run from any folder
    with open_repository(url) as remote:
        tags = {} if request.commit else version_tags(remote.refs())
        if not tags and not constraint:
            commit = remote.resolve(request.commit)
            return DeckVersion("", "", url, GIT, ref=request.commit or "HEAD", commit=commit)
        version = versions.latest(v for v in tags if satisfies(v, constraint or "*"))
        if version is None:
            newest = f"Its latest is {versions.latest(tags)}" if tags else "It has no version tags"
            raise Failure(f"No tag of the repository matches {constraint or '*'}. {newest}.")
        tag = tags[version]
        return DeckVersion("", version, url, GIT, ref=tag, commit=remote.refs().tags[tag])


def _require_runnable(entry: str, files: FileSet) -> None:
    if entry not in files:
        raise Failure(f"It has no script {quoted(entry)}. An app names its script with `bin`.")
    shebang = files[entry].content.partition(b"\n")[0]
    runs_jennifer = re.search(rb"[/\s]jennifer(-tiny)?(\s|$)", shebang)
    if not shebang.startswith(b"#!") or (runs_jennifer and b"run" not in shebang.split()):
        expected = "#!/usr/bin/env -S jennifer run"
        raise Failure(f'{quoted(entry)} needs a first line such as "{expected}".')


def build(app: App, options: Options) -> tuple[dict[str, Entry], list[Vendored]]:
    """The app's whole tree, with the decks that it needs vendored inside, and those decks."""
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
