"""The one registry at which each scope resolves. No second one is ever tried."""

import os
from collections.abc import Mapping

from marketplace.core.base.findings import Failure
from marketplace.core.decks import names
from marketplace.install.client.addresses import base_url

PUBLIC_REGISTRY = "https://registry.jennifer-lang.dev"


def scope_key(deck: str) -> str:
    """The key under [registries] of a deck's scope."""
    return f"@{names.split(deck)[0]}/*"


def registry_for(deck: str, mapping: Mapping[str, str], option: str | None) -> str:
    return mapped_registry(names.split(deck)[0], mapping) or default_registry(option)


def mapped_registry(scope: str, mapping: Mapping[str, str]) -> str | None:
    """Where `[registries]` sends a scope, for reads and writes alike."""
    mapped = mapping.get(f"@{scope}/*") or mapping.get("*")
    return base_url(mapped) if mapped else None


def default_registry(option: str | None) -> str:
    return base_url(
        option
        or os.environ.get("SANDMARKET_REGISTRY")
        or os.environ.get("JVC_REGISTRY")
        or PUBLIC_REGISTRY
    )


def same_registry(one: str, other: str) -> bool:
    try:
        return base_url(one) == base_url(other)
    except Failure:
        return False
