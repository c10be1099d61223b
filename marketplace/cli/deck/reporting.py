"""What an install did, for people and for programs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from marketplace.cli.output import plural
from marketplace.cli.terminal import Cell, columns, heading, line, note
from marketplace.core.decks import engines
from marketplace.core.decks.engines import Engine
from marketplace.install.decks import lockfile
from marketplace.install.decks.landing import Outcome
from marketplace.install.decks.records import GIT, Record
from marketplace.install.decks.vendoring import Vendored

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
        "decks": {name: lockfile.as_json(record) for name, record in sorted(outcome.after.items())},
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
        [(f"{_MARKS[change][0]} {name}", _MARKS[change][1]), _versions(old, new)]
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
    line((f"{'Done' if changed else 'Up to date'}: {count} in vendor/.", "green"))
    if left_out := len(outcome.after) - len(outcome.decks):
        line((f"Pass --dev for {plural(left_out, 'more deck')}, locked for development.", "dim"))


def _changes(outcome: Outcome) -> Iterator[tuple[str, str, Record | None, Record | None]]:
    for name in sorted(outcome.before | outcome.after):
        old, new = outcome.before.get(name), outcome.after.get(name)
        if old is None or new is None:
            yield "added" if new else "removed", name, old, new
        elif old != new:
            yield "updated", name, old, new
        elif name in outcome.written:
            yield "installed", name, None, new


def _versions(old: Record | None, new: Record | None) -> str:
    described = [_version(record) for record in (old, new) if record]
    if old and new and old.registry != new.registry:
        described[-1] += f" from {new.registry or 'git'}"
    return " → ".join(dict.fromkeys(described))


def _version(record: Record) -> str:
    return f"{record.version} (git {record.commit[:8]})" if record.kind == GIT else record.version


def _commands(outcome: Outcome) -> dict[str, str]:
    shipping = (deck for deck in outcome.decks if deck.script)
    return {f"{outcome.bin_dir}/{deck.command}": deck.record.name for deck in shipping}


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
