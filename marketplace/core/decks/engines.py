"""`[engines]`: which interpreters can run a deck."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from marketplace.core.base import versions
from marketplace.core.decks.constraints import core, parse_constraint, satisfies

FULL, TINY = KNOWN = ("jennifer", "jennifer-tiny")

_BOUNDED = re.compile(r">=([0-9.]+) <([0-9.]+)")
_NUMBERS = re.compile(r"([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?")


@dataclass(frozen=True, slots=True)
class Engine:
    name: str
    version: str = ""  # one that is unknown, or not SemVer, need only be listed

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()

    def runs(self, engines: Mapping[str, str]) -> bool:
        """An empty table allows every engine. Otherwise it must be listed, and in range."""
        listed = (text for name, text in engines.items() if name.lower() == self.name.lower())
        return not engines or any(admits(text, self.version) for text in listed)


def admits(engine_range: str, version: str) -> bool:
    """A development build passes any range. A release candidate counts as its release."""
    constraints = _constraints(engine_range)
    if not constraints:
        return False
    if not versions.is_version(version) or "-dev" in version.partition("+")[0]:
        return True
    return all(satisfies(version if "-" in c else core(version), c) for c in constraints)


def boundaries(tables: Iterable[Mapping[str, str]]) -> set[Engine]:
    """One engine at each version where a range may start or end: enough to test all ranges."""
    found = {Engine(name, "0.0.0") for name in KNOWN}
    for name, text in (entry for table in tables for entry in table.items()):
        for numbers in _NUMBERS.findall(text):
            major, minor, patch = (int(number or 0) for number in numbers)
            edges = [(major, minor, patch)]
            if not is_portable(text):  # `^`, `~`, `=`, `>` and `<=` turn past the written version
                edges += [(major, minor, patch + 1), (major, minor + 1, 0), (major + 1, 0, 0)]
            found |= {Engine(name.lower(), ".".join(map(str, edge))) for edge in edges}
        found.add(Engine(name.lower(), "0.0.0"))
    return found


def range_problem(text: str) -> str | None:
    if _constraints(text):
        return None
    return 'is not an engine range. Write one such as ">=0.25.0"'


def is_bounded(text: str) -> bool:
    """Whether it is a floor and a ceiling, which only the newest jvc and Jennifer read."""
    return bool(_BOUNDED.fullmatch(text) and _constraints(text))


def is_portable(text: str) -> bool:
    """A floor is the one form that both the deck guide's grammar and the newest jvc have."""
    return re.fullmatch(r">=[0-9.]+", text.strip(" \t")) is not None


def describe(engines: Mapping[str, str]) -> str:
    return " or ".join(f"{name} {text}" for name, text in engines.items()) or "any engine"


def _constraints(text: str) -> tuple[str, ...]:
    """Empty for an invalid range."""
    if bounded := _BOUNDED.fullmatch(text.strip(" \t")):
        floor, ceiling = bounded.groups()
        return (f">={floor}", f"<{ceiling}") if satisfies(floor, f"<{ceiling}") else ()
    return (text,) if parse_constraint(text) else ()
