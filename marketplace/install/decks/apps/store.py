"""Where apps and their commands go, and installed.json, all as jvc has them."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from marketplace.core.base.failure import Failure
from marketplace.core.base.files import File
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.locking import Notify
from marketplace.core.base.paths import collision_key
from marketplace.core.base.shapes import misfit
from marketplace.core.base.tree import Entry, Tree
from marketplace.core.base.writing import Writer, writing
from marketplace.install.decks.apps.finding import NAME, App, Request, require_name
from marketplace.install.decks.placing import Placement
from marketplace.install.decks.project import WORKSPACE
from marketplace.install.decks.repositories import error_context

LEDGER = "installed.json"

Installed = dict[str, str]  # one app's entry in the ledger


@dataclass(frozen=True)
class Place:
    apps: Path
    commands: Path
    is_project: bool = False


def place_for(scope: str) -> Place:
    if scope == "project":
        for folder in (".jvc/apps", "bin"):
            Tree(Path()).mode(f"{folder}/{LEDGER}")  # refuses a link that came with a clone
        return Place(Path(".jvc/apps").resolve(), Path("bin").resolve(), is_project=True)
    if scope != "user":
        prefix = Path("/usr/local" if scope == "system" else scope).resolve()
        return Place(prefix / "share/jvc/apps", prefix / "bin")
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    apps = os.environ.get("JVC_APP_HOME") or data / "jvc/apps"
    commands = os.environ.get("JVC_BIN") or Path.home() / ".local/bin"
    return Place(Path(apps).resolve(), Path(commands).resolve())


def installed_apps(place: Place) -> dict[str, Installed]:
    path = place.apps / LEDGER
    try:
        ledger = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError):
        ledger = None
    if misfit(ledger, {"apps": {"*": {"*": str}}}):
        raise Failure(f"{path} is damaged. Mend it, or delete it and install the apps again.")
    with error_context(str(path)):
        for name in ledger["apps"]:
            require_name(name)
    return dict(ledger["apps"])


def source_of(app: Installed) -> str:
    return app.get("deck") or without_credentials(app.get("url", ""))


class Store:
    def __init__(self, place: Place, writer: Writer, notify: Notify) -> None:
        self.place, self._writer, self._notify = place, writer, notify
        self.apps = installed_apps(place)

    def install(self, app: App, tree: Mapping[str, Entry], entry: Installed) -> None:
        self._require_free(app.name, entry)
        command, script = self.place.commands / app.name, self.place.apps / app.name / app.entry
        target = os.path.relpath(script, command.parent) if self.place.is_project else script
        # The link is made first, under another name: only a rename is then left to fail.
        command.parent.mkdir(parents=True, exist_ok=True)
        draft = command.with_name(f".sandmarket-{os.urandom(4).hex()}")
        draft.symlink_to(target)
        try:
            self._write(app.name, tree, self.apps | {app.name: entry})
            draft.replace(command)
        finally:
            draft.unlink(missing_ok=True)

    def uninstall(self, name: str) -> None:
        self._write(name, {}, {other: app for other, app in self.apps.items() if other != name})
        if self._is_our_command(name):
            (self.place.commands / name).unlink()

    def _write(self, name: str, tree: Mapping[str, Entry], apps: dict[str, Installed]) -> None:
        wanted = {f"{name}/{path}": entry for path, entry in tree.items()}
        folders, owned = [name] if tree else [], self.apps.keys() & {name}
        ledger = File(json.dumps({"apps": apps}, indent=2).encode() + b"\n")
        placement = Placement(self._writer, f"app {name}", wanted, folders, owned)
        placement.apply({LEDGER: ledger}, self._notify)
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
        command = self.place.commands / name
        if os.path.lexists(command) and not self._is_our_command(name):
            raise Failure(f"{command} is another program. Give this app another --name.")

    def _is_our_command(self, name: str) -> bool:
        command = self.place.commands / name
        target = Path(os.path.realpath(command))
        return command.is_symlink() and target.is_relative_to(self.place.apps / name)


@contextmanager
def open_store(place: Place, notify: Notify) -> Iterator[Store]:
    place.apps.mkdir(parents=True, exist_ok=True)
    with writing(place.apps, WORKSPACE, _owns, notify) as writer:
        yield Store(place, writer, notify)


def _owns(path: str) -> bool:
    name, _, inside = path.partition("/")
    return path == LEDGER or (bool(inside) and NAME.fullmatch(name) is not None)


def request_for(name: str, app: Installed) -> Request:
    """What an update asks for."""
    source = app.get("deck") or app.get("url", "")
    return Request(source, app.get("spec", ""), app.get("pinned", ""), name)


def _is_same_source(old: Installed, new: Installed) -> bool:
    if old.get("deck") or new["deck"]:
        return old.get("deck") == new["deck"] and old.get("registry") in (None, new.get("registry"))
    return old.get("url") == new["url"]


def ledger_entry(app: App, request: Request, registry: str) -> Installed:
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
