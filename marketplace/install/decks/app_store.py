"""Where apps and their commands go, and installed.json, all as jvc has them."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.locking import Notify
from marketplace.core.base.paths import collision_key
from marketplace.core.base.tree import Entry, Link, Tree
from marketplace.core.base.wire import SchemaError, decode
from marketplace.core.base.writing import Writer, create, writing
from marketplace.install.decks.apps import NAME, App, Request, require_name
from marketplace.install.decks.commands import can_link, launchers, launches
from marketplace.install.decks.fetch import error_context
from marketplace.install.decks.project import WORKSPACE
from marketplace.install.decks.sync import TreeSync

INSTALLED_FILE = "installed.json"

Installed = dict[str, str]  # one app's entry in installed.json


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
    def __init__(self, folders: AppFolders, writer: Writer, notify: Notify) -> None:
        self.folders, self._writer, self._notify = folders, writer, notify
        self.apps = installed_apps(folders)

    def install(self, app: App, tree: Mapping[str, Entry], entry: Installed) -> None:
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

    def _commands_of(self, app: App) -> dict[str, Entry]:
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

    def _write(self, name: str, tree: Mapping[str, Entry], apps: dict[str, Installed]) -> None:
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
