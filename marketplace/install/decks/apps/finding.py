"""From what someone asks for to the files of one version of an app."""

import re
from dataclasses import dataclass
from pathlib import Path

from marketplace.core.base import versions
from marketplace.core.base.failure import Failure
from marketplace.core.base.files import FileSet
from marketplace.core.base.git.addresses import require_plain, without_credentials
from marketplace.core.base.paths import check_paths, path_problem
from marketplace.core.base.text import quoted
from marketplace.core.base.verdict import warnings_or_raise
from marketplace.core.decks import names
from marketplace.core.decks.constraints import constraint_problem, satisfies
from marketplace.core.decks.manifest import Manifest
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.downloads import download
from marketplace.install.decks.interpreter import require_command_name
from marketplace.install.decks.planning import Options
from marketplace.install.decks.querying import best_version
from marketplace.install.decks.records import GIT, Record
from marketplace.install.decks.repositories import (
    error_context,
    manifest_in,
    open_repository,
    version_tags,
)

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
    record: Record  # its name is empty unless it is a registry's deck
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


def _listed(request: Request, options: Options) -> Record:
    if request.commit:
        raise Failure("--commit goes with a repository. For a registry's deck, use --version.")
    return best_version(names.fold(request.source), request.constraint or "*", Manifest(), options)


def _tagged(request: Request) -> Record:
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
            return Record("", "", url, GIT, ref=request.commit or "HEAD", commit=commit)
        version = versions.latest(v for v in tags if satisfies(v, constraint or "*"))
        if version is None:
            newest = f"Its latest is {versions.latest(tags)}" if tags else "It has no version tags"
            raise Failure(f"No tag of the repository matches {constraint or '*'}. {newest}.")
        tag = tags[version]
        return Record("", version, url, GIT, ref=tag, commit=remote.refs().tags[tag])


def _require_runnable(entry: str, files: FileSet) -> None:
    if entry not in files:
        raise Failure(f"It has no script {quoted(entry)}. An app names its script with `bin`.")
    shebang = files[entry].content.partition(b"\n")[0]
    runs_jennifer = re.search(rb"[/\s]jennifer(-tiny)?(\s|$)", shebang)
    if not shebang.startswith(b"#!") or (runs_jennifer and b"run" not in shebang.split()):
        expected = "#!/usr/bin/env -S jennifer run"
        raise Failure(f'{quoted(entry)} needs a first line such as "{expected}".')
