"""What each name, constraint, path and address in a manifest must be, for an install to use it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from marketplace.core.base.git.addresses import source_problem
from marketplace.core.base.paths import path_problem
from marketplace.core.base.urls import url_problem
from marketplace.core.decks import engines, names
from marketplace.core.decks.constraints import constraint_problem


@dataclass(frozen=True)
class Rule:
    code: str
    problem: Callable[[str], str | None]


def engine_name_problem(name: str) -> str | None:
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]{0,63}", name):
        return None
    return f'is not the name of an engine. Use "{engines.FULL}" or "{engines.TINY}"'


def registry_scope_problem(key: str) -> str | None:
    folded = names.fold(key)
    if scoped := re.fullmatch(r"@([^/]*)/\*", folded):
        return names.scope_problem(scoped[1])
    if folded == "*":
        return None
    return 'is not a scope. All of a scope\'s decks come from one registry: write "@scope/*" or "*"'


def registry_url_problem(url: str) -> str | None:
    if "?" in url or "#" in url:
        return "has a query or a fragment. Write the registry's base URL alone"
    return url_problem(url)


_DECK = Rule("invalid-deck-name", names.dependency_problem)
_CONSTRAINT = Rule("invalid-constraint", constraint_problem)

PATH = Rule("unsafe-path", path_problem)

# For each table, the rule for its keys and the rule for its values.
TABLES = {
    "engines": (
        Rule("invalid-engine", engine_name_problem),
        Rule("invalid-engine-range", engines.range_problem),
    ),
    "decks": (_DECK, _CONSTRAINT),
    "dev-decks": (_DECK, _CONSTRAINT),
    "conflicts": (_DECK, _CONSTRAINT),
    "sources": (_DECK, Rule("invalid-source", source_problem)),
    "registries": (
        Rule("invalid-scope", registry_scope_problem),
        Rule("invalid-url", registry_url_problem),
    ),
}
