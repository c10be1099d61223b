"""Warnings about decks that are blocked, yanked, deprecated or unlicensed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date

from marketplace.cli.terminal import note
from marketplace.core.base.failure import Failure
from marketplace.core.base.licences import licence_notice
from marketplace.core.base.status import UNCHECKED
from marketplace.install.client.addresses import base_url
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.index import Index
from marketplace.install.decks.lockfile import Lock
from marketplace.install.decks.records import Record
from marketplace.install.decks.standing import recall, refresh, status_of


def warn_about(records: Iterable[Record]) -> list[str]:
    """Print and return what registries have already said. It makes no request."""
    listed = sorted((record for record in records if record.registry), key=str)
    return [text for r in listed for text in warn_about_deck(r.name, r.version, r.registry)]


def warn_about_deck(name: str, version: str | None, registry: str) -> list[str]:
    standing = recall(Cache(), registry, name)
    said = standing.status(name, version or "").warnings
    age = "" if standing.heard == date.today().isoformat() else f" (As of {standing.heard}.)"
    return _warn(text + age for text in said)


def warn_about_licences(before: Lock, after: Lock) -> list[str]:
    """Of the decks that are new to a project, those that nobody has licensed for its use."""
    added = (after[name] for name in sorted(after.keys() - before.keys()))
    return _warn(f"{r.name}: {text}" for r in added if (text := licence_notice(r.license)))


def is_blocked(record: Record) -> bool:
    return status_of(Cache(), record).blocked


def ask_registries(lock: Lock) -> list[str]:
    """Bring what is known of the locked decks up to date. Prints and returns what went wrong."""
    return _warn(dict.fromkeys(_problems_in_asking(lock)))


def _problems_in_asking(lock: Lock) -> Iterator[str]:
    registries = {name: record.registry for name, record in lock.items() if record.registry}

    def registry_of(name: str) -> str:
        return base_url(registries[name]) if name in registries else ""

    with Index({}, registry_of, offline=False) as index:
        with suppress(Failure):
            index.versions(list(registries))  # all at once; each answer is kept
        for name in sorted(registries):
            try:
                offered = {record.version for record in index.versions([name])[name]}
            except Failure as failure:
                if not is_blocked(lock[name]):
                    yield f"{UNCHECKED} {failure}"
                continue
            if lock[name].version not in offered:
                yield from refresh(Cache(), [lock[name]])  # a listing leaves out blocked versions
                if not is_blocked(lock[name]):
                    yield f"{registries[name]} no longer lists {lock[name]}."


def _warn(warnings: Iterable[str]) -> list[str]:
    listed = list(warnings)
    for warning in listed:
        note(f"warning: {warning}")
    return listed
