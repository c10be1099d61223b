"""What an install did, and warnings about blocked, yanked, deprecated or unlicensed decks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from marketplace.cli.output import plural
from marketplace.cli.terminal import Cell, columns, heading, line, note
from marketplace.core.base.findings import Failure
from marketplace.core.base.licences import licence_notice
from marketplace.core.base.status import UNCHECKED
from marketplace.core.decks import engines
from marketplace.core.decks.engines import Engine
from marketplace.core.decks.protocol import GIT
from marketplace.install.client.addresses import base_url
from marketplace.install.decks import lockfile
from marketplace.install.decks.apply import Outcome, Vendored
from marketplace.install.decks.cache import Cache
from marketplace.install.decks.lockfile import DeckVersion, Lock
from marketplace.install.decks.registry import Index
from marketplace.install.decks.status import KnownStatus, known_status, refresh, status_of

ENGINE_SKIPPED = "The engine check was skipped: no Jennifer interpreter was found."

Capabilities = dict[str, list[str]]  # the decks that need each

_MEANINGS = {"net": "uses the network", "exec": "runs programs", "sql": "opens databases"}
_MARKS = {
    "added": ("+", "green"),
    "updated": ("~", "yellow"),
    "installed": ("+", "green"),
    "removed": ("-", "red"),
}
_NAMES_SHOWN = 4


def capabilities_of(decks: Sequence[Vendored]) -> Capabilities:
    found: Capabilities = {}
    for deck in decks:
        for capability in deck.capabilities:
            found.setdefault(capability, []).append(deck.record.name)
    return dict(sorted(found.items()))


def warn_about_engine(engine: Engine | None, capabilities: Capabilities) -> None:
    if engine is None:
        note(ENGINE_SKIPPED)
    elif engine.name.lower() == engines.TINY and capabilities:
        note(f"{engines.TINY} lacks {', '.join(capabilities)}, so code that uses it will not load.")


def as_json(outcome: Outcome, engine: Engine | None, warnings: list[str]) -> dict[str, Any]:
    return {
        "decks": lockfile.lock_as_json(outcome.after),
        "vendored": [deck.record.name for deck in outcome.decks],
        "changes": [
            {"change": change, "name": name, "from": old and old.version, "to": new and new.version}
            for change, name, old, new in _changes(outcome)
        ],
        "commands": _commands(outcome),
        "capabilities": capabilities_of(outcome.decks),
        "engine": engine and str(engine),
        "warnings": warnings,
    }


def show_changes(outcome: Outcome) -> None:
    rows: list[list[Cell]] = [
        [(f"{_MARKS[change][0]} {name}", _MARKS[change][1]), _versions(old, new), approval(new)]
        for change, name, old, new in _changes(outcome)
    ]
    columns(rows)
    commands = [
        (path, name) for path, name in _commands(outcome).items() if name in outcome.written
    ]
    if commands:
        heading("Commands")
        columns([[path, (f"from {name}", "dim")] for path, name in commands])


def show_capabilities(capabilities: Mapping[str, Sequence[str]]) -> None:
    heading("Capabilities")
    rows: list[list[Cell]] = [
        [(capability, "yellow"), _MEANINGS.get(capability, "unknown"), (_some(decks), "dim")]
        for capability, decks in capabilities.items()
    ]
    columns(rows or [["none declared"]])


def show_outcome(outcome: Outcome) -> None:
    count = plural(len(outcome.decks), "deck")
    if changed := any(_changes(outcome)):
        show_changes(outcome)
        if capabilities := capabilities_of(outcome.decks):
            show_capabilities(capabilities)
        line()
    changed_names = {name for _, name, _, _ in _changes(outcome)}
    kept = (deck.record for deck in outcome.decks if deck.record.name not in changed_names)
    columns([[it.name, _version(it), approval(it)] for it in kept if is_approved(it)])
    line((f"{'Done' if changed else 'Up to date'}: {count} in vendor/.", "green"))
    if left_out := len(outcome.after) - len(outcome.decks):
        line((f"Pass --dev for {plural(left_out, 'more deck')}, locked for development.", "dim"))


def _changes(outcome: Outcome) -> Iterator[tuple[str, str, DeckVersion | None, DeckVersion | None]]:
    for name in sorted(outcome.before | outcome.after):
        old, new = outcome.before.get(name), outcome.after.get(name)
        if old is None or new is None:
            yield "added" if new else "removed", name, old, new
        elif old != new:
            yield "updated", name, old, new
        elif name in outcome.written:
            yield "installed", name, None, new


def approval(record: DeckVersion | None) -> Cell:
    """As its registry last said, since anyone can edit a lockfile."""
    if not record or not is_approved(record):
        return ""
    return "approved" + _age(known_status(Cache(), record.registry, record.name)), "green"


def is_approved(record: DeckVersion) -> bool:
    return "approved" in status_of(Cache(), record).labels


def _age(known: KnownStatus) -> str:
    return "" if known.heard == date.today().isoformat() else f" (As of {known.heard}.)"


def _versions(old: DeckVersion | None, new: DeckVersion | None) -> str:
    described = [_version(record) for record in (old, new) if record]
    if old and new and old.registry != new.registry:
        described[-1] += f" from {new.registry or 'git'}"
    return " → ".join(dict.fromkeys(described))


def _version(record: DeckVersion) -> str:
    return f"{record.version} (git {record.commit[:8]})" if record.kind == GIT else record.version


def _commands(outcome: Outcome) -> dict[str, str]:
    shipping = (deck for deck in outcome.decks if deck.script)
    return {f"{outcome.bin_dir}/{deck.command}": deck.record.name for deck in shipping}


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def warn_about(records: Iterable[DeckVersion]) -> list[str]:
    """Print and return what registries have already said. It makes no request."""
    listed = sorted((record for record in records if record.registry), key=str)
    return [text for r in listed for text in warn_about_deck(r.name, r.version, r.registry)]


def warn_about_deck(name: str, version: str | None, registry: str) -> list[str]:
    known = known_status(Cache(), registry, name)
    said = known.status(name, version or "").warnings
    return _warn(text + _age(known) for text in said)


def warn_about_licences(before: Lock, after: Lock) -> list[str]:
    """Of the decks that are new to a project, those that nobody has licensed for its use."""
    added = (after[name] for name in sorted(after.keys() - before.keys()))
    return _warn(f"{r.name}: {text}" for r in added if (text := licence_notice(r.license)))


def is_blocked(record: DeckVersion) -> bool:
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
