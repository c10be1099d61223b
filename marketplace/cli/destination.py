"""Which registry a write goes to."""

import os
from collections.abc import Mapping

from marketplace.core.base.findings import Failure
from marketplace.install.client.addresses import base_url, choose_registry
from marketplace.install.decks.scopes import mapped_registry


def destination(option: str | None, scope: str, registries: Mapping[str, str]) -> str:
    """A deck's writes follow the `[registries]` of its manifest, as its reads do."""
    mapped = mapped_registry(scope, registries)
    if not mapped:
        return choose_registry(option)
    if option and base_url(option) != mapped:
        raise Failure(f"The manifest maps @{scope} to {mapped}. Change that, or drop --registry.")
    named = option or os.environ.get("SANDMARKET_REGISTRY")
    # A stored login belongs to one registry, but this token would go wherever a manifest said.
    if os.environ.get("SANDMARKET_TOKEN") and (not named or base_url(named) != mapped):
        raise Failure(
            f"The manifest maps @{scope} to {mapped}. "
            "If SANDMARKET_TOKEN is for that registry, name it with --registry."
        )
    return mapped


def destination_of_page(option: str | None, site: str) -> str:
    """A pasted address does not get a token that was set for another registry."""
    named = option or os.environ.get("SANDMARKET_REGISTRY")
    if os.environ.get("SANDMARKET_TOKEN") and named and base_url(named) != site:
        raise Failure(
            f"That page is on {site}, not {base_url(named)}. "
            "If SANDMARKET_TOKEN is for the page's registry, name it with --registry."
        )
    return site
