"""Apps, which are whole programs: finding and building one, and the store shared with jvc."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from marketplace.core.base import versions
from marketplace.core.base.checked import warnings_or_raise
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Failure
from marketplace.core.base.git.addresses import require_plain, without_credentials
from marketplace.core.base.paths import check_paths, collision_key, parents, path_problem
from marketplace.core.base.status import Status
from marketplace.core.base.text import quoted
from marketplace.core.base.tree import FileOrLink, Link, Notify, Tree
from marketplace.core.base.wire import SchemaError, decode
from marketplace.core.base.writing import TreeWriter, create, writing
from marketplace.core.decks import names
from marketplace.core.decks.constraints import constraint_problem, satisfies
from marketplace.core.decks.manifest import Manifest
from marketplace.core.decks.protocol import GIT
from marketplace.install.decks import lockfile
from marketplace.install.decks.apply import Vendored, fetch_all, files_of, folder_of
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.commands import can_link, launchers, launches, require_command_name
from marketplace.install.decks.fetch import (
    download,
    error_context,
    manifest_in,
    open_repository,
    version_tags,
)
from marketplace.install.decks.lockfile import DeckVersion, reachable
from marketplace.install.decks.project import WORKSPACE
from marketplace.install.decks.resolve import Options, Planner, best_version
from marketplace.install.decks.sync import TreeSync
from marketplace.install.policy import require

NAME = re.compile(r"(?!installed\.json$)[A-Za-z0-9_][A-Za-z0-9._-]{0,254}", re.I | re.ASCII)
INSTALLED_FILE = "installed.json"

Installed = dict[str, str]  # one app's entry in installed.json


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
    record = (_listed if request.source.startswith("@") else _tagged)(request, options)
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
    best = best_version(names.fold(request.source), request.constraint or "*", Manifest(), options)
    status = Status(best.name, best.version, approved=best.approved)
    require(options.policy.approval_breaches(status), str(best))
    return best


def _tagged(request: Request, options: Options) -> DeckVersion:
    url, constraint = request.source, request.constraint
    require_plain(url)
    if problem := constraint_problem(constraint or "*"):
        raise Failure(f"{quoted(constraint)} {problem}.")
    if is_local(url) and not url.lower().startswith("file:"):
        url = str(Path(url).resolve())  # an update may run from any folder
    require(options.policy.source_breaches("The app", f"git+{url}"), "this app")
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


def build(app: App, options: Options) -> tuple[dict[str, FileOrLink], list[Vendored]]:
    """The app's whole tree, with the decks that it needs vendored inside, and those decks."""
    with error_context(app.name):
        decks = fetch_all(_choose(app, options).values(), options)
        taken = {folder_of(deck.record.name) for deck in decks}
        tree: dict[str, FileOrLink] = {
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


@dataclass
class _InstalledFile:
    apps: dict[str, Installed]


@dataclass(frozen=True)
class AppFolders:
    apps: Path
    commands: Path
    is_project: bool = False


def app_folders(scope: str) -> AppFolders:
    if scope == "project":
        for folder in (".jvc/apps", "bin"):
            Tree(Path()).mode(f"{folder}/{INSTALLED_FILE}")  # refuses a link that came with a clone
        return AppFolders(Path(".jvc/apps").resolve(), Path("bin").resolve(), is_project=True)
    if scope != "user":
        prefix = Path("/usr/local" if scope == "system" else scope).resolve()
        return AppFolders(prefix / "share/jvc/apps", prefix / "bin")
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    apps = os.environ.get("JVC_APP_HOME") or data / "jvc/apps"
    commands = os.environ.get("JVC_BIN") or Path.home() / ".local/bin"
    return AppFolders(Path(apps).resolve(), Path(commands).resolve())


def installed_apps(folders: AppFolders) -> dict[str, Installed]:
    path = folders.apps / INSTALLED_FILE
    try:
        apps = decode(path.read_bytes(), _InstalledFile).apps
    except FileNotFoundError:
        return {}
    except SchemaError:
        advice = "Mend it, or delete it and install the apps again."
        raise Failure(f"{path} is damaged. {advice}") from None
    with error_context(str(path)):
        for name in apps:
            require_name(name)
    return apps


def source_of(app: Installed) -> str:
    return app.get("deck") or without_credentials(app.get("url", ""))


class Store:
    def __init__(self, folders: AppFolders, writer: TreeWriter, notify: Notify) -> None:
        self.folders, self._writer, self._notify = folders, writer, notify
        self.apps = installed_apps(folders)

    def install(self, app: App, tree: Mapping[str, FileOrLink], entry: Installed) -> None:
        self._require_free(app.name, entry)
        folder = self.folders.commands
        folder.mkdir(parents=True, exist_ok=True)
        commands = self._commands_of(app)
        for name in commands:
            if os.path.lexists(folder / name) and not self._is_command_of(app.name, folder / name):
                raise Failure(f"{folder / name} is another program. Give this app another --name.")
        # The commands are drafted first, so that only a rename is left to fail after the write.
        with tempfile.TemporaryDirectory(prefix=".sandmarket-", dir=folder) as drafts:
            for name, command in commands.items():
                create(Path(drafts, name), command)
            self._write(app.name, tree, self.apps | {app.name: entry})
            for name in commands:
                Path(drafts, name).replace(folder / name)

    def uninstall(self, name: str) -> None:
        self._write(name, {}, {other: app for other, app in self.apps.items() if other != name})
        for command in (self.folders.commands / name, self.folders.commands / f"{name}.cmd"):
            if self._is_command_of(name, command):
                command.unlink()

    def _commands_of(self, app: App) -> dict[str, FileOrLink]:
        script = self.folders.apps / app.name / app.entry
        if can_link(self.folders.commands):
            return {
                app.name: Link(self._relative(script) if self.folders.is_project else str(script))
            }
        return launchers(app.name, self._relative(script), app.files[app.entry])

    def _relative(self, path: Path) -> str:
        """The way there from the commands' folder. On another drive, that is the whole path."""
        if path.drive == self.folders.commands.drive:
            path = Path(os.path.relpath(path, self.folders.commands))
        return path.as_posix()

    def _write(self, name: str, tree: Mapping[str, FileOrLink], apps: dict[str, Installed]) -> None:
        wanted = {f"{name}/{path}": entry for path, entry in tree.items()}
        kept, owned = [name] if tree else [], self.apps.keys() & {name}
        listing = File(json.dumps({"apps": apps}, indent=2).encode() + b"\n")
        sync = TreeSync(self._writer, f"app {name}", wanted, kept, owned)
        sync.apply({INSTALLED_FILE: listing}, self._notify)
        self.apps = apps

    def _require_free(self, name: str, entry: Installed) -> None:
        for other, app in self.apps.items():
            is_same = other == name and _is_same_source(app, entry)
            if collision_key(other) == collision_key(name) and not is_same:
                origin = " at ".join(filter(None, [source_of(app), app.get("registry")]))
                raise Failure(
                    f"The app {other} is already installed from {origin}. "
                    "Uninstall it, or give this one another --name."
                )

    def _is_command_of(self, name: str, command: Path) -> bool:
        folder = self.folders.apps / name
        if command.is_symlink():
            return Path(os.path.realpath(command)).is_relative_to(folder)
        return launches(command, [folder.as_posix(), self._relative(folder)])


@contextmanager
def open_store(folders: AppFolders, notify: Notify) -> Iterator[Store]:
    folders.apps.mkdir(parents=True, exist_ok=True)
    with writing(folders.apps, WORKSPACE, _owns, notify) as writer:
        yield Store(folders, writer, notify)


def _owns(path: str) -> bool:
    name, _, inside = path.partition("/")
    return path == INSTALLED_FILE or (bool(inside) and NAME.fullmatch(name) is not None)


def request_for(name: str, app: Installed) -> Request:
    """What an update asks for."""
    source = app.get("deck") or app.get("url", "")
    return Request(source, app.get("spec", ""), app.get("pinned", ""), name)


def _is_same_source(old: Installed, new: Installed) -> bool:
    if old.get("deck") or new["deck"]:
        return old.get("deck") == new["deck"] and old.get("registry") in (None, new.get("registry"))
    return old.get("url") == new["url"]


def installed_entry(app: App, request: Request, registry: str) -> Installed:
    """`registry` is where its decks came from by default. An update must not look elsewhere."""
    record = app.record
    ours = {
        "registry": registry,
        "checksum": record.checksum,
        "pinned": request.commit and record.commit,
    }
    return {
        "url": record.url,
        "version": record.version or app.manifest.version,
        "ref": record.ref,
        "commit": record.commit,
        "entry": app.entry,
        "deck": record.name,
        "spec": request.constraint,
        **{key: value for key, value in ours.items() if value},
    }
