"""What a deck can do, with all that it pulls in. Its page and its Markdown twin format this."""

from dataclasses import dataclass
from typing import Any

from marketplace.core.decks.manifest import is_vendored
from marketplace.core.decks.resolver import Candidate
from marketplace.site.catalog.closure import Closure, closure_of
from marketplace.site.catalog.models import Version

MEANINGS = {
    "exec": "Starts other programs",
    "net": "Opens network connections",
    "sql": "Connects to databases",
}


@dataclass(frozen=True)
class Source:
    """A deck that brings in a capability or a command."""

    name: str
    remark: str  # empty for the version that an install picks today

    def __str__(self) -> str:
        return f"{self.name} ({self.remark})" if self.remark else self.name


@dataclass(frozen=True)
class Capability:
    name: str
    meaning: str
    own: bool
    pragma: dict[str, Any] | None
    through: list[Source]


@dataclass(frozen=True)
class DeckFacts:
    closure: Closure
    capabilities: list[Capability]
    commands: list[tuple[str, Source]]  # of the decks that it pulls in

    @property
    def requires(self) -> list[tuple[str, str, Candidate | None]]:
        """Each direct dependency's name, constraint and chosen version."""
        required = sorted(self.closure.root.requires.items())
        return [(name, text, self.closure.chosen.get(name)) for name, text in required]

    @property
    def unknown(self) -> list[str]:
        return sorted(self.closure.unknown)

    @property
    def warnings(self) -> list[str]:
        """The blocked and yanked decks that it cannot do without."""
        return [str(notice) for _, notice in sorted(self.closure.withdrawn.items())]


def deck_facts(version: Version) -> DeckFacts:
    closure = closure_of(version)
    tables = closure.package_tables
    capabilities = []
    for name, meaning in MEANINGS.items():
        through = _sources(
            closure, [d for d, table in tables.items() if name in table["capabilities"]]
        )
        is_own = name in version.manifest["package"]["capabilities"]
        pragma = next((p for p in version.analysis["pragmas"] if p["name"] == name), None)
        if is_own or through:
            capabilities.append(Capability(name, meaning, is_own, pragma, through))
    shipping: dict[str, list[Candidate]] = {}
    for deck, table in tables.items():
        if is_vendored(table["bin"]):
            shipping.setdefault(table["bin"].rpartition("/")[2], []).append(deck)
    commands = [(name, s) for name, decks in shipping.items() for s in _sources(closure, decks)]
    return DeckFacts(closure, capabilities, commands)


def _sources(closure: Closure, decks: list[Candidate]) -> list[Source]:
    """One for each name: the chosen version if it is among these, else the first."""
    remarks: dict[str, str] = {}
    for deck in decks:
        if closure.chosen.get(deck.name) is deck:
            notice = closure.withdrawn.get(deck.name)
            remarks[deck.name] = notice.state if notice else ""
        else:
            remarks.setdefault(deck.name, f"{deck.version}, on some engines")
    return [Source(name, remark) for name, remark in remarks.items()]
